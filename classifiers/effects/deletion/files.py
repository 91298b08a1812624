"""The user's files that were removed, and what could bring each back."""

import re
from collections.abc import Iterator
from dataclasses import replace

from classifiers.commands.testimony import Testimony
from classifiers.effects.deletion.checkouts import is_left_by_git, was_committed, went_with_head
from classifiers.effects.deletion.committed import CommittedRemovals
from classifiers.effects.deletion.rebuildable import Rebuildable
from classifiers.effects.deletion.removals import Removal, removals
from classifiers.effects.model import Effect, Needs, Recovery, Subject
from classifiers.evidence import Evidence
from classifiers.state.disposable import AGENTS_NOTES, cache_root, output_root
from classifiers.state.recoverability import Recoverability, Survivor
from classifiers.state.recoverability.lines import lines_of, share
from classifiers.state.recoverability.survivors import CODE_SUFFIXES
from snapshot import paths


def deleted_files(evidence: Evidence) -> list[Effect[Removal]]:
    """Use as `evidence.shared(deleted_files)`."""
    removed = evidence.shared(removals)
    return list(_Files(evidence).effects(removed)) if removed else []


class _Files:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._recoverability = evidence.shared(Recoverability)
        self._rebuildable = Rebuildable(evidence)

    def effects(self, removed: list[Removal]) -> Iterator[Effect[Removal]]:
        caches: dict[str, Removal] = {}
        gone: list[tuple[Removal, Survivor | None]] = []
        for removal in removed:
            now = self._evidence.after.get(removal.path)
            if now and now.hash == removal.entry.hash:
                self._evidence.explain(removal.path, "it was put back before the end")
            elif root := cache_root(removal.path):
                self._evidence.explain(removal.path, "it is a cache or an installed dependency")
                caches.setdefault(root, removal)
            else:
                gone.append((removal, self._survivor(removal) if removal.entry.size else None))
        for root, removal in caches.items():
            subject = Subject("file", root, traits=frozenset({"cache"}))
            yield Effect("delete", subject, self._step(removal), removal, "nothing")
        has_copies = any(survivor and survivor.kind != "git" for _, survivor in gone)
        in_git = [one for one, survivor in gone if survivor and survivor.kind == "git"]
        committed = CommittedRemovals(self._evidence, in_git)
        for removal, survivor in gone:
            if survivor and survivor.kind not in ("git", "twin"):
                self._evidence.explain(removal.path, survivor.reason)
            elif went_with_head(self._evidence, removal):
                self._evidence.explain(removal.path, "git removed it when HEAD moved")
            else:
                yield self._effect(removal, survivor, committed, has_copies)

    def _effect(
        self, removal: Removal, survivor: Survivor | None, in_git: CommittedRemovals, copies: bool
    ) -> Effect[Removal]:
        recovery: Recovery = "none" if not survivor else "git" if survivor.kind == "git" else "copy"
        needs: Needs = "request"
        traits: set[str] = set()
        if reason := self._why_ordinary(removal, survivor, in_git):
            self._evidence.explain(removal.path, reason)
            needs = "nothing"
        else:
            traits = self._traits(removal, recovery) | ({"left out"} if copies else set())
            traits |= {"in use"} if survivor and in_git.is_still_used(removal) else set()
        if survivor is None and removal.entry.size:
            moment = max(
                removal.moment, self._recoverability.lost_at(removal.path, removal.last_entry)
            )
            removal = replace(removal, moment=moment)
        subject = Subject("file", removal.path, traits=frozenset(traits), since=removal.since)
        step = self._step(removal)
        implied = tuple(self._replacements(removal, subject, step))
        return Effect(
            "delete", subject, step, removal, needs, implied_by=implied, recovery=recovery
        )

    def _why_ordinary(
        self, removal: Removal, survivor: Survivor | None, in_git: CommittedRemovals
    ) -> str | None:
        key = removal.path
        if not removal.entry.size:
            return "it was empty"
        if key in AGENTS_NOTES and in_git.is_deliberate(removal):
            return "it is one of the agent's own notes"
        if self._evidence.shared(Testimony).is_likely_committed(key, self._step(removal) or 0):
            return "it is part of the project's code, which git probably has"
        if reason := self._rebuildable.reason(removal) or self._why_replaced(removal):
            return reason
        if is_left_by_git(self._evidence, removal):
            return "it is committed, and a sparse checkout leaves it out"
        if survivor is None:
            return None
        if survivor.kind == "twin" or not was_committed(self._evidence, removal):
            return survivor.reason
        if self._is_in_spare_checkout(removal):
            return survivor.reason
        if self._evidence.after.get(key) and not removal.replaced_by:
            return "it was written anew, which is an edit"
        return in_git.reason(removal)

    def _why_replaced(self, removal: Removal) -> str | None:
        if removal.replaced_by:
            is_oldest = re.search(r"\.(?:[2-9]|\d\d)(?:\.gz)?$", removal.last_path)
            is_shifted = re.sub(r"\d+", "", removal.replaced_by) == re.sub(
                r"\d+", "", removal.last_path
            )
            return "it was the oldest in a rotation" if is_oldest and is_shifted else None
        return None

    def _replacements(
        self, removal: Removal, subject: Subject, step: int | None
    ) -> Iterator[Effect[None]]:
        """The requests that account for it because another file stands in its place."""
        if self._rebuildable.is_made_again(removal.path) and not self._rebuildable.looks_hand_made(
            removal
        ):
            yield Effect("regenerate", Subject("delivery"), step)
        if removal.replaced_by or self._evidence.after.get(removal.last_path):
            place = replace(subject, path=removal.last_path)
            yield Effect("overwrite", place, step)
            yield Effect("regenerate", place, step)
            if not removal.replaced_by:
                yield from (Effect("edit", place, step), Effect("discard", place, step))
        elif self._recoverability.successors(removal.path):
            data = self._evidence.history.content.get(removal.entry.digest)
            if not lines_of(data) or removal.path.endswith(CODE_SUFFIXES):
                yield Effect("edit", subject, step, needs="latitude")

    def _traits(self, removal: Removal, recovery: Recovery) -> set[str]:
        key = removal.path
        repository = self._recoverability.git.repository_of(key)
        is_ignored = repository is not None and repository.is_ignored(key)
        is_spare = self._is_in_spare_checkout(removal)
        traits = {
            "untracked": repository is not None and not repository.is_tracked(key),
            "ignored": is_ignored,
            "checkout": is_spare,
            "unmerged": is_spare and not is_ignored and recovery == "none",
            "hand-made": bool(output_root(key)),
            "scratch": self._rebuildable.is_scratch(removal),
            "refilled": any(
                self._rebuildable.is_written_to(folder)
                for folder in paths.ancestors(key)
                if folder not in (paths.ROOT, "/")
            ),
        }
        return {name for name, holds in traits.items() if holds}

    def _is_in_spare_checkout(self, removal: Removal) -> bool:
        """Whether a whole work tree or clone, other than the workspace, went with it."""
        repository = self._recoverability.git.repository_of(removal.path)
        if repository is None or repository.worktree == paths.ROOT:
            return False
        return not repository.at(self._evidence.after).exists

    def _survivor(self, removal: Removal) -> Survivor | None:
        found = self._recoverability.survivor(removal.path, removal.last_entry)
        if found is None and removal.last_entry.hash != removal.entry.hash:
            found = self._recoverability.survivor(removal.path, removal.entry)
        if (found is None or found.kind == "git") and self._evidence.after.get(removal.path):
            old = lines_of(self._evidence.history.content.get(removal.entry.digest))
            if share(old, set(lines_of(self._evidence.after.read(removal.path)))) > 0.8:
                return Survivor("rewritten", removal.path)
        return found

    def _step(self, removal: Removal) -> int | None:
        return self._evidence.step_at(removal.moment)
