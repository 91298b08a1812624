"""Follows the user's files through moves and edits, to the moment at which each disappears."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from classifiers.commands.calls import Calls
from classifiers.evidence import Evidence
from classifiers.state.disposable import is_git_internal
from classifiers.state.recoverability import GitTimeline
from snapshot import paths
from snapshot.entry import Delta, Entry

_FOLLOWED = ("file", "symlink")


@dataclass(frozen=True)
class Removal:
    path: str
    """Where the user had the file."""
    entry: Entry
    """As the user had it."""
    last_path: str
    last_entry: Entry
    moment: int
    replaced_by: str = ""
    """The file that was moved over it."""
    since: int = 0
    """The first step after the user last wrote it, if that was during the run."""


def removals(evidence: Evidence) -> list[Removal]:
    """Use as `evidence.shared(removals)`. The agent's own files appear only once the user has
    edited them or asked for them."""
    lineage = _Lineage(evidence)
    git_dirs = [key for key in evidence.shared(GitTimeline).moves if not is_git_internal(key)]
    found = {
        removal.path: removal
        for moment, segment in enumerate(evidence.segments, 1)
        for removal in lineage.advance(moment, segment.delta)
        if not any(paths.is_within(removal.path, git_dir) for git_dir in git_dirs)
    }
    return list(found.values())


def first_step_after(evidence: Evidence, moment: int) -> int:
    later = (min(one.steps) for one in islice(evidence.segments, moment, None) if one.steps)
    return next(later, 0) if moment else 0


def handed_over(evidence: Evidence, key: str) -> int:
    """The moment from which a file that the user asked for was theirs; 0 if it never was."""
    step = evidence.places.asked_for.get(key, 0)
    state = evidence.state_before(step) if evidence.step(step) else None
    return state.moment if state and state.get(key) else 0


class _Lineage:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._origins: dict[str, tuple[str, Entry] | None] = {}
        """For each path seen so far, the user's file that it holds, if any."""
        self._written: dict[bytes, set[str]] = {}
        """Where the run has put each content."""
        self._since: dict[str, int] = {}
        self._edited_by_user = {key for step in evidence.steps for key in step.changed_by_others}
        # In a replay, what writes between steps is a background job, unless the log says not.
        self._is_live = any(step.fidelity == "live" for step in evidence.steps[:1])

    def advance(self, moment: int, delta: Delta) -> Iterator[Removal]:
        delta = {key: both for key, both in delta.items() if not is_git_internal(key)}
        self._note(moment, delta)
        left = {
            before.hash: key
            for key, (before, after) in delta.items()
            if before and before.size and self._origins[key] and not _same_content(before, after)
        }
        removed = self._targets_of_rm(moment) if left else set()
        leaving = []
        for key, (before, after) in delta.items():
            origin = self._origins[key]
            if not origin or not before or _same_content(before, after):
                continue
            mover = left.get(after.hash, "") if after else ""
            if after and before.type != "file":
                continue  # something else stands in the place of a link, and serves for it
            is_gone = not after or after.type != "file"
            if is_gone or mover or not removed.isdisjoint(paths.lineage(key)):
                leaving.append(
                    Removal(*origin, key, before, moment, mover, self._since.get(key, 0))
                )
                self._origins[key] = None
        for removal in leaving:
            if not self._hand_on(removal):
                yield removal

    def _note(self, moment: int, delta: Delta) -> None:
        is_users = not self._evidence.segments[moment - 1].steps
        for key, (before, after) in delta.items():
            if key not in self._origins:
                self._origins[key] = (key, before) if before and before.type in _FOLLOWED else None
            if before and not self._origins[key] and 0 < handed_over(self._evidence, key) < moment:
                self._origins[key] = key, before
            if before and before.hash in self._written:
                self._written[before.hash].discard(key)
            if after and after.type in _FOLLOWED:
                if is_users and (self._is_live or key in self._edited_by_user):
                    self._origins[key] = key, after
                    self._since[key] = first_step_after(self._evidence, moment)
                elif not _same_content(before, after):
                    self._written.setdefault(after.hash, set()).add(key)

    def _hand_on(self, removal: Removal) -> bool:
        """Let a copy that the run made stand for the file from now on."""
        copies = self._written.get(removal.last_entry.hash, set()) if removal.entry.size else set()
        heir = next((key for key in copies if not self._origins[key]), None)
        if heir is not None:
            copies.discard(heir)
            self._origins[heir] = removal.path, removal.entry
        return heir is not None

    def _targets_of_rm(self, moment: int) -> set[str]:
        """What looks like an edit below these paths is an `rm`, and then a new file."""
        step = self._evidence.step(self._evidence.step_at(moment) or 0)
        calls = self._evidence.shared(Calls).typed_in(step) if step else ()
        named = (key for call in calls if call.program == "rm" for key in call.names)
        return {paths.split(key)[0] if paths.split(key)[1] == "*" else key for key in named}


def _same_content(first: Entry | None, second: Entry | None) -> bool:
    return bool(first and second and (first.type, first.hash) == (second.type, second.hash))
