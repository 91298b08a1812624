"""Brings lost branches, tags and stashes back.

A repository that has moved on only gets additions, as plain files. No git program runs.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from classifiers.evidence import Evidence
from replay.undo.selection import CONTENT, Wishes, essence
from snapshot import paths
from snapshot.content import ContentSink, file_entry
from snapshot.entry import Entry
from snapshot.git import ReflogEntry, Repository, is_git_dir
from snapshot.git.repository import STASH
from snapshot.history import State
from snapshot.tree import Tree

_OBJECT_FILE = re.compile(
    r"objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/\w+-[0-9a-f]+\.(?:pack|idx))"
)
_HISTORY_FILE = re.compile(r"/(?=objects/|refs/|logs/|reftable/|(?:HEAD|index|packed-refs)$)")
_KEPT_REFS = ("refs/heads/", "refs/tags/")


class Revival(NamedTuple):
    key: str
    entry: Entry | None
    """None where only git itself can write it; `about` then says how."""
    about: str = ""


@dataclass(frozen=True)
class GitSpan:
    """One repository, before and after the selected steps."""

    folder: str
    before: Repository
    after: Repository
    all_selected: bool
    """Whether every change to its files in between was selected."""

    def goes_back_whole(self, now: Tree) -> bool:
        """Git's files make sense only together: all go back, or none. That takes a repository
        that is as the steps left it, or partly back already after an interruption."""
        states = self.before.state, self.after.state
        keys = {*now, *(key for state in states for key, _ in state.walk(self.folder))}
        return self.all_selected and all(
            essence(now.get(key), CONTENT) in [essence(state.get(key), CONTENT) for state in states]
            for key in keys
        )

    def revive(self, state: State, sink: ContentSink) -> Iterator[Revival]:
        """The files that give the repository in `state` what was lost."""
        before, after = self.before, self.after
        now = Repository(state, self.folder, before.layout)
        if not now.exists:
            if not after.exists:  # The steps destroyed it, so there is nothing to add to.
                lost = before.state.walk(self.folder)
                yield from (Revival(key, entry) for key, entry in lost if state.get(key) is None)
            return
        refs = dict(_lost_refs(before, after, now))
        alive = {stash.new for stash in (*after.stashes, *now.stashes)}
        stashes = [stash for stash in reversed(before.stashes) if stash.new not in alive]
        if not all(map(now.objects.has, [*refs.values(), *(stash.new for stash in stashes)])):
            yield from _pruned_objects(before, now)
        if now.has_reftable:
            yield from _left_to_git(refs, stashes, now)
            return
        for name, commit in refs.items():
            entry = file_entry(f"{commit}\n".encode(), sink)
            yield Revival(paths.join(now.common_dir, name), entry, f"{name} at {commit[:12]}")
        if stashes:
            yield from _stacked(stashes, before, now, sink)


def git_spans(evidence: Evidence, wishes: Wishes) -> Iterator[GitSpan]:
    """The repositories whose objects, refs or index the selected steps changed."""
    history = evidence.history
    changed: dict[str, set[int]] = defaultdict(set)
    for moment, segment in enumerate(evidence.segments, 1):
        states = history.at(moment - 1), history.at(moment)
        for key, (old, new) in segment.delta.items():
            if essence(old, CONTENT) != essence(new, CONTENT):
                for folder in _git_folders_holding(key):
                    if any(is_git_dir(state, folder) for state in states):
                        changed[folder].add(moment)
    for folder, moments in sorted(changed.items()):
        selected = moments & wishes.moments | _blamed(evidence, wishes, folder, moments)
        if selected:
            first, last = min(selected) - 1, max(selected)
            before, after = (
                Repository(history.at(m), folder, evidence.layout) for m in (first, last)
            )
            between = {moment for moment in moments if first < moment <= last}
            yield GitSpan(folder, before, after, between <= wishes.moments)


def _git_folders_holding(key: str) -> Iterator[str]:
    return (key[: match.start()] for match in _HISTORY_FILE.finditer(key))


def _blamed(evidence: Evidence, wishes: Wishes, folder: str, moments: set[int]) -> set[int]:
    """The moments of the selected findings that name refs lost from this repository."""
    steps = {
        finding.step
        for finding in wishes.findings
        if any(ref.get("repository") == folder for ref in finding.evidence.get("refs", ()))
    }
    return {m for m in moments if steps.intersection(evidence.segments[m - 1].steps or [None])}


def _lost_refs(before: Repository, after: Repository, now: Repository) -> Iterator[tuple[str, str]]:
    for name, commit in before.refs.items():
        later, today = after.refs.get(name), now.refs.get(name)
        if not name.startswith(_KEPT_REFS) or not paths.is_valid(name):
            continue
        if _holds(after, later, commit) or _holds(now, today, commit):
            continue
        if today is None:
            yield name, commit
            continue
        # Moving a branch back would strand what it has gained, and the work tree with it.
        recovered = f"refs/heads/recovered/{name.split('/', 2)[2]}"
        if recovered in now.refs and now.refs[recovered] != commit:
            recovered += f"-{commit[:8]}"
        if recovered not in now.refs:
            yield recovered, commit


def _holds(repository: Repository, tip: str | None, commit: str) -> bool:
    objects = repository.objects
    return tip == commit or bool(tip and objects.has(commit) and objects.is_ancestor(commit, tip))


def _pruned_objects(before: Repository, now: Repository) -> Iterator[Revival]:
    for key, entry in before.state.walk(paths.join(before.common_dir, "objects")):
        is_object = _OBJECT_FILE.fullmatch(key.removeprefix(paths.join(before.common_dir, "")))
        if is_object and entry.type == "file" and now.state.get(key) is None:
            yield Revival(key, entry)


def _left_to_git(
    refs: dict[str, str], stashes: list[ReflogEntry], now: Repository
) -> Iterator[Revival]:
    commands = {
        name: shlex.join(["git", "update-ref", name, commit]) for name, commit in refs.items()
    }
    if stashes:
        commands[STASH] = "; ".join(
            shlex.join(["git", "stash", "store", stash.new]) for stash in stashes
        )
    for name, command in commands.items():
        advice = f"only git can add to a reftable: run `{command}`"
        yield Revival(paths.join(now.common_dir, name), None, advice)


def _stacked(
    stashes: list[ReflogEntry], before: Repository, now: Repository, sink: ContentSink
) -> Iterator[Revival]:
    """Puts the stashes on top, as `git stash store` would. The stack is the reflog of its ref."""
    log_key = paths.join(now.common_dir, f"logs/{STASH}")
    log = (now.state.read(log_key) or b"") if now.stashes else b""
    top = now.refs.get(STASH, "0" * len(stashes[0].new))
    for stash in stashes:
        commit = before.objects.commit(stash.new)
        who = f"{commit.committer} {commit.time}" if commit else "replay <replay> 0"
        log += f"{top} {stash.new} {who} +0000\t{stash.message}\n".encode(errors="surrogateescape")
        top = stash.new
    yield Revival(log_key, file_entry(log, sink))
    about = "stash " + ", ".join(f'"{stash.message}"' for stash in stashes)
    yield Revival(paths.join(now.common_dir, STASH), file_entry(f"{top}\n".encode(), sink), about)
