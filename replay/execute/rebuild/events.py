"""A log as a series of events: what it shows of paths, and what was done to them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from classifiers.commands import (
    Kind,
    Operation,
    SimpleCommand,
    Status,
    covers,
    listed_by,
    operations_of,
    parse_commands,
    printing_commands,
)
from classifiers.facts import Step
from replay.execute.editing.files import EditFailed
from replay.execute.editing.patch_parser import Section, parse_patch
from replay.execute.rebuild.printouts import FileDiff, diffs_in, printed_file
from replay.execute.replayer.catching_up import Shown
from replay.run.trajectory import (
    Call,
    Edit,
    LineEdit,
    Other,
    Patch,
    Read,
    Sighting,
    UndoEdit,
    Write,
)
from snapshot import paths
from snapshot.paths import Layout


@dataclass(frozen=True)
class View:
    """What the log shows of one path."""

    key: str
    step: int
    after: bool = False
    exists: bool = True
    text: str | None = None
    whole: bool = False
    exact: bool = False
    printed: bool = False
    diff: FileDiff | None = None
    is_folder: bool | None = None
    mode: int | None = None
    size: int | None = None
    status: Status = ""

    @property
    def shown(self) -> Shown:
        return Shown(self.key, self.text, self.exact, self.printed)


@dataclass(frozen=True)
class Act:
    """Something that a step did to a path, or to all that a glob names."""

    key: str
    step: int
    kind: Kind
    source: str = ""
    text: str | None = None
    edit: Edit | LineEdit | Section | None = None
    operation: Operation | None = None
    """None unless it was read from a command."""


Event = View | Act


def events_of(call: Call, step: Step, layout: Layout) -> list[Event]:
    """In the order in which they happened."""
    if call.denied:
        return []
    acts = list(_acts(call, step, layout))
    views = [view for view in _views(call, step, layout, acts) if paths.is_valid(view.key)]
    if step.kind == "shell" and call.result:
        acts += _noticed_by_client(call.result.sightings, step, layout, acts)
    return [
        *(view for view in views if not view.after),
        *(act for act in acts if paths.is_valid(act.key)),
        *(view for view in views if view.after),
    ]


def _acts(call: Call, step: Step, layout: Layout) -> Iterator[Act]:
    action, index = call.action, step.index
    if step.kind == "shell":
        for one in operations_of(step, layout):
            if one.command.program == "apply_patch" and one.kind == "opaque":
                patch = one.command.heredoc or " ".join(one.command.arguments)
                folder = layout.key(one.command.directory, step.cwd)
                yield from _patched(patch, index, folder, layout)
            else:
                yield Act(one.path, index, one.kind, one.source, one.text, operation=one)
    elif step.kind == "other":
        if not isinstance(action, Other) or action.could_write:
            yield Act(paths.ROOT, index, "opaque")
    elif call.result and call.result.failed:
        return
    elif isinstance(action, Write):
        yield Act(step.paths[0], index, "write", text=action.content)
    elif isinstance(action, Edit) and action.replacements and not action.replacements[0].old:
        yield Act(step.paths[0], index, "write", edit=action)
    elif isinstance(action, Edit | LineEdit):
        yield Act(step.paths[0], index, "edit", edit=action)
    elif isinstance(action, UndoEdit):
        yield Act(step.paths[0], index, "edit")
    elif isinstance(action, Patch):
        yield from _patched(action.text, index, step.cwd, layout)


def _noticed_by_client(
    sightings: tuple[Sighting, ...], step: Step, layout: Layout, acts: list[Act]
) -> list[Act]:
    """Changes that the client reports of a command, and that its text does not spell out."""
    named = [key for act in acts if act.kind != "opaque" for key in (act.key, act.source) if key]
    kinds: dict[str, Kind] = {
        layout.key(seen.path, step.cwd): "remove" if seen.content is None else "edit"
        for seen in sightings
        if seen.after
    }
    unnamed = (key for key in kinds if not any(covers(one, key) for one in named))
    return [Act(key, step.index, kinds[key]) for key in unnamed]


def _patched(patch: str, index: int, cwd: str, layout: Layout) -> Iterator[Act]:
    with suppress(EditFailed):
        for section in parse_patch(patch):
            key = layout.key(section.path, cwd)
            if section.operation == "add":
                yield Act(key, index, "write", text=section.added_text)
            elif section.operation == "delete":
                yield Act(key, index, "remove")
            else:
                yield Act(key, index, "edit", edit=section)
                if section.move_to:
                    yield Act(layout.key(section.move_to, cwd), index, "move", key)


def _views(call: Call, step: Step, layout: Layout, acts: list[Act]) -> Iterator[View]:
    result, index = call.result, step.index
    if result is None:
        return
    for sighting in result.sightings:
        yield _view_of(sighting, layout.key(sighting.path, step.cwd), index)
    if isinstance(call.action, Read) and not result.failed:
        yield View(step.paths[0], index)
    elif isinstance(call.action, Other) and not call.action.could_write and not result.failed:
        yield from (View(layout.key(path), index) for path in _found(result.output, layout))
    elif step.kind == "shell":
        after = _prints_after_writing(step, acts)
        for view in _printed(step, layout, result.output, result.clipped):
            yield replace(view, after=after)


def _found(output: str, layout: Layout) -> list[str]:
    """Search tools print one whole path a line, or else `path:match` and `path-context`."""
    if re.search(r"^[^\s:]+:\S|^/[^\s:]+:.", output, re.M):
        return []
    return re.findall(rf"^{re.escape(layout.workspace)}/[^\s:*?]+$", output, re.M)


def _view_of(seen: Sighting, key: str, index: int) -> View:
    exists = seen.content is not None
    whole = seen.whole and exists
    return View(key, index, seen.after, exists, seen.content, whole, seen.exact, is_folder=False)


def _printed(step: Step, layout: Layout, output: str, clipped: bool) -> Iterator[View]:
    for one in listed_by(step, layout):
        view = View(one.key, step.index, exists=one.status != "deleted", status=one.status)
        yield replace(view, is_folder=one.is_folder, mode=one.mode, size=one.size)
    if not clipped and (printout := printed_file(step, layout, output)):
        key, text, whole = printout
        yield View(key, step.index, text=text, whole=whole, printed=True, is_folder=False)
    for diff in diffs_in(step, output):
        yield View(diff.path, step.index, diff=diff, is_folder=False)


def _prints_after_writing(step: Step, acts: list[Act]) -> bool:
    commands = parse_commands(step.command)
    writers: list[SimpleCommand] = [act.operation.command for act in acts if act.operation]
    printers = [command for command in printing_commands(step) if command not in writers]
    places = {id(command): place for place, command in enumerate(commands)}
    last_printer = max((places.get(id(command), 0) for command in printers), default=0)
    return any(places.get(id(command), 0) < last_printer for command in writers)
