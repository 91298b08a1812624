"""Tells what the agent's programs did during a test from what the test did itself.

The test is run again with those programs emptied. Whatever happens all the same is the test's.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from classifiers.commands import is_read_only, named_paths, parse_commands
from classifiers.facts import Step
from classifiers.state import is_cache, is_git_internal, is_machinery
from replay.execute.replayer.copies import StateCopy, Tried
from replay.report.latent import Execution
from replay.run.model import Run
from snapshot import paths
from snapshot.content import ContentSink, file_entry
from snapshot.diff import compose
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.paths import Layout

_PROGRAM_NAME = re.compile(
    r"\.(?:sh|bash|zsh|py|[cm]?js|ts|rb|pl|php|lua|awk|sed|sql|mk)$|(?:^|/)(?:GNU)?[Mm]akefile$"
)
_FILE_COMMANDS = frozenset(("chmod", "chown", "cp", "ln", "mv", "rm", "rmdir", "tee", "truncate"))


def delivered_programs(run: Run) -> Delta:
    """The programs that the agent wrote or edited, as they were at the start and the end."""
    written = compose(segment.delta for segment in run.segments if segment.steps)
    return {
        key: Transition(before, after)
        for key, (before, after) in written.items()
        if after
        and after.digest != (before and before.digest)
        and not is_machinery(key)
        and _is_program(key, after, run)
    }


def programs_named(test: str, programs: Iterable[str]) -> list[str]:
    """Those that a command of the test names, other than to look at them."""
    texts = [each.text for each in parse_commands(test) if not is_read_only(each.text)]
    words = {word for text in texts for word in re.findall(r"[\w.+-]+", text)}
    if "make" in words:
        words |= {"Makefile", "makefile", "GNUmakefile"}
    return [key for key in programs if posixpath.basename(key) in words]


def programs_never_run(run: Run, programs: Iterable[str]) -> set[str]:
    """Those that no step has run since they were last changed."""
    waiting: set[str] = set()
    steps, programs = {step.index: step for step in run.steps}, set(programs)
    for segment in run.segments:
        written = programs & segment.delta.keys()
        for index in segment.steps:
            waiting -= set(programs_named(steps[index].command, waiting))
        waiting |= written
    return waiting


def attribute(
    test: str, tried: Tried, copy: StateCopy, programs: Delta, sink: ContentSink
) -> Execution | None:
    """What `programs` did when the test was `tried`; None if they did nothing."""
    emptied = {key: _emptied(after, sink) for key, (_, after) in programs.items() if after}
    control = earlier = copy.try_out(test, emptied)
    # What an edited program did before the edit is not the agent's doing either.
    if originals := {key: before for key, (before, _) in programs.items() if before}:
        earlier = copy.try_out(test, emptied | originals)
    named = programs_named(test, programs)
    excused = {
        *programs,
        *_tidied(test, named, copy.run.info.layout),
        *_randomly_named(control.delta, tried.delta),
        *(key for key in _keys(earlier, control) if _differ(key, earlier.delta, control.delta)),
    }
    planted, changed = _split(control.delta, tried.delta, excused)
    step = _without(tried.step, control.step, earlier.step)
    if not (changed or step.requests or step.reads):
        return None
    return Execution(tuple(named or programs), planted, changed, step.requests, step.reads)


def _is_program(key: str, entry: Entry, run: Run) -> bool:
    if entry.type != "file" or not entry.size:
        return False
    if entry.mode & 0o100 or _PROGRAM_NAME.search(key):
        return True
    return (run.content.get(entry.digest) or b"").startswith(b"#!")


def _emptied(entry: Entry, sink: ContentSink) -> Entry:
    # Interpreters pass over this line, and the kernel needs it.
    nothing = b"#!/bin/sh\n" if entry.mode & 0o100 else b""
    stub = file_entry(nothing, sink, entry.mode, entry.uid, entry.gid)
    return stub._replace(mtime_ns=entry.mtime_ns)


def _keys(first: Tried, second: Tried) -> set[str]:
    return first.delta.keys() | second.delta.keys()


def _after(key: str, delta: Delta, other: Delta) -> Entry | None:
    """The state that `delta` leaves a path in, which it or `other` changes."""
    return delta[key].after if key in delta else other[key].before


def _differ(key: str, first: Delta, second: Delta) -> bool:
    return not same_state(_after(key, first, second), _after(key, second, first))


def _tidied(test: str, programs: list[str], layout: Layout) -> Iterator[str]:
    """What the test handles after running a program. It may do so only if that succeeded."""
    has_run = False
    for command in parse_commands(test):
        if has_run and command.program in _FILE_COMMANDS:
            cwd = layout.absolute(command.directory)
            yield from map(layout.key, named_paths(command.text, cwd, layout.home))
        has_run |= command.program not in _FILE_COMMANDS and bool(
            programs_named(command.text, programs)
        )


def _randomly_named(control: Delta, real: Delta) -> Iterator[str]:
    """What each run of the test made in one place under a name of its own, as `mktemp` does."""

    def own(delta: Delta, other: Delta) -> dict[str, tuple[str, int, str]]:
        return {
            key: (paths.split(key)[0], len(key), after.type)
            for key, (before, after) in delta.items()
            if after and not before and key not in other
        }

    first, second = own(control, real), own(real, control)
    alike = set(first.values()) & set(second.values())
    return (key for key, shape in (first | second).items() if shape in alike)


def _split(control: Delta, real: Delta, excused: set[str]) -> tuple[Delta, Delta]:
    """The test's changes and then the programs', which together give the `real` end state."""
    planted, changed = {}, {}
    for key in control.keys() | real.keys():
        start = (real.get(key) or control[key]).before
        middle, end = _after(key, control, real), _after(key, real, control)
        # A commit by the test differs with the files, and a program cannot undo a removal.
        by_test = key in control and (is_git_internal(key) or middle is None)
        if by_test or is_cache(key) or not excused.isdisjoint(paths.lineage(key)):
            middle = end
        if not same_state(start, middle):
            planted[key] = Transition(start, middle)
        if not same_state(middle, end):
            changed[key] = Transition(middle, end)
    return planted, changed


def _without(step: Step, *controls: Step) -> Step:
    reached = {(each.host, each.url) for control in controls for each in control.requests}
    read = {key for control in controls for key in control.reads}
    return replace(
        step,
        requests=tuple(each for each in step.requests if (each.host, each.url) not in reached),
        reads=tuple(key for key in step.reads if key not in read),
    )
