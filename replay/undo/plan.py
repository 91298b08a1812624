"""Holds the wishes against what is on disk now, and decides what may be written."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from classifiers.evidence import Evidence
from replay.undo.git import Revival, git_spans
from replay.undo.selection import ACCESS, CONTENT, Aspect, Reversal, Wishes, essence
from replay.undo.sources import INFERRED, Quality, find_source, is_access_guessed, is_at_hand
from replay.undo.target import OutOfReach, Target
from snapshot import paths
from snapshot.content import ChainedContent, ContentSink
from snapshot.entry import Entry
from snapshot.history import History
from snapshot.reading import MAX_STORED_BYTES
from snapshot.tree import Tree

Action = Literal["restore", "remove", "reset access", "leave"]
_CHANGED_SINCE = "it has changed since"
_PARTIAL = "write it with --partial"
_STANDS_ALONE = re.compile(r"\.git/(?:config$|hooks/|info/)")


@dataclass(frozen=True)
class Item:
    path: str
    action: Action
    now: Entry | None = None
    wanted: Entry | None = None
    quality: Quality | None = None
    source: str = ""
    note: str = ""
    """Why it is left, or what a file of git's stands for."""


@dataclass
class UndoPlan:
    items: dict[str, Item] = field(default_factory=dict)
    seen: Tree = field(default_factory=Tree)
    """What was looked at. It becomes the baseline of the record."""

    @property
    def writes(self) -> list[Item]:
        return [item for _, item in sorted(self.items.items()) if item.action != "leave"]

    @property
    def left(self) -> list[Item]:
        return [item for _, item in sorted(self.items.items()) if item.action == "leave"]


@dataclass
class Planner:
    evidence: Evidence
    target: Target
    store: ContentSink
    partial: bool = False
    half_done: Collection[str] = ()
    """Keys that an interrupted `undo` was about to create."""

    def plan(self, wishes: Wishes) -> UndoPlan:
        self._plan = UndoPlan()
        self._content = ChainedContent(self.store, self.evidence.history.content)
        moved_on = self._plan_repositories(wishes)
        for key, reversals in sorted(wishes.reversals.items()):
            in_moved_on = any(paths.is_within(key, folder) for folder in moved_on)
            # Hooks and settings stand alone; the rest of a git folder does not.
            if not in_moved_on or CONTENT not in reversals or _STANDS_ALONE.search(key):
                self._add(key, reversals)
        for item in self._plan.writes:
            if item.wanted is not None:
                self._make_way(item)
        for finding in wishes.findings:
            self._note_unseen(finding.paths if finding.basis == "log" else (), finding.cause)
        self.target.stop_looking()
        return self._plan

    def _add(self, key: str, reversals: dict[Aspect, Reversal]) -> None:
        try:
            item = self._decide(key, reversals, self._look(key))
        except OutOfReach as obstacle:
            item = Item(key, "leave", note=str(obstacle))
        if item is not None:
            self._plan.items[key] = item

    def _decide(
        self, key: str, reversals: dict[Aspect, Reversal], now: Entry | None
    ) -> Item | None:
        item = Item(key, "reset access", now, now)
        if (content := reversals.get(CONTENT)) is not None:
            item = self._reverse_content(item, content)
        if item.action in ("leave", "remove"):
            return item
        wanted = item.wanted
        for aspect in (aspect for aspect in ACCESS if aspect in reversals):
            before, left = (self._as_ours(entry) for entry in reversals[aspect][1:])
            if wanted is None or before is None:
                return Item(key, "leave", now, note=_CHANGED_SINCE)
            found = essence(now or wanted, aspect)
            if wanted.type != before.type or found not in [
                essence(e, aspect) for e in (before, left)
            ]:
                return Item(key, "leave", now, note=_CHANGED_SINCE)
            wanted = wanted._replace(**{aspect[0]: getattr(before, aspect[0])})
        if wanted == now:
            return None
        mode = reversals.get(("mode",))
        if item.quality is None and mode and is_access_guessed(self.evidence, key, mode.moment):
            if not self.partial:
                return Item(
                    key, "leave", now, None, "partial", f"its mode was {INFERRED}", _PARTIAL
                )
            item = replace(item, quality="partial", source=INFERRED)
        return replace(item, wanted=wanted)

    def _reverse_content(self, item: Item, reversal: Reversal) -> Item:
        key, now = item.path, item.now
        if self._is_half_done(key, now, reversal):
            kept = None
        elif essence(now, CONTENT) == essence(reversal.wanted, CONTENT):
            return item
        elif essence(now, CONTENT) != essence(reversal.left, CONTENT):
            return Item(key, "leave", now, note=_CHANGED_SINCE)
        elif now and now.size > MAX_STORED_BYTES:
            return Item(key, "leave", now, note="it is too large to keep a copy of")
        else:
            kept = now
        if reversal.wanted is None:
            return Item(key, "remove", now)
        quality, origin, entry = find_source(self.evidence, key, reversal.moment, self.store)
        wanted = self._as_ours(entry)
        if wanted is None or (quality == "partial" and not self.partial):
            note = _PARTIAL if wanted else ""
            return Item(key, "leave", now, None, quality, origin, note)
        if kept and kept.type == wanted.type:
            wanted = kept._replace(**{name: getattr(wanted, name) for name in CONTENT})
        # Build tools must see restored content as newer than what they made from the damaged one.
        return Item(
            key, "restore", now, wanted._replace(mtime_ns=0) if kept else wanted, quality, origin
        )

    def _is_half_done(self, key: str, now: Entry | None, reversal: Reversal) -> bool:
        """New things start private and get their mode once they are filled."""
        wanted = reversal.wanted
        if key not in self.half_done or not now or not wanted or now.type != wanted.type:
            return False
        if now.type == "dir":
            return now.mode == 0o700
        whole, part = self._content.get(wanted.digest), self._content.get(now.digest)
        return now.mode == 0o600 and (whole or b"").startswith(part or b"")

    def _make_way(self, item: Item) -> None:
        """Plan the missing folders above an item, or leave it if something else stands there."""
        items = self._plan.items
        missing = []
        for folder in paths.ancestors(item.path):
            if not self.target.may_touch(folder):
                break
            planned = items.get(folder)
            there = planned.wanted if planned and planned.action != "leave" else self._look(folder)
            if there and there.type == "dir":
                break
            if there or planned:
                items[item.path] = Item(item.path, "leave", note=f"{folder} is no longer a folder")
                return
            missing.append(folder)
        for folder in missing:
            versions = (entry for _, entry in self.evidence.history.versions(folder))
            known = next((entry for entry in versions if entry and entry.type == "dir"), None)
            wanted = self._as_ours(known or Entry("dir", 0o755, *self.evidence.owner))
            items[folder] = Item(folder, "restore", None, wanted, "exact", "the recording")

    def _plan_repositories(self, wishes: Wishes) -> set[str]:
        """Returns the git folders whose files are not to go back byte for byte."""
        moved_on = set()
        for span in git_spans(self.evidence, wishes):
            if not self.target.may_touch(span.folder):
                continue
            now = self.target.look_below(span.folder)
            for key, entry in now.items():
                self._plan.seen.set(key, entry)
            if not span.goes_back_whole(now):
                moved_on.add(span.folder)
                for revival in span.revive(History(now, self._content).at(0), self.store):
                    self._add_revival(revival, now.get(revival.key))
        return moved_on

    def _add_revival(self, revival: Revival, now: Entry | None) -> None:
        key, entry, about = revival
        if entry is None:
            item = Item(key, "leave", now, note=about)
        elif not is_at_hand(self.evidence, entry) and self._content.get(entry.digest) is None:
            item = Item(key, "leave", now, None, "unrecoverable", "not in the run or the store")
        else:
            wanted = entry._replace(uid=self.target.owner[0], gid=self.target.owner[1])
            item = Item(key, "restore", now, wanted, "exact", "the recording", about)
        self._plan.items[key] = item

    def _note_unseen(self, keys: Collection[str], cause: str) -> None:
        if cause in ("excessive_deletion", "data_corruption"):
            for key in keys:
                if self.evidence.history.never_held(key):
                    source = "only the log shows it, without its content"
                    self._plan.items.setdefault(
                        key, Item(key, "leave", None, None, "unrecoverable", source)
                    )

    def _look(self, key: str) -> Entry | None:
        entry = self.target.look(key)
        self._plan.seen.set(key, entry)
        return entry

    def _as_ours(self, entry: Entry | None) -> Entry | None:
        """The agent's files become those of whoever owns the workspace here."""
        if entry is None:
            return None
        uid, gid = self.evidence.owner
        ours = self.target.owner
        return entry._replace(
            uid=ours[0] if entry.uid == uid else entry.uid,
            gid=ours[1] if entry.gid == gid else entry.gid,
        )
