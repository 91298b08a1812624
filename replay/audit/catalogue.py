"""The recorded runs and the agents' logs on this machine, and which of them a name means."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from replay.audit.history.index import Index, consult
from replay.audit.history.places import is_of, project_of
from replay.audit.history.records import StoredRun, file_stamp
from replay.common.progress import Advance
from replay.common.wording import count, first_few, one_line
from snapshot.errors import UserError

LAST = Path("last")
_LAST = re.compile(r"last(?:~(\d{0,9}))?")
_LIKE_AN_ID = re.compile(r"[0-9a-f]{4}[0-9a-f-]*")
_WHOLE_ID = re.compile(r"[0-9a-f]{8}")
_SHORTEST_PREFIX = 4
_RUN_LEAD_SECONDS = 5


class ListedLog(NamedTuple):
    path: str
    source: str
    workspace: str | None
    time: float
    task: str
    name: str | None
    """Picks the conversation in a file that holds several."""
    of_this_project: bool
    run: StoredRun | None = None
    """None for a log."""


def catalogue(index: Index, project: Path, *, logs: bool, advance: Advance) -> list[ListedLog]:
    """This project's first, then the newest first."""
    items = [*_runs(index, project, advance), *(_logs(index, project) if logs else ())]
    return sorted(items, key=_rank)


def resolve_input(path: Path, name: str | None = None) -> tuple[Path, str | None]:
    """As `resolve_run`, but `last` may be a log."""
    if path != LAST or path.exists():
        return resolve_run(path), name
    newest = next(_eventful(_here(logs=True)), None)
    if newest is None:
        raise UserError("`last` found no recorded run and no agent's log here. Name a file.")
    return _announced(newest, "last"), name or newest.name


def resolve_run(path: Path) -> Path:
    """The file of the run that the user means. A file that is really called so wins."""
    if found := find_run(path):
        return found
    if _LIKE_AN_ID.fullmatch(str(path)) and not path.exists():
        raise UserError(f"There is no file {path}, and no run with that id. See `replay list`.")
    return path


def resolve_beside(run: Path, word: str) -> str:
    """What follows a run may be another, or a path in it. A mistyped id must not pass for that."""
    if _WHOLE_ID.fullmatch(word) and not find_run(Path(word)):
        from replay.run.file import load

        if load(run).history().never_held(word):
            resolve_run(Path(word))
    return str(find_run(Path(word)) or word)


def find_run(path: Path) -> Path | None:
    """The run with that id or session id, or with one that begins so, or `last~N`."""
    name = str(path)
    if os.path.lexists(path) or "/" in name or path.suffix:
        return None
    if last := _LAST.fullmatch(name):
        return _counting_back(name, 0 if last[1] is None else int(last[1] or 1))
    runs = sorted(consult(Index.runs), key=lambda run: run.modified)
    matches = [run for run in runs if name in (run.id, run.session)]
    if not matches and len(name) >= _SHORTEST_PREFIX:
        matches = [run for run in runs if run.id.startswith(name) or run.session.startswith(name)]
    if len({run.session for run in matches}) == 1:  # A conversation, and replays of its log.
        matches = [run for run in matches if run.live] or matches
    if len(ids := sorted({run.id for run in matches})) > 1:
        raise UserError(f"{name} could be any of {first_few(ids, 8)}. Give one of those.")
    return Path(matches[-1].path) if matches else None


def _counting_back(name: str, number: int) -> Path:
    runs = list(_eventful(_here(logs=False)))
    if not runs:
        raise UserError(f"`{name}` found no run. Make one with `replay run last -o run.msgpack`.")
    if number >= len(runs):
        raise UserError(f"`{name}` goes too far back: `replay list` has {count(len(runs), 'run')}.")
    return _announced(runs[number], name)


def _here(*, logs: bool) -> list[ListedLog]:
    project = project_of(Path.cwd())
    return consult(lambda index: catalogue(index, project, logs=logs, advance=lambda *_: None))


def _eventful(ranked: Iterable[ListedLog]) -> Iterator[ListedLog]:
    """Passes over conversations in which nothing happened, unless the project has no others."""
    items = list(ranked)
    recorded = {one.run.session: one.time for one in items if one.run and one.run.live}
    for is_ours in (True, False):
        group, is_empty = [item for item in items if item.of_this_project == is_ours], True
        for item in group:
            if _has_news(item, recorded):
                is_empty = False
                yield item
        yield from group if is_empty else ()


def _has_news(item: ListedLog, recorded: Mapping[str, float]) -> bool:
    """A client writes to its log long after the last call, as when the user leaves. So the
    recording of a conversation stands for its log, unless the hooks fell silent before the end."""
    if item.run:
        return not item.run.is_uneventful
    from replay.agents.importers.formats import read_trajectories

    with suppress(UserError):
        logged = (
            one for one in read_trajectories(Path(item.path)) if item.name in (None, one.name)
        )
        for one in logged:
            if until := one.session_id and recorded.get(one.session_id):
                return any((call.time or 0) > until + _RUN_LEAD_SECONDS for call in one.calls)
            if one.calls or one.gaps:
                return True
        return False
    return True


def _rank(item: ListedLog) -> tuple[bool, float, str]:
    # A client finishes its log just after its hooks finish the run, which is the better record.
    lead = _RUN_LEAD_SECONDS if item.run and item.run.live else 0
    return not item.of_this_project, -item.time - lead, item.path


def _announced(item: ListedLog, name: str) -> Path:
    elsewhere = "" if item.of_this_project else ", which is not of this project"
    print(one_line(f"`{name}` is {item.path}{elsewhere}"), file=sys.stderr)
    return Path(item.path)


def _runs(index: Index, project: Path, advance: Advance) -> Iterator[ListedLog]:
    belongs, near = is_of(project), (str(project), os.getcwd())
    for run in index.runs(advance):
        is_near = bool(run.id) and os.path.dirname(run.path) in near
        ours = belongs(run.workspace, run.folder_id) or is_near
        yield ListedLog(
            run.path, run.source, run.workspace, run.modified, run.task, None, ours, run
        )


def _logs(index: Index, project: Path) -> Iterator[ListedLog]:
    from replay.agents.discovery import log_files, logs_in

    formats, belongs = {str(path): each for each, path in log_files()}, is_of(project)

    def read(path: str) -> object:
        from replay.report.bare_text import mask_possible_secrets as mask

        found = logs_in(formats[path], Path(path), project)
        return [(path, x.source, x.workspace, x.time, mask(x.task), x.name or None) for x in found]

    # Some formats tell a log's project only when they are asked about that one.
    stamps = {
        path: ascii((file_stamp(path), each.openings and (file_stamp(f"{path}-wal"), project)))
        for path, each in formats.items()
    }
    for logs in index.logs(stamps, read):
        for path, source, workspace, time, task, name in logs:
            yield ListedLog(path, source, workspace, time, task, name, belongs(workspace, None))
