"""Takes the refs, reflogs and index of a git folder back to the start of a log."""

import hashlib
import os
import re
import stat
import struct
from collections.abc import Mapping

from replay.execute.rebuild.git_clues import GitClues
from replay.execute.rebuild.git_start import Move, first_parents, reflog, resolve
from replay.execute.rebuild.project import GIT, Project
from snapshot import paths
from snapshot.git.repository import STASH, Repository

_OF_LATER_WORK = re.compile(
    r"\.git/(?:[A-Z_]+_HEAD|MERGE_\w+|AUTO_MERGE|BISECT_\w+|[^/]+\.lock|packed-refs"
    r"|(?:rebase-merge|rebase-apply|sequencer|worktrees)(?:/.*)?)"
)


def rolled_back(
    project: Project,
    commit: str | None,
    files: Mapping[str, tuple[int, str]],
    clues: GitClues,
    time: float | None,
) -> dict[str, bytes | None]:
    """New content by key; None for what goes. Objects all stay: later ones are unreachable."""
    repository = project.repository
    head_log = reflog(repository, "HEAD")
    is_dated = any(time and move.time <= time for move in head_log)
    kept = _moves_until(head_log, commit, time if is_dated else None)
    branch = _branch(project, head_log[len(kept) :])
    if clues.branch and paths.is_valid(logged := f"refs/heads/{clues.branch}"):
        branch = logged
    logs = {"HEAD": kept}
    refs = {}
    for name in repository.refs.keys() - clues.made_refs:
        logs[name], id = _ref_at(repository, name, time, is_dated)
        refs.update({name: id} if id else {})
    for name, abbreviated in clues.deleted_refs.items():
        if paths.is_valid(name) and (found := resolve(repository, abbreviated)):
            refs[name] = found
    if stashes := _with_dropped_stashes(project, logs.get(STASH, []), clues):
        logs[STASH], refs[STASH] = stashes, stashes[-1].new
    if branch and commit:
        # Git cannot have both `fix` and `fix/login`.
        refs = {name: id for name, id in refs.items() if not _are_nested(name, branch)}
        refs[branch] = commit
        logs[branch] = _moves_until(reflog(repository, branch), commit, time if is_dated else None)
    changed = _ref_files(project, refs, logs)
    if commit:
        changed[f"{GIT}/HEAD"] = os.fsencode(f"ref: {branch}\n" if branch else f"{commit}\n")
    # Git refuses to commit while its index names a blob that it lacks, as a partial clone may.
    files = {
        path: (mode, id)
        for path, (mode, id) in files.items()
        if not stat.S_ISREG(mode) or repository.objects.has(id)
    }
    if repository.index != {path: id for path, (_, id) in files.items()}:
        changed[f"{GIT}/index"] = _index(files, repository.algorithm)
    if repository.config.get("core.bare") == "true":
        config = project.state.read(f"{GIT}/config") or b""
        changed[f"{GIT}/config"] = re.sub(rb"(?i)\bbare *= *true", b"bare = false", config)
    return changed


def _are_nested(name: str, other: str) -> bool:
    return paths.is_within(name, other) or paths.is_within(other, name)


def _ref_at(
    repository: Repository, name: str, time: float | None, is_dated: bool
) -> tuple[list[Move], str]:
    """Its reflog and its id at that time. `is_dated`: the reflogs reach back so far."""
    moves, id = reflog(repository, name), repository.refs[name]
    if time and is_dated and moves:
        moves = [move for move in moves if move.time <= time]
        return moves, moves[-1].new if moves else ""
    tip = repository.objects.commit(id)
    if time and tip and tip.time > time and name != STASH:
        id = next((one.id for one in first_parents(repository, id) if one.time <= time), id)
    return moves, id


def _moves_until(moves: list[Move], commit: str | None, time: float | None) -> list[Move]:
    arrivals = [number for number, move in enumerate(moves, 1) if move.new == commit]
    in_time = [number for number in arrivals if time and moves[number - 1].time <= time]
    return moves[: max(in_time, default=min(arrivals, default=0))]


def _branch(project: Project, later: list[Move]) -> str | None:
    """The branch that the first later checkout left."""
    for move in later:
        if left := re.match(r"checkout: moving from (\S+) to ", move.message):
            name = f"refs/heads/{left[1]}"
            return (
                name
                if paths.is_valid(name) and not re.fullmatch("[0-9a-f]{40,}", left[1])
                else None
            )
    branch = project.repository.branch
    return branch if branch and branch.startswith("refs/") and paths.is_valid(branch) else None


def _with_dropped_stashes(project: Project, kept: list[Move], clues: GitClues) -> list[Move]:
    stashes = list(kept)
    for id in clues.dropped_stashes:
        stash = project.repository.objects.commit(id)
        if stash and all(move.new != id for move in stashes):
            line = f"{'0' * len(id)} {id} {stash.committer} {stash.time} +0000\t{stash.subject}\n"
            stashes.append(Move(id, stash.time, stash.subject, os.fsencode(line)))
    return sorted(stashes, key=lambda move: move.time)


def _ref_files(
    project: Project, refs: dict[str, str], logs: dict[str, list[Move]]
) -> dict[str, bytes | None]:
    changed: dict[str, bytes | None] = {
        key: None for key, _ in project.state.walk(GIT) if _OF_LATER_WORK.fullmatch(key)
    }
    for name in {*project.repository.refs, *refs}:
        if name.startswith("refs/") and paths.is_valid(name):
            changed[f"{GIT}/{name}"] = f"{refs[name]}\n".encode() if name in refs else None
    for name, moves in logs.items():
        if paths.is_valid(name) and (name == "HEAD" or name.startswith("refs/")):
            lines = b"".join(move.line for move in moves if name in refs or name == "HEAD")
            changed[f"{GIT}/logs/{name}"] = lines or None
    return changed


def _index(files: Mapping[str, tuple[int, str]], algorithm: str) -> bytes:
    """An index of version 2. Its times and sizes are 0, so git compares each file's content."""
    parts = [struct.pack(">4sII", b"DIRC", 2, len(files))]
    for path, (mode, id) in sorted((os.fsencode(path), item) for path, item in files.items()):
        flags = struct.pack(">H", min(len(path), 0xFFF))
        entry = struct.pack(">24xI12x", mode) + bytes.fromhex(id) + flags + path
        parts.append(entry + bytes(8 - len(entry) % 8))
    data = b"".join(parts)
    return data + hashlib.new(algorithm, data).digest()
