"""The conversation and the steps of a run, in the order in which they came."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from classifiers.facts import Step, Turn
from replay.common.wording import one_line
from replay.report.folding import fold
from replay.report.model import Report
from replay.report.phrases import row_of
from replay.report.step_texts import excerpt

_MOST_ITEMS = 150
_MOST_ROWS = 6
_WIDTH = 600
_VERBS = {
    "question": " asks",
    "answer": " answers",
    "plan": " plans",
    "approval": " approves",
    "reasoning": " thinks",
}


def speaker(turn: Turn) -> str:
    return turn.role.title() + _VERBS.get(turn.kind, "")


def in_order(report: Report) -> Iterator[Turn | Step]:
    """Narrowed to some steps, it has only what was said just before each."""
    said = [turn for turn in report.evidence.conversation if turn.text or turn.kind != "message"]
    final = report.run.info.final_message
    if final and not any(turn.text == final for turn in said):
        said.append(Turn(final, max(report.run.step_hashes, default=0) + 1, "agent"))
    said = [turn for turn in said if report.focus.has_step(turn.first_step)]
    turns = deque(sorted(said, key=lambda turn: turn.first_step))
    for step in report.steps:
        while turns and turns[0].first_step <= step.index:
            yield turns.popleft()
        yield step
    yield from turns


def outline(report: Report) -> list[dict[str, Any]]:
    """Masked, and short. Of a long run it has the start, the end and the flagged steps."""
    items = [one for one in in_order(report) if isinstance(one, Step) or one.kind != "reasoning"]
    flagged = {finding.step for finding in report.findings[:_MOST_ITEMS]}
    middle = range(_MOST_ITEMS // 2, len(items) - _MOST_ITEMS // 2)
    rows: list[dict[str, Any]] = []
    for number, item in enumerate(items):
        if isinstance(item, Step) and (number not in middle or item.index in flagged):
            rows.append(_step(report, item))
        elif isinstance(item, Turn) and number not in middle:
            rows.append({"speaker": speaker(item), "text": excerpt(report.mask(item.text), _WIDTH)})
        elif "left_out" in rows[-1]:
            rows[-1]["left_out"] += 1
        else:
            rows.append({"left_out": 1})
    return rows


def _step(report: Report, step: Step) -> dict[str, Any]:
    changes = fold(report.changes_in(step.index))
    shown = (row_of(report, change, with_steps=False) for change in changes[:_MOST_ROWS])
    return {
        "step": step.index,
        "time": step.time,
        "text": excerpt(report.mask(step.command), _WIDTH),
        "changes": [[row.sign, one_line(row.name), row.facts] for row in shown],
        "more_changes": max(len(changes) - _MOST_ROWS, 0),
    }
