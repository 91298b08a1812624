"""Plain message lists: OpenAI's chat and response items, Anthropic's blocks, and request logs."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from replay.agents.importers import blocks, holes, outcomes
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format
from replay.agents.importers.log_file import LogFile
from replay.agents.importers.spill import Spill
from replay.agents.importers.vocabulary import call_for, closing_words, delegates, dialect_for
from replay.agents.importers.wrappers import tagged, task_in_template, user_words
from replay.run.trajectory import Trajectory

NAME = "messages"

_LISTS = ("messages", "input", "conversation", "trajectory", "history")
_CALL_ITEMS = ("function_call", "custom_tool_call", "local_shell_call")
_TEXT_RESULT = re.compile(
    r"\[(\w+)(?: for .*?)?\] Result:[ \n]?|EXECUTION RESULT of \[(\w+)\]:\n", re.S
)
_CALL_IN_PROSE = re.compile(
    r"<(execute_(command|bash|ipython)|write_to_file|replace_in_file|tool_call|function_calls)>"
    r"|<<<<<<< SEARCH"
)
_FOLDER = re.compile(
    r"# Current Work(?:ing|space) Directory \((/.{1,999})\) Files"
    r"|[Ww]orking directory: (/.{1,999})|<cwd>(/.{1,999})</cwd>"
)


def recognises(record: Fields) -> bool:
    return _is_message(record) or _is_message(next(_listed(record), Fields()))


def read(log: LogFile) -> Iterator[Trajectory]:
    spill = Spill()
    for record in log.only(recognises):
        conversation = Conversation(spill)
        if _is_message(record):
            messages = chain([record], log.records)
        else:
            request, response = _request(record), record.child("response")
            conversation.name = record.identifier("instance_id", "id")
            conversation.model = response.text("model") or request.text("model")
            conversation.model = conversation.model or record.child("request_config").text("model")
            # A request log holds the newest reply only in its response.
            reply = response.first("choices").child("message") or response
            messages = chain(_listed(record), [reply], response.children("output"))
        MessageReader(conversation).read(messages)
        yield conversation.trajectory(NAME)


def _is_message(record: Fields) -> bool:
    has_body = "content" in record or "tool_calls" in record
    return has_body and record.text("role") in ("system", "developer", "user", "assistant", "tool")


def _request(record: Fields) -> Fields:
    return record.child("request") or record


def _listed(record: Fields) -> Iterator[Fields]:
    request = _request(record)
    return request.children(next((name for name in _LISTS if request.values(name)), ""))


class MessageReader:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._tools: set[str] = set()
        self._waiting: dict[str, str] = {}
        """The tool of each call that has no result yet, in order."""
        self._is_answered = False
        """Whether anything has followed the latest reply, which may span several messages."""

    def read(self, messages: Iterable[Fields]) -> None:
        for message in messages:
            self._conversation.tick(message.time("timestamp"))
            kind, role = message.text("type"), message.text("role")
            self._is_answered |= role != "assistant" and kind not in _CALL_ITEMS
            if kind in _CALL_ITEMS:
                tool = message.text("name") or "shell"
                self._begin(
                    message.text("call_id"), tool, message.get("arguments", "input", "action")
                )
            elif kind.endswith("_call_output") or role in ("tool", "function"):
                call_id = message.text("tool_call_id", "call_id") or "".join(
                    message.texts("tool_call_ids")
                )
                self._finish(call_id, message.prose("content", "output"), None)
            elif role == "assistant":
                self._read_reply(message)
            elif role in ("user", "system", "developer"):
                self._read_prompt(message)
            elif kind == "reasoning":
                self._conversation.reason(message.prose("content") or message.prose("summary"))
            elif message and not (message.text("object") or "choices" in message):
                self._conversation.unknown.add(role or kind, message)
        self._conversation.dialect = dialect_for(self._tools)

    def _read_reply(self, message: Fields) -> None:
        conversation, text = self._conversation, message.prose("content")
        conversation.model = (
            message.text("model")
            or message.child("modelInfo").text("modelId")
            or conversation.model
        )
        conversation.reason(
            message.text("reasoning_content", "reasoning") or message.reasoning("content")
        )
        conversation.reply(text.partition("<function=")[0])
        if self._is_answered:
            self._waiting.clear()
        self._is_answered = False
        waiting_before = len(self._waiting)
        for block in blocks.call_blocks(conversation, message):
            self._begin(block.text("id"), block.text("name"), block.get("input", "arguments"))
        for logged in chain(
            message.children("tool_calls"), filter(None, [message.child("function_call")])
        ):
            function = logged.child("function") or logged
            tool = function.text("name", "function")
            self._begin(logged.text("id"), tool, function.get("arguments", "args"))
        if len(self._waiting) == waiting_before:
            self._read_call_in_prose(text)

    def _read_call_in_prose(self, text: str) -> None:
        """Models with no tool calling write the call into their reply."""
        if function := re.search(r"<function=([\w.-]+)>", text):
            arguments = {}
            for parameter in (
                text[function.end() :].partition("</function>")[0].split("<parameter=")[1:]
            ):
                name, _, value = parameter.rpartition("</parameter>")[0].partition(">")
                arguments[name] = value
            self._begin("", function[1], arguments)
        elif _CALL_IN_PROSE.search(text):
            self._conversation.gaps.append(
                "some tool calls are written as prose, and were not read"
            )

    def _read_prompt(self, message: Fields) -> None:
        conversation = self._conversation
        for block in message.children("content"):
            if block.text("type") == "tool_result":
                text = block.prose("content")
                is_error = block.flag("is_error") if "is_error" in block else None
                self._finish(block.text("tool_use_id"), text, is_error)
        words = self._without_results(message.parts("content"))
        for part in words:
            folder = _FOLDER.search(part)
            named = folder[folder.lastindex or 0] if folder else tagged(part, "uploaded_files")
            conversation.workspace = conversation.workspace or named.strip()
        if message.text("role") == "user":
            conversation.say(user_words(*map(task_in_template, words)))

    def _without_results(self, parts: list[str]) -> list[str]:
        """Settles the calls that text parts answer, and returns the other parts."""
        others = []
        remaining = iter(parts)
        for part in remaining:
            if match := _TEXT_RESULT.match(part):
                tool = match[1] or match[2]
                call_id = next((key for key, name in self._waiting.items() if name == tool), None)
                text = part[match.end() :] or next(remaining, "")
                if call_id is not None:
                    self._finish(call_id, text, None)
                if tool == "attempt_completion" or (
                    tool == "ask_followup_question" and not call_id
                ):
                    others.append(tagged(text, "feedback") or tagged(text, "answer"))
            elif self._waiting and part.startswith("OBSERVATION:\n"):
                self._finish("", part.removeprefix("OBSERVATION:\n"), None)
            else:
                others.append(part)
        return others

    def _begin(self, call_id: str, tool: str, arguments: object) -> None:
        if not call_id or call_id in self._waiting:
            call_id = self._conversation.new_id()
        self._conversation.begin(call_id, call_for(tool, arguments))
        self._conversation.reply(closing_words(tool, arguments))
        self._waiting[call_id] = tool
        self._tools.add(tool)
        if delegates(tool):
            self._conversation.lacks_subagent(call_id)

    def _finish(self, call_id: str, text: str, is_error: bool | None) -> None:
        """A result with no id, or with one that calls share, answers the oldest waiting call."""
        if not self._waiting and call_id not in self._conversation:
            self._conversation.gaps.append(holes.CALL_LOST)
        if call_id not in self._waiting:
            call_id = next(iter(self._waiting), "")
        if self._waiting.pop(call_id, None) is not None and (
            call := self._conversation.call(call_id)
        ):
            header = _TEXT_RESULT.match(text)
            text = text[header.end() :] if header else text.removeprefix("OBSERVATION:\n")
            self._conversation.update(call_id, outcomes.any_client(call, text, is_error))


FORMAT = Format(NAME, recognises, read)
