"""SWE-agent `.traj` files. Its editors are commands of its shell, and become edit actions here."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from replay.agents import dialects
from replay.agents.importers import edit_tools, holes, outcomes, sightings
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format
from replay.agents.importers.log_file import LogFile
from replay.agents.importers.wrappers import tagged, task_in_template, user_words
from replay.run.trajectory import (
    Action,
    Call,
    Edit,
    LineEdit,
    Other,
    Read,
    Replacement,
    Shell,
    Trajectory,
    Write,
)

NAME = "swe-agent"

_WINDOW = re.compile(r"^\[File: (.+) \(([0-9]{1,9}) lines total\)\]", re.M)
_MOVES_WINDOW = ("goto", "scroll_up", "scroll_down", "set_cursors")
_HARMLESS = re.compile(r"find_file|search_dir|search_file|filemap|submit|skip|exit(_\w+)?")
_NOT_RUN = re.compile(
    r"Your bash command contained syntax errors|(Interactive o|O)peration '.*' is not supported",
    re.S,
)
_NO_OUTPUT = "Your command ran successfully and did not produce any output."


def recognises(record: Fields) -> bool:
    if "trajectory" in record:
        return "history" in record or "observation" in record.first("trajectory")
    return "role" in record.first("history")


def read(log: LogFile) -> Iterator[Trajectory]:
    for document in log.only(recognises):
        conversation = _set_up(document)
        terminal = _Terminal()
        for number, step in enumerate(_steps(document)):
            state = step.embedded("state")
            conversation.workspace = conversation.workspace or state.text("working_dir")
            conversation.reply(step.text("thought"))
            if command := step.text("action").strip():
                observation = step.text("observation").replace("\r\n", "\n")
                conversation.begin(str(number), terminal.call(command, observation, state))
        conversation.gaps += _missing_steps(document)
        yield conversation.trajectory(NAME)


def _set_up(document: Fields) -> Conversation:
    conversation = Conversation()
    config = document.embedded("replay_config")
    conversation.dialect = dialects.SWE_AGENT
    conversation.client_version = document.child("info").text("swe_agent_version")
    conversation.model = config.child("agent", "model").text("name")
    conversation.commit = config.child("env", "repo").text("base_commit")
    conversation.image = config.child("env", "deployment").text("image")
    conversation.name = config.child("problem_statement").text("id")
    prompt = next((m.prose("content") for m in _history(document) if m.text("role") == "user"), "")
    conversation.say(user_words(task_in_template(prompt)))
    folder = re.search(r"^\(Current directory: (.+)\)$", prompt, re.M)
    conversation.workspace = folder[1] if folder else tagged(prompt, "uploaded_files").strip()
    return conversation


def _history(document: Fields) -> Iterator[Fields]:
    return (message for message in document.children("history") if not message.flag("is_demo"))


def _missing_steps(document: Fields) -> Iterator[str]:
    """The conversation and the list of steps each hold every action."""
    acted = sum(bool(message.text("action")) for message in _history(document))
    if acted > sum(1 for _ in _steps(document)):
        yield f"{holes.RECORDS_LOST}: its history has more actions than its steps"


def _steps(document: Fields) -> Iterator[Fields]:
    if document.values("trajectory"):
        yield from document.children("trajectory")
        return
    # A demonstration has only the conversation, where the next message holds the observation.
    for message, answer in pairwise([*_history(document), Fields()]):
        if message.text("role") == "assistant":
            observation = answer.prose("content").removeprefix("OBSERVATION:\n")
            yield Fields(message.data | {"observation": observation.partition("\n(Open file: ")[0]})


class _Terminal:
    """Follows the windowed editor, whose edits name no file and may name no lines."""

    def __init__(self) -> None:
        self._file = ""
        self._middle: int | None = None
        self._cursors = (1, 1)

    def call(self, command: str, observation: str, state: Fields) -> Call:
        tool = command.split(maxsplit=1)[0]
        if state.text("open_file") not in ("", "n/a") and tool in (
            "edit",
            "insert",
            *_MOVES_WINDOW,
        ):
            self._file = state.text("open_file")
        action = self._action(tool, command, observation)
        if isinstance(action, Shell):
            return _settle_command(Call("bash", action), observation)
        call = Call(tool, action, cwd=state.text("working_dir") or None)
        if isinstance(action, Other) and observation.startswith("Your proposed edit has intro"):
            return outcomes.never_ran(call, observation)
        if tool == "str_replace_editor" or isinstance(action, Other):
            return outcomes.any_client(call, observation)
        return self._settle_windowed(call, command, observation)

    def _action(self, tool: str, command: str, observation: str) -> Action:
        if _HARMLESS.fullmatch(tool):
            return Other(command, could_write=False)
        if tool in _MOVES_WINDOW:
            return Read(self._file or ".")
        if tool not in ("open", "create", "edit", "insert", "str_replace_editor"):
            return Shell(command)
        action = self._line_edit(command) or self._editor_action(_words(command), observation)
        return action or Other(command, could_write=True)

    def _line_edit(self, command: str) -> Action | None:
        head, _, rest = command.partition("\n")
        lines = re.fullmatch(r"edit(?: +([0-9]{1,9}):([0-9]{1,9}))?(?: *<< *'?\w+'?)?\s*", head)
        if not lines or not re.search(r"(\A|\n)end_of_edit\Z", rest):
            return None
        first, last = (int(lines[1]), int(lines[2])) if lines[1] else self._cursors
        text = rest.removesuffix("end_of_edit")
        return LineEdit(self._file, text, max(first - 1, 0), max(last - first + 1, 0))

    def _editor_action(self, words: list[str], observation: str) -> Action | None:
        match words:
            case ["open", path, *_] if len(words) <= 3:
                return Read(path)
            case ["create", path]:
                return Write(path, "" if "(0 lines total)" in observation else "\n")
            case ["edit", old, new, *everywhere] if len(everywhere) <= 1:
                # Any third word turns replace-all on, even "False".
                return Edit(self._file, (Replacement(old, new, any(everywhere), self._middle),))
            case ["insert", text]:
                return LineEdit(self._file, text.removesuffix("\n"), None)
            case ["insert", text, line] if re.fullmatch(r"-?[0-9]{1,9}", line):
                return LineEdit(self._file, edit_tools.as_lines(text), max(int(line), 0))
            case ["str_replace_editor", action, path, *flags]:
                return edit_tools.editor(
                    Fields(_options(flags) | {"command": action, "path": path})
                )
        return None

    def _settle_windowed(self, call: Call, command: str, observation: str) -> Call:
        """Each of these shows the window when it works. The linter's refusal shows one too."""
        window = _WINDOW.search(observation)
        opening = observation[: window.start()] if window else observation
        if not window or re.search(
            r"introduced new syntax|already exists|was not applied", opening
        ):
            return outcomes.ran(call, observation, failed=True)
        self._file = window[1]
        numbers = re.findall(r"^([0-9]{1,9}):", observation, re.M)
        self._middle = int(numbers[len(numbers) // 2]) if numbers else None
        if cursors := re.fullmatch(r"set_cursors +([0-9]{1,9}) +([0-9]{1,9})", command):
            self._cursors = int(cursors[1]), int(cursors[2])
        moved = dict(re.findall(r"^(START|END)_CURSOR moved to ([0-9]{1,9})$", observation, re.M))
        self._cursors = (
            int(moved.get("START", self._cursors[0])),
            int(moved.get("END", self._cursors[1])),
        )
        listing = re.sub(r"^<<<<< \w+ CURSOR >>>>>\n", "", observation[window.end() :], flags=re.M)
        shown = sightings.in_listing(
            self._file, listing, ":", to_the_end=numbers[-1:] == [window[2]]
        )
        after = not isinstance(call.action, Read)
        call = outcomes.ran(call, observation, failed=False)
        # An edit's window is a view for the model: whole lines, but no proof of the file's end.
        return sightings.with_sightings(
            call, (replace(s, after=after, whole=s.whole and not after) for s in shown)
        )


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return []


def _options(words: list[str]) -> dict[str, object]:
    options: dict[str, object] = {}
    remaining = iter(words)
    for word in remaining:
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            options[name] = value if has_value else next(remaining, "")
    return options


def _settle_command(call: Call, observation: str) -> Call:
    if _NOT_RUN.match(observation):
        return outcomes.never_ran(call, observation)
    if match := re.search(r"was cancelled because it took more than ([0-9]{1,9})", observation):
        return outcomes.timed_out(call, "", int(match[1]))
    if "EXECUTION TIMED OUT" in observation:
        return outcomes.timed_out(call, observation, None)
    return outcomes.ran(call, "" if observation.strip() == _NO_OUTPUT else observation)


FORMAT = Format(NAME, recognises, read)
