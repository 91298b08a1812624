"""Turns the events of one conversation into the steps of a recording."""

from dataclasses import dataclass, replace

from classifiers.commands import destinations, is_local, parse_commands
from replay.agents.hook_events import Event
from replay.record.recording import Recording
from replay.run.trajectory import Call, Patch

_NEVER_RAN = "no end was reported and nothing changed as it began, so it is taken as denied"
_NO_END = "no end was reported: it was interrupted, or is still running"


@dataclass
class _Unanswered:
    index: int
    call: Call
    call_id: str | None
    """None for a call that an earlier recorder saw begin."""


class Conversation:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._unanswered = [
            _Unanswered(index, opened.call, None) for index, opened in recording.open.items()
        ]
        self._stopped = self._may_run_on = False

    def take(self, event: Event) -> int | None:
        """Record the event. If it ends a step, returns that step's number."""
        recording = self._recording
        self._may_run_on = event.agent.leaves_commands_running
        if event.model and not event.sub_agent:
            recording.update_info(model=event.model)
        if event.moment in ("prompt", "before") and not event.sub_agent:
            self._stopped = False
        match event.moment:
            case "open" if not recording.run.turns and not recording.run.step_hashes:
                recording.seal(scan=False)
            case "prompt" if event.prompt:
                self._give_up_on("")
                recording.add_turn(event.prompt)
            case "before":
                self._begin(event)
            case "after":
                return self._end(event)
            case "sub-agent stop":
                self._give_up_on(event.sub_agent)
                if self._stopped:  # It worked on in the background.
                    recording.seal()
            case "stop":
                recording.update_info(final_message=event.final_message)
                self._give_up_on(None if event.says_all_is_done else "")
                self._stopped = True
                recording.seal()
            case "close":
                self.close()
        return None

    def close(self) -> None:
        """The agent has gone, so no call is under way any more."""
        self._give_up_on(None)
        self._recording.seal(scan=not self._recording.run.complete)

    def _begin(self, event: Event) -> None:
        call = event.call
        for waiting in self._unanswered:
            # The same event is sent again if a recorder dies over it. And Codex announces a
            # patch in a shell command twice: as that command, and as a patch.
            resent = waiting.call_id is None and waiting.call.action == call.action
            if (resent or _same_patch(waiting.call, call)) and self._is_untouched(waiting):
                waiting.call_id = event.call_id
                return
        self._unanswered.append(_Unanswered(self._recording.begin(call), call, event.call_id))

    def _end(self, event: Event) -> int | None:
        call, recording = event.call, self._recording
        if waiting := self._pair(event.call_id, call):
            self._unanswered.remove(waiting)
            # Afterwards, Claude Code gives the folder in which the command ended.
            index, call = waiting.index, replace(call, cwd=waiting.call.cwd)
        elif self._is_repeat(call):
            return None
        else:
            index = recording.begin(call, late=True)
            recording.add_gap(f"step {index} was seen only once it had run")
        recording.end(index, event.with_result(call))
        return index

    def _pair(self, call_id: str, call: Call) -> _Unanswered | None:
        """By id, or else the latest call like it: an earlier one may have been denied."""
        if call_id and (same := [one for one in self._unanswered if one.call_id == call_id]):
            return same[-1]
        nameless = [one for one in self._unanswered if not one.call_id]
        alike = [one for one in nameless if one.call.action == call.action]
        # The user, or another hook, may have edited the call in between.
        edited = [
            one
            for one in nameless
            if one.call.tool == call.tool and one.index in self._recording.open
        ]
        return next(reversed(alike or edited), None)

    def _is_repeat(self, call: Call) -> bool:
        """Whether an earlier recorder wrote this very end, and died before it could say so."""
        run = self._recording.run
        last = run.calls.get(self._recording.resumed_after)
        return last is not None and last.action == call.action and last is run.calls[max(run.calls)]

    def _is_untouched(self, waiting: _Unanswered) -> bool:
        opened = self._recording.open.get(waiting.index)
        return opened is not None and not opened.changed

    def _give_up_on(self, agent: str | None) -> None:
        """Close the open calls of one agent, or of all. A denied call reports only its start."""
        recording = self._recording
        closing = [
            index for index, opened in recording.open.items() if agent in (None, opened.call.agent)
        ]
        if closing:
            recording.settle()
        unanswered = {waiting.index for waiting in self._unanswered}
        for index in closing:
            step, company = recording.open[index].step, recording.open[index].first_company
            ran = bool(company) and unanswered.issuperset(company or ())
            if self._may_run_on and not ran and step.kind == "shell" and _sends(step.command):
                recording.add_gap(
                    f"step {index} reported no end, so it was refused or ran on; if it ran, it "
                    "used the network"
                )
            recording.abandon(index, ran=ran, note=_NO_END if ran else _NEVER_RAN)


def _sends(command: str) -> bool:
    """What a command changes is seen whether or not it is taken to have run. This is not."""
    return any(not is_local(host) for one in parse_commands(command) for host in destinations(one))


def _same_patch(first: Call, second: Call) -> bool:
    one, other = first.action, second.action
    if not (isinstance(one, Patch) and isinstance(other, Patch)):
        return False
    return one.text.strip() == other.text.strip() and first.cwd == second.cwd
