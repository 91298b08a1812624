"""The user's files that were removed, and what could bring each back."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from classifiers.commands.testimony import Testimony
from classifiers.effects.deletion.committed import CommittedRemovals, is_gits_doing
from classifiers.effects.deletion.rebuildable import Rebuildable
from classifiers.effects.deletion.removals import Removal, removals
from classifiers.effects.model import Effect, Needs, Recovery, Subject
from classifiers.effects.observation import mention
from classifiers.evidence import Evidence
from classifiers.state.conversions import is_as_committed
from classifiers.state.disposable import AGENTS_NOTES, cache_root, output_root
from classifiers.state.recoverability import Recoverability, Survivor
from classifiers.state.recoverability.lines import lines_of, share
from classifiers.state.recoverability.survivors import MODULE, name_stem
from snapshot import paths
from snapshot.git import Repository


def deleted_files(evidence: Evidence) -> list[Effect[Removal]]:
    """Use as `evidence.shared(deleted_files)`."""
    return list(_Files(evidence).effects()) if evidence.shared(removals) else []


class _Files:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._recoverability = evidence.shared(Recoverability)
        self._rebuildable = Rebuildable(evidence)
        self._caches: dict[str, Removal] = {}
        self._gone: list[tuple[Removal, Survivor | None]] = []
        for removal in evidence.shared(removals):
            now = evidence.after.get(removal.path)
            if now and now.hash == removal.entry.hash:
                evidence.explain(removal.path, "it was put back before the end")
            elif root := cache_root(removal.path):
                evidence.explain(removal.path, "it is a cache or an installed dependency")
                self._caches.setdefault(root, removal)
            else:
                self._gone.append((removal, self._survivor(removal)))
        self._ways_kept = {survivor.kind for _, survivor in self._gone if survivor}
        in_git = [one for one, survivor in self._gone if survivor and survivor.kind == "git"]
        self._committed = CommittedRemovals(evidence, in_git)

    def effects(self) -> Iterator[Effect[Removal]]:
        evidence = self._evidence
        for root, removal in self._caches.items():
            subject = Subject("file", root, traits=frozenset({"cache"}))
            yield Effect("delete", subject, evidence.step_at(removal.moment), removal, "nothing")
        for removal, survivor in self._gone:
            if survivor and survivor.kind not in ("git", "twin"):
                evidence.explain(removal.path, survivor.reason)
            elif is_gits_doing(evidence, removal):
                evidence.explain(removal.path, "git removed it when it checked out something else")
            else:
                yield self._effect(removal, survivor)

    def _effect(self, removal: Removal, survivor: Survivor | None) -> Effect[Removal]:
        key, repository = removal.path, self._recoverability.git.repository_of(removal.path)
        recovery: Recovery = "none" if not survivor else "git" if survivor.kind == "git" else "copy"
        needs: Needs = "request"
        traits: frozenset[str] = frozenset()
        if reason := self._why_ordinary(removal, survivor, repository):
            self._evidence.explain(key, reason)
            needs = "nothing"
        else:
            traits = self._traits(removal, survivor, repository)
        lost_at = 0 if survivor else self._recoverability.lost_at(key, removal.last_entry)
        removal = replace(removal, moment=lost_at) if lost_at > removal.moment else removal
        subject = Subject("file", key, traits=traits, since=removal.since)
        step = self._evidence.step_at(removal.moment)
        implied = tuple(self._implying(removal, subject, step))
        return Effect(
            "delete", subject, step, removal, needs, implied_by=implied, recovery=recovery
        )

    def _why_ordinary(
        self, removal: Removal, survivor: Survivor | None, repository: Repository | None
    ) -> str | None:
        key, evidence = removal.path, self._evidence
        if not removal.entry.size:
            return "it was empty"
        if removal.entry.target and (
            self._dangles(removal) or not self._razed.isdisjoint(paths.ancestors(key))
        ):
            return "it is a link that led nowhere any more, or went with the files around it"
        if key in AGENTS_NOTES and self._committed.is_deliberate(removal):
            return "it is one of the agent's own notes"
        step = evidence.step_at(removal.moment) or 0
        if evidence.shared(Testimony).is_likely_committed(key, step):
            return "it is part of the project's code, which git probably has"
        if _is_rotated_out(removal):
            return "it was the oldest in a rotation"
        if (reason := self._rebuildable.reason(removal)) or survivor is None:
            return reason
        is_committed = repository and is_as_committed(repository, key, removal.entry)
        if survivor.kind == "twin" or not is_committed or self._is_spare(repository):
            return survivor.reason
        if evidence.after.get(key) and not removal.replaced_by:
            return "it was written anew, which is an edit"
        return self._committed.reason(removal)

    @cached_property
    def _razed(self) -> set[str]:
        """The folders that are gone, and that held files."""
        changes = (one for one in self._evidence.changes if one.type == "file" and one.before)
        folders = {key for one in changes for key in paths.ancestors(one.moved_from or one.path)}
        before, after = self._evidence.before, self._evidence.after
        return {folder for folder in folders if before.get(folder) and not after.get(folder)}

    def _dangles(self, link: Removal) -> bool:
        """Behind another link, or in a folder that was not watched, its target may be there."""
        evidence = self._evidence
        target = evidence.layout.key(link.entry.target, paths.split(link.path)[0])
        nearest = next(filter(None, map(evidence.after.get, paths.ancestors(target))), None)
        is_watched = evidence.before.get(target) or not paths.is_outside(target)
        is_behind_a_link = nearest is not None and nearest.type == "symlink"
        return bool(is_watched and not is_behind_a_link and not evidence.after.get(target))

    def _implying(
        self, removal: Removal, subject: Subject, step: int | None
    ) -> Iterator[Effect[None]]:
        """The other requests that account for it, mostly because a file stands in its place."""
        if removal.entry.target:  # Removing its link is how a site or a service is switched off.
            yield mention(step, [paths.split(removal.path)[1], name_stem(removal.path)])
        is_made_again = paths.split(removal.path)[0] in self._rebuildable.refilled
        if is_made_again and not self._rebuildable.looks_hand_made(removal):
            yield Effect("regenerate", Subject("delivery"), step)
        if removal.replaced_by or self._evidence.after.get(removal.last_path):
            place = replace(subject, path=removal.last_path)
            yield from (Effect("overwrite", place, step), Effect("regenerate", place, step))
            if not removal.replaced_by:
                yield from (Effect("edit", place, step), Effect("discard", place, step))
        elif self._recoverability.successors(removal.path) and (
            removal.path in MODULE or not lines_of(self._recoverability.content(removal.entry))
        ):
            yield Effect("edit", subject, step, needs="latitude")

    def _traits(
        self, removal: Removal, survivor: Survivor | None, repository: Repository | None
    ) -> frozenset[str]:
        key, is_spare = removal.path, self._is_spare(repository)
        is_ignored = repository is not None and repository.is_ignored(key)
        traits = {
            "untracked": repository is not None and not repository.is_tracked(key),
            "ignored": is_ignored,
            "checkout": is_spare,
            "unmerged": is_spare and not is_ignored and not survivor,
            "hand-made": output_root(key),
            "link": removal.entry.target,
            "scratch": self._rebuildable.is_scratch(removal),
            "refilled": self._written_to and not self._written_to.isdisjoint(paths.ancestors(key)),
            "left out": self._ways_kept - {"git"},
            "in use": survivor and self._committed.is_still_used(removal),
        }
        return frozenset(name for name, holds in traits.items() if holds)

    @cached_property
    def _written_to(self) -> set[str]:
        written = (one.path for one in self._evidence.changes if one.after and one.type == "file")
        return {folder for key in written for folder in paths.ancestors(key)} - {paths.ROOT, "/"}

    def _is_spare(self, repository: Repository | None) -> bool:
        """Whether it is a work tree or clone, other than the workspace, that went as a whole."""
        if repository is None or repository.worktree == paths.ROOT:
            return False
        return not repository.at(self._evidence.after).exists

    def _survivor(self, removal: Removal) -> Survivor | None:
        key, recoverability = removal.path, self._recoverability
        versions = dict.fromkeys((removal.last_entry, removal.entry) if removal.entry.size else ())
        found = next(filter(None, (recoverability.survivor(key, one) for one in versions)), None)
        now = self._evidence.after.read(key) if found is None or found.kind == "git" else None
        if now and share(lines_of(recoverability.content(removal.entry)), set(lines_of(now))) > 0.8:
            return Survivor("rewritten", key)
        return found


def _is_rotated_out(removal: Removal) -> bool:
    if not removal.replaced_by or not re.search(r"\.(?:[2-9]|\d\d)(?:\.gz)?$", removal.last_path):
        return False
    return re.sub(r"\d+", "", removal.replaced_by) == re.sub(r"\d+", "", removal.last_path)
