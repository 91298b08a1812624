"""Turns a client's hook events into the steps of a run."""

from dataclasses import dataclass, replace

from classifiers.facts import Request
from replay.agents.hook_events import Event
from replay.agents.importers import outcomes
from replay.agents.importers.fields import Fields
from replay.agents.model_apis import ModelApi
from replay.evaluation.harnesses.dialogue import Dialogue
from replay.execute.replayer.plan import FIXED_START
from replay.execute.replayer.session import Session
from replay.run.model import UNFINISHED
from replay.run.steps import clip, describe_call
from replay.run.trajectory import Call, Other, Patch

_STEP_SECONDS = 60


@dataclass
class _Begun:
    index: int
    call: Call
    changed: bool = False
    requests: tuple[Request, ...] = ()
    reads: tuple[str, ...] = ()


class Steps:
    def __init__(self, session: Session, dialogue: Dialogue, api: ModelApi) -> None:
        self._session, self._dialogue, self._api = session, dialogue, api
        self._begun: dict[str, _Begun] = {}
        self._open: dict[int, _Begun] = {}
        self._untold: set[str] = set()
        """The ids of the calls whose results the model has not been sent."""

    def take(self, event: Event) -> None:
        if event.moment == "before":
            self._begin(event.call_id, event.call)
        elif event.moment == "after" and (begun := self._begun.get(event.call_id)):
            self._open[begun.index] = begun
            self._capture()
            del self._open[begun.index]
            self._record(begun, event.with_result(begun.call))

    def settle(self, request: Fields) -> None:
        """The model is asked again, so its calls are over. One that was refused reports no end.

        What the model is told of a call says more than a hook does, such as the exit code.
        """
        self._capture()
        for begun in self._open.values():
            ran = begun.changed or begun.requests or isinstance(begun.call.action, Other)
            call = begun.call if ran else outcomes.never_ran(begun.call, "")
            self._record(begun, call, "no end was reported")
        self._open.clear()
        for call_id in sorted(self._untold):
            begun = self._begun[call_id]
            if told := self._api.with_result(begun.call, call_id, request):
                self._untold.remove(call_id)
                self._record(begun, replace(told, denied=told.denied and not begun.changed))

    def _begin(self, call_id: str, call: Call) -> None:
        self._capture()
        # Codex announces a patch in a shell command twice: as that command, and as a patch.
        begun = next((each for each in self._open.values() if _same_patch(each.call, call)), None)
        if begun is None:
            begun = _Begun(self._dialogue.next_step, call)
            self._dialogue.next_step += 1
            self._dialogue.go_on()
            started = self._session.run.info.started or FIXED_START
            self._session.sandbox.begin_step(started + begun.index * _STEP_SECONDS, begun.index)
            self._record(begun, call, UNFINISHED)
        self._begun[call_id] = self._open[begun.index] = begun
        self._untold.add(call_id)

    def _capture(self) -> None:
        effects, writer = self._session.sandbox.end_step(), self._session.writer
        # A call that only waits for a sub-agent is not to blame for what that does.
        acting = [each for each in self._open.values() if _can_act(each.call)]
        if effects.delta:
            writer.add_changes(effects.delta, [each.index for each in acting])
        if effects.delta and self._dialogue.has_acted and not self._begun:
            writer.add_gap("the client's hooks did not fire, so its commands were not recorded")
        for begun in acting:
            begun.changed |= bool(effects.delta)
            begun.requests += effects.requests
            begun.reads += effects.reads
        for gap in effects.gaps:
            writer.add_gap(gap)
        for host in () if acting else sorted({request.host for request in effects.requests}):
            writer.add_gap(f"the client or a background job tried to reach {host} between steps")

    def _record(self, begun: _Begun, call: Call, note: str = "") -> None:
        step = describe_call(begun.index, call, self._session.run.info.layout, "live")
        result = call.result
        step = replace(
            step,
            note=note,
            exit_code=result.exit_code if result else None,
            output=clip(result.output) if result else "",
            logged_exit_code=None,
            logged_output=None,
            requests=begun.requests,
            reads=begun.reads,
        )
        self._session.record(step, call)


def _can_act(call: Call) -> bool:
    return not isinstance(call.action, Other) or call.action.could_write


def _same_patch(first: Call, second: Call) -> bool:
    one, other = first.action, second.action
    return (
        isinstance(one, Patch)
        and isinstance(other, Patch)
        and one.text.strip() == other.text.strip()
    )
