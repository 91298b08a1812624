"""Turns the scripts of Codex's code mode into the calls that they made.

Neither witness is complete. Items show what ran to its end, but not refused calls, typed input or
commands still running. The script's text shows those, but also branches that were never taken.
"""

from collections import deque
from dataclasses import dataclass, field, replace

from replay.agents.importers import outcomes
from replay.agents.importers.clients import codex_items
from replay.agents.importers.clients.javascript import UNKNOWN, ScriptCall, calls_in
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.vocabulary import call_for
from replay.run.trajectory import Call, Input, Other, Shell

_TOOLS_WITH_CHUNKS = ("exec_command", "write_stdin")
_TOOLS_WITH_ITEMS = ("exec_command", "shell_command", "shell", "apply_patch")


@dataclass
class CodexScript:
    source: str
    cwd: str
    printed: list[str] = field(default_factory=list)
    finished: bool = False


def calls_made(scripts: list[CodexScript], items: list[Fields], sessions: set[str]) -> list[Call]:
    """The calls of scripts that ran together. `sessions` are the commands running before them."""
    made = _Timeline(items)
    for script in scripts:
        _ScriptReader(script, made, sessions).read()
    return made.calls() or [Call("exec", Other("a script that called no tool", could_write=False))]


class _Timeline:
    """Items keep their order; a call with no item follows the script's call before it."""

    def __init__(self, items: list[Fields]) -> None:
        self.unclaimed = dict(enumerate(items))
        self._calls = {(index, 0): codex_items.call_of(item) for index, item in enumerate(items)}
        self._last = -1

    def claim(self, call: Call) -> Call | None:
        for index, item in self.unclaimed.items():
            if codex_items.is_item_of(call, item):
                del self.unclaimed[index]
                self._last = index
                logged = self._calls[index, 0]
                if not isinstance(logged.action, Shell):
                    # The patch as written is truer than one rebuilt from its effects.
                    self._calls[index, 0] = codex_items.settle(call, item)
                return self._calls[index, 0]
        return None

    def pass_unclaimed(self) -> None:
        """A call that the script computes stands for the unclaimed items that come next."""
        self._last += self._last + 1 in self.unclaimed

    def amend_last(self, call: Call) -> None:
        self._calls[self._last, 0] = call

    def add(self, call: Call) -> None:
        self._calls[self._last, len(self._calls) + 1] = call

    def calls(self) -> list[Call]:
        return [self._calls[place] for place in sorted(self._calls)]


class _ScriptReader:
    def __init__(self, script: CodexScript, timeline: _Timeline, sessions: set[str]) -> None:
        self._script, self._timeline, self._sessions = script, timeline, sessions
        text = "\n".join(script.printed)
        self._failed = text.startswith(("Script failed", "Script terminated", "aborted"))
        self._error = text.rpartition("Script error:\n")[2] if self._failed else ""
        self._stopped = False
        self._chunks = deque(part for part in script.printed if "output" in parse_object(part))
        """Results that the script printed whole."""

    def read(self) -> None:
        calls = calls_in(self._script.source)
        # Printed results can be told apart only if each call printed its own.
        printing = [call for call in calls if call.tool in _TOOLS_WITH_CHUNKS]
        in_step = all(call.certain for call in printing) and (
            len(self._chunks) == len(printing) or self._failed
        )
        for call in calls:
            has_chunk = in_step and self._chunks and call.tool in _TOOLS_WITH_CHUNKS
            chunk = self._chunks.popleft() if has_chunk else ""
            self._read_call(call, chunk)
        for chunk in self._chunks:
            session = parse_object(chunk).identifier("session_id")
            if session and session not in self._sessions:
                self._add_hidden("exec_command")

    def _read_call(self, written: ScriptCall, chunk: str) -> None:
        call = call_for(written.tool, written.argument, self._script.cwd)
        if written.tool not in _TOOLS_WITH_ITEMS:
            self._read_call_without_item(written, call, chunk)
        elif isinstance(call.action, Other) or Fields(written.argument).get("workdir") is UNKNOWN:
            if not self._timeline.unclaimed and written.certain and not self._failed:
                self._add_hidden(written.tool)
            self._timeline.pass_unclaimed()
        elif logged := self._timeline.claim(call):
            self._amend(logged, chunk)
        elif not self._stopped:
            self._read_unfinished(written, call, chunk)

    def _amend(self, logged: Call, chunk: str) -> None:
        """Adds what only the script's output says of a call that has an item."""
        if logged.result and logged.result.exit_code == -1 and self._is_refused(logged):
            self._timeline.amend_last(outcomes.never_ran(logged, self._error))
            self._stopped = True
        elif parse_object(chunk).identifier("session_id"):
            self._timeline.amend_last(self._settle(logged, chunk))

    def _read_unfinished(self, written: ScriptCall, call: Call, chunk: str) -> None:
        if not chunk and self._is_refused(call):
            self._timeline.add(outcomes.never_ran(call, self._error))
            self._stopped = True
        elif chunk or (written.certain and not self._failed):
            self._timeline.add(self._settle(call, chunk))

    def _read_call_without_item(self, written: ScriptCall, call: Call, chunk: str) -> None:
        if self._stopped:
            return
        if isinstance(call.action, Input):
            is_computed = UNKNOWN in (written.argument, Fields(written.argument).get("chars"))
            if is_computed or (call.action.text and not written.certain):
                self._add_hidden(written.tool)
                return
        self._timeline.add(self._settle(call, chunk))

    def _is_refused(self, call: Call) -> bool:
        names_other_kind = self._error.startswith("apply_patch") == isinstance(call.action, Shell)
        return not names_other_kind and outcomes.codex(call, self._error).denied

    def _settle(self, call: Call, chunk: str) -> Call:
        call = outcomes.codex(call, chunk) if chunk else call
        if isinstance(call.action, Shell) and call.action.session:
            self._sessions.add(call.action.session)
        return replace(call, cwd=call.cwd or self._script.cwd or None)

    def _add_hidden(self, tool: str) -> None:
        summary = f"{tool} with input that the script computed and the log does not show"
        self._timeline.add(Call(tool, Other(summary, could_write=True)))
