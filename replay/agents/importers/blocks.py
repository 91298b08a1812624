"""Messages whose content is a list of typed blocks, as most clients write them."""

from collections.abc import Iterator

from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.vocabulary import Tools, call_for, delegates
from snapshot.wording import words

_CALLS = ("tool_use", "toolCall")
_NO_CALLS = words(
    "text thinking redacted_thinking reasoning image tool_result output_text refusal "
    "server_tool_use web_search_tool_result tool_search_tool_result"
)


def call_blocks(conversation: Conversation, message: Fields) -> Iterator[Fields]:
    for block in message.children("content"):
        if block.text("type") in _CALLS:
            yield block
        elif block.text("type") not in _NO_CALLS:
            conversation.unknown.add(block.text("type"), block)


def read_reply(conversation: Conversation, message: Fields, tools: Tools) -> list[str]:
    """Takes in the agent's words and begins its calls. Returns the calls' ids."""
    conversation.reason(message.reasoning("content"))
    conversation.reply(message.prose("content"))
    begun = []
    for block in call_blocks(conversation, message):
        call_id = block.text("id") or conversation.new_id()
        call = call_for(block.text("name"), block.get("input", "arguments"), own=tools)
        conversation.begin(call_id, call)
        if delegates(call.tool):
            conversation.expect_subagent(call_id)
        begun.append(call_id)
    return begun
