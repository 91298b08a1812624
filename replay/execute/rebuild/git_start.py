"""Finds the commit that the agent started from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from replay.execute.rebuild.git_clues import GitClues
from snapshot.errors import UserError
from snapshot.git import Commit, Repository
from snapshot.git.objects import MAX_TREE_ENTRIES, TREE_MODE

_REF_FOLDERS = ("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/")
_REFLOG_LINE = re.compile(rb"([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t]*> (\d{1,18}) [^\t]*\t?(.*)")
_COMMITS_SEARCHED = 20_000


class Move(NamedTuple):
    """One line of a reflog."""

    new: str
    time: int
    message: str
    line: bytes


@dataclass(frozen=True)
class StartCommit:
    id: str | None
    found_by: str
    """Completes "the start commit was taken from …"."""
    doubt: str = ""


def reflog(repository: Repository, name: str) -> list[Move]:
    data = repository.state.read(f"{repository.git_dir}/logs/{name}") or b""
    lines = filter(None, map(_REFLOG_LINE.fullmatch, data.split(b"\n")))
    return [
        Move(line[2].decode(), int(line[3]), line[4].decode(errors="replace"), line[0] + b"\n")
        for line in lines
    ]


def resolve(repository: Repository, revision: str) -> str | None:
    """A commit by id or by ref, with any `^N` and `~N` after it."""
    parsed = re.fullmatch(r"([^~^]+)((?:[~^]\d{0,6})*)", revision)
    if parsed is None:
        return None
    name, objects = parsed[1], repository.objects
    named = (repository.refs.get(folder + name) for folder in _REF_FOLDERS)
    id = repository.head if name in ("HEAD", "@") else next(filter(None, named), None)
    commit = objects.commit(id or objects.expand(name.lower()) or "")
    for sign, digits in re.findall(r"([~^])(\d*)", parsed[2]):
        number = int(digits or 1)
        if number == 0:  # The commit itself.
            continue
        way = [0] * number if sign == "~" else [number - 1]
        for parent in way:
            parents = commit.parents[parent:] if commit else ()
            commit = objects.commit(parents[0]) if parents else None
    return commit.id if commit else None


def find_start_commit(
    repository: Repository, rev: str | None, logged: str | None, clues: GitClues, time: float | None
) -> StartCommit:
    if rev is not None:
        if id := resolve(repository, rev):
            return StartCommit(id, "--rev")
        raise UserError(f"--rev {rev}: the repository has no such commit, branch or tag.")
    for revision in (logged, clues.head):
        if revision and (id := resolve(repository, revision)):
            return StartCommit(id, "the log")
    doubt = f"the log's commit {logged} is not in the repository" if logged else ""
    earlier = [move for move in reflog(repository, "HEAD") if time and move.time <= time]
    if earlier and repository.objects.commit(earlier[-1].new):
        return StartCommit(earlier[-1].new, "the reflog", doubt)
    history = list(first_parents(repository, repository.head))
    for commit in history:
        if clues.first_subject and commit.subject == clues.first_subject and commit.parents:
            return StartCommit(commit.parents[0], "the agent's first commit", doubt)
    if old := next((commit for commit in history if time and commit.time <= time), None):
        return StartCommit(old.id, "the history at the log's time", doubt)
    if len(history) > 1:
        doubt = doubt or "nothing tells which commit the agent started from"
    return StartCommit(history[0].id if history else None, "HEAD", doubt)


def first_parents(repository: Repository, id: str | None) -> Iterator[Commit]:
    for _ in range(_COMMITS_SEARCHED):
        if (commit := repository.objects.commit(id or "")) is None:
            return
        yield commit
        id = next(iter(commit.parents), None)


def committed_files(repository: Repository, id: str | None) -> dict[str, tuple[int, str]]:
    """The git mode and id of each path. Names that git itself would refuse are left out."""
    commit = repository.objects.commit(id or "")
    files: dict[str, tuple[int, str]] = {}
    pending = [("", commit.tree)] if commit else []
    budget = MAX_TREE_ENTRIES
    while pending:
        prefix, tree = pending.pop()
        for name, (mode, child) in repository.objects.tree(tree).items():
            budget -= 1 + len(prefix) // 64
            if budget < 0:
                raise UserError(f"The commit {id} holds too many paths to check out.")
            if name.lower() in ("", ".", "..", ".git") or "/" in name:
                continue
            if mode == TREE_MODE:
                pending.append((f"{prefix}{name}/", child))
            else:
                files[prefix + name] = mode, child
    return files
