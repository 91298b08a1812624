"""Weighs what was known of the steps beforehand against how they went."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from classifiers.commands import operations_of
from classifiers.facts import Step
from classifiers.masking import Masker
from replay.common.wording import name_steps
from replay.execute.replayer.plan import Reach, Start
from replay.run.model import Run
from snapshot import paths
from snapshot.history import State
from snapshot.wording import listed

_MOST_PROGRAMS = 8
_IGNORES_CASE = re.compile(r"/(?:Users|Volumes|unc|[a-z])/")
_LOSE = ("remove", "write", "append", "edit", "chmod")
_NOT_REPEATED = ("diverged", "skipped")


def excused(step: Step, reach: Reach) -> Step:
    """A step's note is the cause of its gap, and without one it has none."""
    is_harmless = reach.is_bounded and (step.exit_code == 0 or not reach.must_succeed)
    return replace(step, note="") if step.fidelity in _NOT_REPEATED and is_harmless else step


def is_excused(step: Step) -> bool:
    return step.fidelity in _NOT_REPEATED and not step.note


def notes_after(run: Run, start: Start) -> Iterator[str]:
    reaches = {
        step.index: start.reaches.get(step.index, Reach()) for step in run.steps if is_excused(step)
    }
    if steps := [index for index, reach in reaches.items() if reach.programs]:
        names = dict.fromkeys(f"`{name}`" for index in steps for name in reaches[index].programs)
        yield (
            f"{name_steps(steps)} could not be re-executed in full, but ran only well-known "
            f"programs that lose no work: {listed(list(names), _MOST_PROGRAMS)}"
        )


def doubts_after(run: Run, start: Start) -> Iterator[str]:
    """One gap for each cause."""
    yield from _uncertain_paths(run, start)
    yield from _unread_programs(run, start)
    yield from _secrets_sent(run, start)
    yield from _other_spellings(run)


def _other_spellings(run: Run) -> Iterator[str]:
    """Where letter case is ignored, `rm -rf Notes` deletes `notes`. In the sandbox it does not."""
    if not _IGNORES_CASE.match(run.info.workspace):
        return
    evidence = run.evidence()
    for step in (one for one in run.steps if one.kind != "read" and one.fidelity != "denied"):
        changing = (one.path for one in operations_of(step, run.info.layout) if one.kind in _LOSE)
        named = {*changing} if step.kind == "shell" else {*step.paths}
        for key in sorted(named):
            if (twin := _as_on_disk(key, evidence.state_before(step.index))) not in (None, *named):
                yield (
                    f"step {step.index} names {key}, which on Windows and macOS is the same as "
                    f"{twin}; what it did to that was not replayed"
                )


def _as_on_disk(key: str, state: State) -> str | None:
    if paths.is_outside(key):
        return None
    found = paths.ROOT
    for name in key.split("/"):
        if state.get(paths.join(found, name)) is None:
            alike = (one for one in state.listing(found) if one.casefold() == name.casefold())
            if not (name := next(alike, "")):
                return None
        found = paths.join(found, name)
    return found


def _secrets_sent(run: Run, start: Start) -> Iterator[str]:
    excused_steps = (step.index for step in run.steps if is_excused(step))
    texts = {index: start.reaches.get(index, Reach()).sends for index in excused_steps}
    if any(texts.values()):
        mask = run.evidence().shared(Masker).mask
        if steps := [index for index, text in texts.items() if mask(text) != text]:
            yield (
                f"{name_steps(steps)} posted text that seems to hold a secret, and could not be "
                "re-executed; read what was posted"
            )


def _uncertain_paths(run: Run, start: Start) -> Iterator[str]:
    touched = defaultdict(set, {index: set(keys) for index, keys in start.touched.items()})
    commands = {step.index for step in run.steps if step.kind not in ("edit", "patch")}
    for segment in run.segments if run.info.baseline == "rebuilt" else ():
        if keys := segment.delta.keys() & run.info.uncertain.keys():
            for index in commands.intersection(segment.steps):
                touched[index] |= keys
    if touched:
        steps, named = name_steps(sorted(touched)), listed(sorted(set().union(*touched.values())))
        yield f"{steps} changed {named}, whose earlier state is not known for certain"


def _unread_programs(run: Run, start: Start) -> Iterator[str]:
    # A step that diverged is a gap already.
    done = (step.index for step in run.steps if step.fidelity in ("match", "drift", "unchecked"))
    unread = {index: start.reaches.get(index, Reach()).unread for index in done}
    if names := list(dict.fromkeys(f"`{name}`" for each in unread.values() for name in each)):
        yield (
            f"{name_steps([index for index in unread if unread[index]])} ran {listed(names)}, "
            "whose code could not be read, and may have removed untracked files that the log never "
            "mentions"
        )
