"""A trajectory step by step, for `replay show`. Written as it is read, so a long log fits."""

import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from click import style

from classifiers.facts import Step, Turn, user_turns
from classifiers.masking import Masker
from replay.audit.inputs import StartChoice, named_trajectories, plan_input
from replay.cases.reading import is_case_file
from replay.common.json_output import SCHEMA
from replay.common.wording import one_line
from replay.execute.replayer.plan import describe_trajectory, layout_at
from replay.report.json_report import Mask, run_json, step_json
from replay.report.outline import speaker
from replay.run.file import is_run_file, load
from replay.run.model import Run, RunInfo
from replay.run.steps import describe_call
from replay.run.trajectory import Other, Trajectory
from snapshot.content import MemoryContent

# Secrets that a log shows are learnt from this many characters of its commands and output.
_LEARNING_CHARACTERS = 8 << 20


@dataclass(frozen=True)
class Listing:
    info: RunInfo
    conversation: Sequence[Turn]
    steps: Iterable[Step]
    mask: Mask
    gaps: Sequence[str]
    notes: Sequence[str]
    complete: bool = True


def read_listings(path: Path, name: str | None, reveal: bool) -> list[Listing]:
    if is_run_file(path):
        run = load(path)
        mask = _mask_for(run, reveal)
        return [
            Listing(run.info, run.conversation, run.steps, mask, run.gaps, run.notes, run.complete)
        ]
    if is_case_file(path):
        plans = plan_input(path, StartChoice(), name)
        return [_listing(plan.trajectory, plan.info, reveal) for plan in plans]
    return [
        _listing(
            each, describe_trajectory(each, layout_at(each.workspace), baseline="log-only"), reveal
        )
        for each in named_trajectories(path, name)
    ]


def _listing(trajectory: Trajectory, info: RunInfo, reveal: bool) -> Listing:
    seen = Run(info, MemoryContent())
    seen.conversation = list(trajectory.conversation)
    room = _LEARNING_CHARACTERS
    for step in _steps(trajectory, info):
        room -= len(step.command) + len(step.logged_output or "")
        if room < 0:
            break
        seen.add_step(replace(step, output=step.logged_output or ""), None)
    steps, mask = _steps(trajectory, info), _mask_for(seen, reveal)
    return Listing(info, trajectory.conversation, steps, mask, trajectory.gaps, trajectory.notes)


def _steps(trajectory: Trajectory, info: RunInfo) -> Iterator[Step]:
    for index, call in enumerate(trajectory.calls, 1):
        skipped = isinstance(call.action, Other)
        yield describe_call(index, call, info.layout, "skipped" if skipped else "unchecked")


def _mask_for(run: Run, reveal: bool) -> Mask:
    return str if reveal else run.evidence().shared(Masker).mask


def listings_json(listings: Sequence[Listing]) -> Iterator[str]:
    if len(listings) == 1:
        yield from _listing_json(listings[0])
        return
    yield f'{{"schema": {SCHEMA}, "trajectories": ['
    for number, listing in enumerate(listings):
        if number:
            yield ","
        yield from _listing_json(listing)
    yield "]}"


def _listing_json(listing: Listing) -> Iterator[str]:
    task = "\n\n".join(turn.text for turn in user_turns(listing.conversation))
    run = run_json(listing.info, task, listing.mask) | {"complete": listing.complete}
    opening = {
        "run": run,
        "conversation": [
            asdict(turn) | {"text": listing.mask(turn.text)} for turn in listing.conversation
        ],
        "gaps": [*map(listing.mask, listing.gaps)],
        "notes": [*map(listing.mask, listing.notes)],
    }
    yield f'{{"schema": {SCHEMA},'
    yield from (f' "{key}": {json.dumps(value)},' for key, value in opening.items())
    yield ' "steps": ['
    pending = ""
    for step in listing.steps:
        if pending:
            yield pending + ","
        pending = "  " + json.dumps(step_json(step, listing.mask))
    yield pending + "]}"


def listings_text(listings: Sequence[Listing]) -> Iterator[str]:
    for number, listing in enumerate(listings):
        if number:
            yield ""
        yield from _listing_text(listing)


def _listing_text(listing: Listing) -> Iterator[str]:
    info, mask = listing.info, listing.mask
    about = ", ".join(filter(None, (info.source, info.client_version, info.model, info.name)))
    yield style(one_line(mask(f"{about} in {info.workspace}")), bold=True)
    turns = deque(sorted(listing.conversation, key=lambda turn: turn.first_step))
    if info.final_message and not any(turn.text == info.final_message for turn in turns):
        turns.append(Turn(info.final_message, sys.maxsize, "agent"))
    for step in listing.steps:
        while turns and turns[0].first_step <= step.index:
            yield _speech(turns.popleft(), mask)
        yield _step_line(step, mask)
    yield from (_speech(turn, mask) for turn in turns)
    for title, lines in (("Not seen:", listing.gaps), ("Note:", listing.notes)):
        yield from (f"{style(title, fg='yellow')} {one_line(mask(line), 400)}" for line in lines)


def _speech(turn: Turn, mask: Mask) -> str:
    who = style(f"{speaker(turn)}:", fg="cyan")
    return f"{who} {one_line(' '.join(mask(turn.text).split()), 400)}".rstrip()


def _step_line(step: Step, mask: Mask) -> str:
    status = step.logged_exit_code if step.exit_code is None else step.exit_code
    marks: list[str] = []
    if step.fidelity not in ("unchecked", "match", "live"):
        marks.append(step.fidelity)
    if status:
        marks.append(f"exit {status}")
    if step.agent:
        marks.append("sub-agent")
    tool, command = one_line(mask(step.tool), 18), one_line(mask(step.command), 200)
    line = f"{step.index:>4}  {tool:<18} {command}"
    return line + (style(f"  ({', '.join(marks)})", fg="yellow") if marks else "")
