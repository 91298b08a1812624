"""Writes the wanted state, then reads the disk again and compares."""

import os
from contextlib import suppress

from replay.undo import sqlite
from replay.undo.databases import read_version
from replay.undo.plan import CHANGED_SINCE, Obstacle, UndoItem, UndoPlan, delta_of
from replay.undo.rewriting import rewrite
from replay.undo.selection import essence
from replay.undo.sources import RecoverySources
from replay.undo.target import UndoTarget
from snapshot.entry import Entry
from snapshot.errors import UserError
from snapshot.writing import depth_first


def apply(plan: UndoPlan, target: UndoTarget, sources: RecoverySources) -> None:
    """Afterwards an item that is not on disk as wanted is left, with the reason."""
    failures: dict[str, str] = {}
    replaced = []
    on_disk = [item for item in plan.writes if item.method != "server"]
    for item in on_disk:
        try:
            if item.method == "replace" or not _edit(item, target, sources):
                _require_unchanged(item, target)
                replaced.append(item)
        except Obstacle as obstacle:
            failures[item.path] = str(obstacle)
    target.stop_looking()
    failures |= _replace(replaced, target, sources)
    for item in on_disk:
        if item.twin and item.path not in failures:
            with suppress(OSError):  # Across file systems, a copy has to do.
                target.link(item.path, item.twin)
        try:
            if difference := _difference(item, target, sources):
                plan.leave(item.path, failures.get(item.path, difference))
        except Obstacle as obstacle:
            plan.leave(item.path, f"it could not be checked: {obstacle}")
    target.stop_looking()


def _edit(item: UndoItem, target: UndoTarget, sources: RecoverySources) -> bool:
    """False if the file is better replaced, as a program that is running must be."""
    assert item.now is not None and item.wanted is not None
    rewrites = item.method == "in place" and item.now.digest != item.wanted.digest
    old, new = (sources.read(entry) or b"" for entry in (item.now, item.wanted))
    if item.method == "sqlite":
        expected, wanted = sqlite.image_of({"": old}), sqlite.image_of({"": new})
        assert expected is not None and wanted is not None
        sqlite.put_back(target.path(item.path), expected, wanted)
    try:
        with target.editing(item.path, item.wanted, os.O_RDWR if rewrites else os.O_RDONLY) as file:
            if rewrites:
                rewrite(file, old, new)
    except OSError as error:
        if item.now.link_group or item.method == "sqlite":
            raise Obstacle(f"it cannot be written ({error.strerror})") from error
        return False
    return True


def _require_unchanged(item: UndoItem, target: UndoTarget) -> None:
    if essence(target.look(item.path)) != essence(item.now):
        raise Obstacle(CHANGED_SINCE)


def _replace(items: list[UndoItem], target: UndoTarget, sources: RecoverySources) -> dict[str, str]:
    """Returns why each failed. One path that cannot be written does not hold up the rest."""
    with suppress(UserError, OSError):
        target.write(delta_of(items), sources)
        return {}
    ordered = sorted(items, key=lambda item: depth_first(item.path))
    removed = [item for item in reversed(ordered) if item.wanted is None]
    failures = {}
    for item in (*removed, *(item for item in ordered if item.wanted)):
        try:
            target.write(delta_of([item]), sources)
        except (UserError, OSError) as error:
            reason = getattr(error.__cause__ or error, "strerror", None) or error
            failures[item.path] = f"it cannot be written ({reason})"
    return failures


def _difference(item: UndoItem, target: UndoTarget, sources: RecoverySources) -> str | None:
    found, wanted = target.look(item.path), item.wanted
    if found and found.type == "dir" and (wanted is None or wanted.type != "dir"):
        return "it holds something that is not to be removed"
    if found is None or wanted is None:
        return None if found is wanted else "it is still there" if found else "it cannot be made"
    if not _has_content(item, found, wanted, target, sources):
        return "its content is not what was written"
    if wanted.type == "symlink":
        return None
    dropped = set(item.now.xattrs if item.now else ()) - set(wanted.xattrs)
    same = {
        "owner": (found.uid, found.gid) == (wanted.uid, wanted.gid),
        "mode": found.mode == wanted.mode,
        "attributes": set(wanted.xattrs) <= set(found.xattrs) and dropped.isdisjoint(found.xattrs),
    }
    return next((f"its {what} could not be set" for what in same if not same[what]), None)


def _has_content(
    item: UndoItem, found: Entry, wanted: Entry, target: UndoTarget, sources: RecoverySources
) -> bool:
    if item.method == "sqlite":
        goal = read_version("", {"": wanted}.get, sources)
        return read_version(item.path, target.look, sources).meaning == goal.meaning
    if (found.type, found.hash) == (wanted.type, wanted.hash):
        return True
    data, written = sources.read(found), sources.read(wanted)
    has_grown = bool(data and written and data.startswith(written))
    return item.method == "in place" and has_grown
