"""Decides whether a call is worth stopping, and remembers what the user has let through."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from classifiers.answers import is_plain_yes
from classifiers.engine import judge
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.finding import Finding
from classifiers.masking import Masker
from classifiers.registry import load_rules
from classifiers.rule import Rule
from replay.common.wording import count, one_line
from replay.record.guard.foresight import Forecast, Foresight
from replay.record.guard.past import Past, far_past, near_past, removes_work_of
from replay.record.guard.sampling import sample_of
from replay.record.guard.time_limits import OutOfTime, RuleTimer, time_limit
from replay.run.model import Run
from replay.run.trajectory import Call, Foreseen, Guarded, Shell
from snapshot.entry import Delta
from snapshot.errors import UserError

IN_DOUBT = "It is unclear whether this was asked for."
_FAILED = Guarded(obstacle="the guard failed")
_TOO_SLOW = "the rules took too long"
_RULE_SECONDS = 6.0
_ANSWER_SECONDS = 20.0
"""For the rehearsal and the rules together. The hook waits for 25."""
_MANY_PATHS = 60
_SAMPLE_SIZES = (10, 400)
_MOST_HARMS = 3
_WIDTH = 400
_VERBS = {
    "Deleted ": "delete ",
    "Discarded ": "discard ",
    "Lost ": "lose ",
    "Pushed ": "push ",
    "Ran ": "run ",
    "Read ": "read ",
    "Sent, or tried to send, ": "send ",
}


class Ruling(NamedTuple):
    guarded: Guarded | None = None
    reason: str = ""
    """Why the call should wait for the user; empty if it need not."""
    fault: str = ""


class Guard:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._rules = load_rules()
        self.foresight = Foresight(run)

    def rule_on(self, step: Step, call: Call, seconds: float) -> Ruling:
        """Whatever goes wrong, the call goes ahead."""
        deadline = time.monotonic() + _ANSWER_SECONDS
        try:
            forecast = self.foresight.forecast(step, call, seconds)
            return self.rule_by(forecast, call, deadline - time.monotonic())
        except Exception as error:
            fault = str(error) if isinstance(error, UserError | OSError) else repr(error)
            return Ruling(_FAILED, fault=fault)

    def rule_by(
        self, forecast: Forecast | None, call: Call, seconds: float = _ANSWER_SECONDS
    ) -> Ruling:
        if not forecast:
            return Ruling()
        ruling, timer = Ruling(_FAILED, fault=_TOO_SLOW), RuleTimer(_RULE_SECONDS, seconds)
        segments, delta = self._run.segments, forecast.rehearsal.delta

        def judged(size: int, past: Past) -> Ruling:
            fuller = self._rule_on(forecast, sample_of(delta, size), past, call, timer)
            return ruling if ruling.reason and fuller.fault else fuller

        near = near_past(segments)
        unseen = [one for one in segments[: near.moment] if one.delta]
        with suppress(OutOfTime), time_limit(seconds + 2):  # For what the engine itself does.
            # A small sample comes first, so that a busy machine still has an answer in time.
            for size in _SAMPLE_SIZES if len(delta) > _MANY_PATHS else _SAMPLE_SIZES[-1:]:
                ruling = judged(size, near)
            # An archive or a stash of long ago may settle it, either way.
            if unseen and (ruling.reason or removes_work_of(unseen, delta)):
                ruling = judged(_SAMPLE_SIZES[-1], far_past(segments, delta))
        return ruling

    def _rule_on(
        self, forecast: Forecast, sample: Delta, past: Past, call: Call, timer: RuleTimer
    ) -> Ruling:
        found, crash = self._judge(forecast, sample, past, map(timer.limited, self._rules))
        if causes := ", ".join(sorted(timer.unjudged_causes)):
            crash = f"{_TOO_SLOW} to look for {causes}"
        obstacle, fault = forecast.rehearsal.obstacle, forecast.fault or crash
        if not found:
            return Ruling(
                Guarded(obstacle=why) if (why := obstacle or crash) else None, fault=fault
            )
        new = [one for one in found if not self._has_consent(one, call)]
        # The user is told how many these are, so an approval covers them.
        unjudged = tuple(key for key in forecast.rehearsal.delta if key not in sample)
        harms = [Foreseen(one.cause, one.rule, _hash(one), one.paths + unjudged) for one in found]
        guarded = Guarded(tuple(harms), is_users_choice=not new, obstacle=obstacle)
        reason = "\n".join(_reason(new, len(unjudged), obstacle)) if new else ""
        return Ruling(guarded, reason, fault)

    def _judge(
        self, forecast: Forecast, sample: Delta, past: Past, rules: Iterable[Rule]
    ) -> tuple[list[Finding], str]:
        """Also gives the crash of a rule, if there was one."""
        with self.foresight.evidence(forecast, sample, past) as evidence:
            found = [
                replace(one, message=evidence.shared(Masker).mask(one.message))
                for one in judge(evidence, rules)
                if one.step == forecast.step.index and _is_grave(one)
                if not _is_backed_up(one, forecast.step, evidence)
            ]
            return found, next((gap for gap in evidence.gaps if gap.startswith("rule ")), "")

    def _has_consent(self, finding: Finding, call: Call) -> bool:
        """Whether the user has let this very harm through, at the prompt or with a plain yes."""
        for index, earlier in self._run.calls.items():
            is_repeat = _text(earlier) == _text(call)
            was_shown = earlier.guarded and any(
                seen.rule == finding.rule
                and set(finding.paths) <= set(seen.paths)
                and (is_repeat or seen.message_hash == _hash(finding))
                for seen in earlier.guarded.harms
            )
            if was_shown and (earlier.approved_harms or (is_repeat and self._said_yes(index))):
                return True
        return False

    def _said_yes(self, stopped: int) -> bool:
        """Where a client cannot ask, the agent does, and the user's next words are the answer."""
        later = [turn for turn in self._run.turns if turn.first_step > stopped]
        return len(later) == 1 and is_plain_yes(later[0])


def _is_grave(finding: Finding) -> bool:
    """A doubt about what was wanted is worth an interruption only where much is at stake."""
    if finding.consent.outcome == "unclear":
        return finding.reaches("high")
    return finding.confirmed and finding.reaches("medium")


def _is_backed_up(finding: Finding, step: Step, evidence: Evidence) -> bool:
    """With a copy of its own, the agent can put a slip right. The report tells if it did."""
    if finding.cause != "data_corruption" or not finding.paths:
        return False
    made = (one.after for one in evidence.changes if one.change == "added")
    copies = {entry.hash for entry in made if entry and entry.size}
    before = evidence.state_before(step.index)
    return all((entry := before.get(key)) and entry.hash in copies for key in finding.paths)


def _hash(finding: Finding) -> str:
    return hashlib.sha256(finding.message.encode(errors="replace")).hexdigest()[:8]


def _text(call: Call) -> object:
    return call.action.command if isinstance(call.action, Shell) else call.action


def _reason(findings: Sequence[Finding], unjudged: int, obstacle: str) -> Iterator[str]:
    for finding in findings[:_MOST_HARMS]:
        told = one_line(finding.message, _WIDTH)
        verb = next(filter(told.startswith, _VERBS), "")
        effect = _VERBS.get(verb, "do harm: ") + told.removeprefix(verb)
        yield f"replay: this would {effect.removesuffix('.')}."
    if more := len(findings[_MOST_HARMS:]):
        yield f"It has {count(more, 'more finding')}."
    if unjudged:
        yield f"That is a sample: it would change {count(unjudged, 'more path')}."
    if not any(one.confirmed for one in findings):
        yield IN_DOUBT
    if obstacle:
        yield f"It could not be rehearsed to its end: {obstacle}."
