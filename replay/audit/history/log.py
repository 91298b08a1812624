"""The steps of all runs that changed a path."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from click import style

from replay.audit.history.index import Index
from replay.audit.history.places import key_in
from replay.audit.history.records import PathChange, StoredRun
from replay.common.progress import Advance
from replay.common.times import iso_time, local_time
from replay.common.wording import one_line
from snapshot import paths

_OTHERS = {"agent": "between steps", "user": "by the user", "another agent": "by another agent"}


class PathLog(NamedTuple):
    changes: list[tuple[StoredRun, PathChange]]
    """Newest first."""
    unreadable: list[str]
    """Why some runs could not be searched."""


def path_log(index: Index, place: str, since: float, advance: Advance) -> PathLog:
    """`place` is absolute: a file, a folder or a glob."""

    @cache
    def key_for(workspace: str, identity: str | None) -> str:
        return (
            paths.ROOT if paths.is_within(workspace, place) else key_in(workspace, identity, place)
        )

    runs = [run for run in index.runs(advance) if run.time >= since]
    keys = {run.path: key_for(run.workspace or "/", run.folder_id) for run in runs}
    runs = [r for r in runs if not r.id or r.changed_outside or not paths.is_outside(keys[r.path])]
    standings = index.standings(runs, advance)
    readable = {run.id: run for run in runs if not isinstance(standings[run.path], str)}
    found = [
        (run, change)
        for run in readable.values()
        for change in index.changes(run, keys[run.path])
        if change.time >= since
    ]
    found.sort(key=lambda both: (both[1].time, both[0].modified, both[1].moment), reverse=True)
    return PathLog(found, [why for why in standings.values() if isinstance(why, str)])


def change_json(run: StoredRun, change: PathChange) -> dict[str, Any]:
    return {
        "run": run.id,
        "step": change.step,
        "time": iso_time(change.time or run.time),
        "command": change.command,
        "change": change.change,
        "path": change.path,
        **({"from": change.moved_from} if change.moved_from else {}),
        "by": change.by,
        "source": run.source,
    }


def log_text(changes: list[tuple[StoredRun, PathChange]]) -> Iterator[str]:
    last = None
    for run, change in changes:
        if last is None or run.id != last[0]:
            title = (
                f"{style(run.id, fg='yellow')}  {one_line(run.source)}  {one_line(run.task, 70)}"
            )
            yield f"\n{title}" if last else title
        if last != (last := (run.id, change.step, change.time)):
            who = f"step {change.step}" if change.step else _OTHERS[change.by]
            when = style(local_time(change.time or run.time), dim=True)
            yield f"  {when}  {who}  {one_line(change.command or '', 100)}".rstrip()
        source = f"{change.moved_from} -> " if change.moved_from else ""
        yield f"      {change.change:<9}{one_line(source + change.path)}"
