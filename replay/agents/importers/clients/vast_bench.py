"""V³AST-Bench's `traj.json` for command-line agents, which keeps calls as shortened prose."""

import re
from collections import deque
from collections.abc import Iterator

from replay.agents.importers import holes, outcomes
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format
from replay.agents.importers.log_file import LogFile
from replay.agents.importers.vocabulary import call_for, delegates, dialect_for
from replay.run.trajectory import Call, Trajectory

NAME = "vast-bench"

_TOOL_CALL = re.compile(r"\[([\w.:-]+)\] (\{.*)", re.S)


def recognises(record: Fields) -> bool:
    return record.text("trajectory_format").startswith("scaffold-normalized")


def read(log: LogFile) -> Iterator[Trajectory]:
    return map(_trajectory, log.only(recognises))


def _trajectory(document: Fields) -> Trajectory:
    conversation = Conversation()
    conversation.workspace = "/testbed"
    has_outputs = any(message.text("role") == "tool" for message in document.children("messages"))
    waiting: deque[str] = deque()
    tools = set()
    unrepeated = None
    for number, message in enumerate(document.children("messages")):
        role, text = message.text("role"), message.prose("content")
        if role == "user":
            conversation.say(text)
        elif role == "tool":
            if not waiting:
                conversation.gaps.append(holes.CALL_LOST)
            elif answered := conversation.call(call_id := waiting.popleft()):
                conversation.update(call_id, outcomes.any_client(answered, text))
        elif role not in ("assistant", "exit"):
            if role != "system":
                conversation.unknown.add(role, message)
        elif (call := _call_in(text)) is None:
            conversation.reply(text)
        elif call == unrepeated and not has_outputs:
            # The Codex adapter, which keeps no outputs, lists a command at its start and its end.
            unrepeated = None
        else:
            unrepeated = call
            conversation.begin(str(number), call)
            waiting.append(str(number))
            tools.add(call.tool)
            if delegates(call.tool):
                conversation.lacks_subagent(f"of message {number + 1}")
    if not has_outputs:
        conversation.gaps.append("this adapter leaves out file edits; use proxy_traj.json instead")
    conversation.dialect = dialect_for(tools)
    return conversation.trajectory(NAME)


def _call_in(text: str) -> Call | None:
    """Arguments that were cut short are no JSON, and give a call that could have written."""
    if text.startswith("$ "):
        return call_for("shell", {"command": text.removeprefix("$ ")})
    match = _TOOL_CALL.match(text)
    return call_for(match[1], match[2]) if match else None


FORMAT = Format(NAME, recognises, read, companions=("verdict.json",))
