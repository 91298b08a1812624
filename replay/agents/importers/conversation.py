"""Collects turns and calls as an importer meets them, and makes the trajectory."""

import re
from dataclasses import dataclass, replace

from classifiers.facts import Turn
from replay.agents.importers.replies import replies_to
from replay.agents.importers.spill import Spill, SpilledList
from replay.agents.importers.workspace import infer_workspace, plain_folder
from replay.run.dialect import PLAIN, Dialect
from replay.run.trajectory import Backup, Call, Input, Other, Shell, Trajectory

MAX_OUTPUT = 256 << 10
"""Characters kept of one call's output."""


@dataclass(slots=True)
class _Entry:
    content: int | str
    """A call's ticket in the spill file, or the user's words."""
    time: float
    place: tuple[int, ...]
    """Breaks ties in time: a sub-agent's entries extend the place of the call that began it."""


class Seen(set[str]):
    """The ids met so far, since a resumed or forked conversation repeats records."""

    def admit(self, identifier: str) -> bool:
        """Notes the id, and says whether it is new. A record without one always is."""
        is_new = not identifier or identifier not in self
        self.add(identifier)
        return is_new


class Conversation:
    """The importer sets the public attributes; they are those of `Trajectory`."""

    def __init__(self, spill: Spill | None = None, agent: str = "") -> None:
        self.dialect: Dialect = PLAIN
        self.name = self.model = self.client_version = self.session_id = ""
        self.final_message = self.workspace = self.commit = self.image = ""
        self.gaps: list[str] = []
        self.backups: list[Backup] = []
        self.listed: list[str] = []
        self._spill, self._agent = spill or Spill(), agent
        self._entries: list[_Entry] = []
        self._calls: dict[str, _Entry] = {}
        self._subagents: list[tuple[_Entry | None, Conversation]] = []
        self._sessions: set[str] = set()
        self._ended_sessions: list[str] = []
        self._started: float | None = None
        self._now: float | None = None

    def __contains__(self, call_id: str) -> bool:
        return call_id in self._calls

    def tick(self, time: float | None) -> None:
        """Notes the time of the record at hand."""
        if time is not None:
            self._started = min(time, self._started or time)
            self._now = max(time, self._now or time)

    def say(self, words: str) -> None:
        """What the user said. A sub-agent's prompt is the model's words, and is dropped."""
        if words.strip() and not self._agent:
            self._append(words.strip())

    def reply(self, words: str) -> None:
        self.final_message = words.strip() or self.final_message

    def begin(self, call_id: str, call: Call) -> None:
        """Adds a call. From now on the id means this one, even if an earlier call had it."""
        action = call.action
        if isinstance(action, Input) and not action.text and not self._is_running(action.session):
            # The same tools look at and stop sub-agents, which are not commands.
            action = Other(f"{call.tool} {action.session}", could_write=False)
        call = replace(
            call,
            action=action,
            time=call.time or self._now,
            agent=call.agent or self._agent,
            awaits=tuple(self._ended_sessions),
        )
        self._ended_sessions.clear()
        self._calls[call_id] = self._append(self._spill_call(call))
        self._hear_replies(call)

    def call(self, call_id: str) -> Call | None:
        entry = self._calls.get(call_id)
        return self._spill.get(entry.content) if entry and isinstance(entry.content, int) else None

    def update(self, call_id: str, call: Call) -> None:
        """Replaces a call, usually with the same one and its result."""
        entry = self._calls[call_id]
        if call.result and not isinstance(call.action, Other) and entry is self._entries[-1]:
            # A call may wait for a sub-agent begun in the same reply, so its end places it better.
            entry.time = self._now or 0.0
        entry.content = self._spill_call(call)
        self._hear_replies(call)

    def session_ended(self, session: str) -> None:
        if session in self._sessions:
            self._ended_sessions.append(session)

    def subagent(self, name: str, begun_by: str = "") -> "Conversation":
        """A conversation whose calls join this one's by time, none before the call `begun_by`."""
        child = Conversation(self._spill, name or "sub-agent")
        self._subagents.append((self._calls.get(begun_by), child))
        return child

    def lacks_subagent(self, name: str) -> None:
        self.gaps.append(f"the log of sub-agent {name} is missing; keep it beside its parent's")

    def trajectory(self, source: str) -> Trajectory:
        calls: SpilledList[Call] = SpilledList(self._spill)
        turns = []
        for entry in sorted(self._all_entries(), key=lambda entry: (entry.time, entry.place)):
            if isinstance(entry.content, int):
                calls.tickets.append(entry.content)
            else:
                turns.append(Turn(entry.content, len(calls) + 1))
        return Trajectory(
            source=source,
            calls=calls if self._spill.on_disk else tuple(calls),
            conversation=tuple(turns),
            dialect=self.dialect,
            name=self.name,
            model=self.model or None,
            client_version=self.client_version or None,
            session_id=self.session_id or None,
            final_message=self.final_message,
            workspace=plain_folder(self.workspace) or infer_workspace(calls),
            commit=self.commit if re.fullmatch(r"[0-9a-f]{7,64}", self.commit) else None,
            image=self.image or None,
            started=self._started,
            ended=self._now,
            gaps=tuple(dict.fromkeys(self._all_gaps())),
            backups=tuple(self.backups),
            listed=tuple(self.listed),
        )

    def _hear_replies(self, call: Call) -> None:
        for words in replies_to(call):
            self.say(words)

    def _is_running(self, session: str) -> bool:
        return not session or session in self._sessions

    def _append(self, content: int | str) -> _Entry:
        entry = _Entry(content, self._now or 0.0, (len(self._entries),))
        self._entries.append(entry)
        return entry

    def _spill_call(self, call: Call) -> int:
        if isinstance(call.action, Shell) and call.action.session:
            self._sessions.add(call.action.session)
        return self._spill.put(_tidy(call))

    def _all_entries(self) -> list[_Entry]:
        entries = list(self._entries)
        for number, (origin, child) in enumerate(self._subagents):
            origin = origin or _Entry("", 0.0, (len(self._entries),))
            for entry in child._all_entries():
                time = max(entry.time, origin.time) if self._now else 0.0
                entries.append(_Entry(entry.content, time, (*origin.place, number, *entry.place)))
        return entries

    def _all_gaps(self) -> list[str]:
        return self.gaps + [gap for _, child in self._subagents for gap in child._all_gaps()]


def _tidy(call: Call) -> Call:
    """Clips long output, and drops a time limit that the command is known not to have met."""
    action, result = call.action, call.result
    if result is None:
        return call
    if isinstance(action, Shell) and action.timeout is not None and not result.timed_out:
        action = replace(action, timeout=None)
    if len(result.output) > MAX_OUTPUT:
        half = MAX_OUTPUT // 2
        output = f"{result.output[:half]}\n[...]\n{result.output[-half:]}"
        result = replace(result, output=output, clipped=True)
    return replace(call, action=action, result=result)
