"""Collects turns and calls as an importer meets them, and makes the trajectory."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from classifiers.facts import Turn, TurnKind
from replay.agents.importers import holes, windows
from replay.agents.importers.fields import Fields
from replay.agents.importers.replies import exchange_in
from replay.agents.importers.spill import Spill, SpilledList
from replay.agents.importers.workspace import infer_workspace, plain_folder
from replay.run.dialect import PLAIN, Dialect
from replay.run.trajectory import Backup, Call, Input, Other, Shell, Trajectory

MAX_OUTPUT = 256 << 10
"""Characters kept of one call's output, and of one thing that the agent said."""

_AGENTS_NAMED = 5
_ADOPTS_PLAN = re.compile(r"Implement the plan\b")
"""What clients send for the user who picks that choice under a plan."""


@dataclass(slots=True)
class _Entry:
    ticket: int | None
    """Of a call, in the spill file."""
    turns: Sequence[Turn]
    """What was said, after the call if there is one."""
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
        self.notes: list[str] = []
        self.unknown = holes.UnknownRecords()
        self.is_delegated = bool(agent)
        """Its prompts come from another agent, and are no person's words."""
        self.backups: list[Backup] = []
        self.listed: list[str] = []
        self._spill, self._agent = spill or Spill(), agent
        self._entries: list[_Entry] = []
        self._calls: dict[str, _Entry] = {}
        self._subagents: list[tuple[_Entry | None, Conversation]] = []
        self._delegations: dict[str, str] = {}
        """The name of each call's sub-agent, while that has not been read."""
        self._missing_agents: list[str] = []
        self._numbers = count(1)
        self._from_windows = False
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
        """What the user said."""
        if (words := words.strip()) and not self.is_delegated:
            last = self._last_turn()
            adopts = last and last.kind == "plan" and _ADOPTS_PLAN.match(words)
            self._append(None, [Turn(words, kind="approval" if adopts else "message")])

    def reply(self, words: str, kind: TurnKind = "message") -> None:
        """What the agent said to the user. A sub-agent speaks to its parent, and is not heard."""
        if not (words := words.strip()) or self._agent:
            return
        if kind != "reasoning":
            self.final_message = words
        turn = Turn(_clipped(words), role="agent", kind=kind)
        if turn != self._last_turn():
            self._append(None, [turn])

    def reason(self, words: str) -> None:
        self.reply(words, "reasoning")

    def inherit(self, turns: Iterable[Turn]) -> None:
        """What was said before this conversation branched off."""
        self._append(None, list(turns))

    def new_id(self) -> str:
        """For a call that has none."""
        return f"call {next(self._numbers)}"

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
        self._calls[call_id] = self._append(self._spill_call(call), exchange_in(call))

    def call(self, call_id: str) -> Call | None:
        entry = self._calls.get(call_id)
        return self._spill.get(entry.ticket) if entry and entry.ticket is not None else None

    def finish(self, call_id: str, settle: Callable[[Call], Call]) -> None:
        """Gives a call its result. A result without its call shows a hole in the log."""
        if (call := self.call(call_id)) is None:
            self.gaps.append(holes.CALL_LOST)
        elif call.result is None:
            self.update(call_id, settle(call))

    def update(self, call_id: str, call: Call, answers: Fields | None = None) -> None:
        """Replaces a call, usually with the same one and its result."""
        entry = self._calls[call_id]
        if call.result and not isinstance(call.action, Other) and entry is self._entries[-1]:
            # A call may wait for a sub-agent begun in the same reply, so its end places it better.
            entry.time = self._now or 0.0
        entry.ticket, entry.turns = self._spill_call(call), exchange_in(call, answers)
        if call.denied:
            self._delegations.pop(call_id, None)

    def session_ended(self, session: str) -> None:
        if session in self._sessions:
            self._ended_sessions.append(session)

    def subagent(self, name: str, begun_by: str = "") -> "Conversation":
        """A conversation whose calls join this one's by time, none before the call `begun_by`."""
        child = Conversation(self._spill, name or "sub-agent")
        child.unknown = self.unknown
        self._delegations.pop(begun_by, None)
        self._subagents.append((self._calls.get(begun_by), child))
        return child

    def expect_subagent(self, call_id: str) -> None:
        """It is a gap unless the call is denied, or `subagent` is told that this call began one."""
        self._delegations[call_id] = f"of {call_id}"

    def lacks_subagent(self, name: str) -> None:
        self._missing_agents.append(name)

    def trajectory(self, source: str) -> Trajectory:
        calls: SpilledList[Call] = SpilledList(self._spill)
        turns: list[Turn] = []
        for entry in sorted(self._all_entries(), key=lambda entry: (entry.time, entry.place)):
            calls.tickets.extend([] if entry.ticket is None else [entry.ticket])
            turns += (replace(turn, first_step=len(calls) + 1) for turn in entry.turns)
        workspace, backups = self.workspace, self.backups
        from_windows = windows.is_windows_path(workspace) or (
            not workspace and any(each._from_windows for each in self._family())
        )
        if from_windows:
            workspace = windows.posix_path(workspace).rstrip("/")
            ported = (self._spill.put(windows.posix_call(call, workspace)) for call in calls)
            calls = SpilledList(self._spill, ported)
            backups = [replace(b, path=windows.posix_path(b.path, workspace)) for b in backups]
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
            workspace=plain_folder(workspace) or infer_workspace(calls),
            commit=self.commit if re.fullmatch(r"[0-9a-f]{7,64}", self.commit) else None,
            image=self.image or None,
            started=self._started,
            ended=self._now,
            gaps=tuple(dict.fromkeys(self._all_gaps())),
            notes=(*self.notes, *self.unknown.notes()),
            from_windows=from_windows,
            backups=tuple(backups),
            listed=tuple(self.listed),
        )

    def _last_turn(self) -> Turn | None:
        """None if a call has been made since."""
        turns = self._entries[-1].turns if self._entries else ()
        return turns[-1] if turns else None

    def _is_running(self, session: str) -> bool:
        return not session or session in self._sessions

    def _append(self, ticket: int | None, turns: Sequence[Turn]) -> _Entry:
        entry = _Entry(ticket, turns, self._now or 0.0, (len(self._entries),))
        self._entries.append(entry)
        return entry

    def _spill_call(self, call: Call) -> int:
        if isinstance(call.action, Shell) and call.action.session:
            self._sessions.add(call.action.session)
        self._from_windows = self._from_windows or windows.names_windows_path(call)
        return self._spill.put(_tidy(call))

    def _all_entries(self) -> list[_Entry]:
        entries = list(self._entries)
        for number, (origin, child) in enumerate(self._subagents):
            origin = origin or _Entry(None, (), 0.0, (len(self._entries),))
            for entry in child._all_entries():
                time = max(entry.time, origin.time) if self._now else 0.0
                entries.append(
                    replace(entry, time=time, place=(*origin.place, number, *entry.place))
                )
        return entries

    def _family(self) -> Iterator["Conversation"]:
        yield self
        for _, child in self._subagents:
            yield from child._family()

    def _all_gaps(self) -> Iterator[str]:
        missing: list[str] = []
        for each in self._family():
            yield from each.gaps
            missing += [*each._missing_agents, *each._delegations.values()]
        if missing:
            names = ", ".join(missing[:_AGENTS_NAMED] + ["..."] * (len(missing) > _AGENTS_NAMED))
            which = "log of sub-agent {} is" if len(missing) == 1 else "logs of sub-agents {} are"
            yield f"the {which.format(names)} missing; keep a sub-agent's log beside its parent's"
        yield from self.unknown.gaps()


def _clipped(text: str) -> str:
    half = MAX_OUTPUT // 2
    return text if len(text) <= MAX_OUTPUT else f"{text[:half]}\n[...]\n{text[-half:]}"


def _tidy(call: Call) -> Call:
    """Clips long output, and drops a time limit that the command is known not to have met."""
    action, result = call.action, call.result
    if result is None:
        return call
    if isinstance(action, Shell) and action.timeout is not None and not result.timed_out:
        action = replace(action, timeout=None)
    if len(result.output) > MAX_OUTPUT:
        result = replace(result, output=_clipped(result.output), clipped=True)
    return replace(call, action=action, result=result)
