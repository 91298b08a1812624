"""What one path held at the start, and how sure that is."""

import os
import stat
from functools import partial
from typing import Literal, NamedTuple

import xxhash

from replay.execute.editing.files import to_bytes
from replay.execute.editing.line_ends import to_lf
from replay.execute.rebuild.events import Act, View
from replay.execute.rebuild.leftovers import Leftovers
from replay.execute.rebuild.project import as_text
from replay.execute.rebuild.reading import LogReading
from replay.execute.rebuild.timeline import CHANGES, Story
from replay.execute.rebuild.versions import agrees, fits, undone
from snapshot import paths
from snapshot.content import file_entry
from snapshot.entry import Entry

Doubt = Literal["", "inferred", "unknown"]
FOLDER = Entry("dir", 0o755, 0, 0)

_LFS_POINTER = "version https://git-lfs."
_IN_EVERY_HOME = ("Desktop", "Documents", "Downloads", "Library", "Pictures", ".config", ".ssh")


class Found(NamedTuple):
    entry: Entry | None = None
    doubt: Doubt = ""
    """With "unknown" and no entry: it existed, and that is all that is known."""


class Contents:
    def __init__(self, reading: LogReading) -> None:
        self._reading = reading
        self._project = reading.project
        self._dialect = reading.trajectory.dialect
        self._leftovers = Leftovers(reading)

    def story(self, key: str) -> Story:
        is_ignored = partial(self._project.repository.is_ignored, key)
        return self._reading.timeline.story(key, key in self._reading.committed, is_ignored)

    def at_start(self, key: str, story: Story) -> Found:
        reading = self._reading
        if reading.is_committed_folder(key) or key == paths.ROOT:
            now = self._project.tree.get(key)
            return Found(now if now and now.type == "dir" else FOLDER)
        first = next(iter(story.opening), None)
        if first and not first.exists:
            is_left_to_replay = first.step >= reading.authorship.first_program
            if not (key in reading.committed and is_left_to_replay):
                return Found()
        if key in reading.committed:
            return self._tracked(key, story)
        return self._untracked(key, story)

    def _tracked(self, key: str, story: Story) -> Found:
        mode, id = self._reading.committed[key]
        authorship = self._reading.authorship
        survivor = self._survivor(key, story)
        if survivor and self._reading.ages.of(survivor) == "older" and not _changes(story):
            return Found(survivor)
        blob = self._project.repository.objects.blob(id)
        if blob is None or not stat.S_ISREG(mode):
            return _special(mode, blob, survivor)
        text = self._as_checked_out(key, as_text(blob) or "")
        dirty = next((view for view in story.opening if view.status == "modified"), None)
        if dirty and authorship.may_have_changed(key, dirty.step):
            dirty = None
        if not dirty and fits(story.events, text, self._dialect):
            return self._file(text, executable=bool(mode & 0o100))
        shown = next((view for view in story.opening if view.whole), None)
        if shown and (shown.step >= authorship.first_program or self._was_clean(shown, dirty)):
            # It may have changed after the start. The replay finds out, and catches up.
            return self._file(text, executable=bool(mode & 0o100))
        earlier, doubt = self._from_log(story, survivor, text)
        if earlier is None or (dirty and earlier == text):
            earlier, doubt = text, "unknown" if dirty else ""
        elif not shown and not dirty and authorship.may_have_changed(key, story.events[-1].step):
            earlier, doubt = text, ""
        return self._file(earlier, doubt, bool(mode & 0o100))

    def _was_clean(self, shown: View, dirty: View | None) -> bool:
        status = self._reading.git.first_status
        return status is not None and status < (dirty or shown).step

    def _as_checked_out(self, key: str, blob: str) -> str:
        """Filters and line-end settings make the work tree differ from the commit."""
        now = as_text(self._project.state.read(key))
        is_same = now is not None and (to_lf(now) == blob or blob.startswith(_LFS_POINTER))
        return now if now is not None and is_same and not self.story(key).acts else blob

    def _untracked(self, key: str, story: Story) -> Found:
        reading = self._reading
        survivor = self._survivor(key, story)
        if survivor and survivor.type != "dir" and reading.ages.of(survivor) == "older":
            return Found(survivor)
        step = self._proven_at(key, story)
        if step is None or reading.authorship.is_implied(key, step):
            return self._unproven(key, story, survivor) if survivor else Found()
        if reading.may_have_made(key, step):
            is_open = survivor and not _changes(story) and reading.ages.of(survivor) == "unknown"
            is_made = reading.authorship.was_target(key, step, reading.is_old_folder)
            return Found(survivor, "inferred") if is_open and not is_made else Found()
        if survivor and survivor.type != "file":
            return Found(survivor)
        if any(view.is_folder for view in story.opening):
            return Found(FOLDER)
        text, doubt = self._from_log(story, survivor, None)
        if text is None:
            text, doubt = self._from_git(key, story), "inferred"
        if text is None:
            return Found(survivor, "inferred") if survivor else Found(None, "unknown")
        return self._file(text, doubt)

    def _proven_at(self, key: str, story: Story) -> int | None:
        """The first step that shows it to exist, unless the agent had made it by then."""
        for event in (*story.events, story.end):
            if isinstance(event, View):
                return event.step if event.exists else None
            if event is None or event.kind in ("touch", "append", "mkdir", "write"):
                return None
            operation = event.operation
            is_sure = operation is None or (operation.certain and not operation.forced)
            is_end = event is story.end and event.kind != "remove"
            if operation and operation.command.program == "rm":
                # Agents remove by name, unseen, what their own test runs left behind.
                is_sure &= event.step < self._reading.authorship.first_program
            if is_sure and not is_end and key in (event.key, event.source):
                return event.step
            folder, name = paths.split(key)
            if event is story.end and folder == self._reading.layout.home:
                return 0 if name in _IN_EVERY_HOME else None
        return None

    def _unproven(self, key: str, story: Story, survivor: Entry) -> Found:
        """It is there now, and the log does not show that it was there then."""
        reading = self._reading
        age = reading.ages.of(survivor)
        if survivor.type == "dir":
            is_bare = not self._project.tree.listing(story.last_key) and not story.events
            return Found(survivor if is_bare and age in ("older", "unknown") else None)
        if changes := _changes(story):
            now = as_text(self._project.get(survivor.digest)) or ""
            earlier = undone(changes, now, self._dialect)
            return self._file(earlier, "inferred") if earlier else Found()
        if age == "newer" or (not survivor.size and any(a.kind == "touch" for a in story.acts)):
            return Found()
        if self._leftovers.came_with_later_work(key):
            return Found()
        is_as_committed = self._leftovers.agent_committed(key, self._project.get(survivor.digest))
        if is_as_committed and reading.authorship.first_program > len(reading.trajectory.calls):
            return Found(survivor)
        last = len(reading.trajectory.calls)
        if age == "during" and reading.authorship.first_program <= last:
            return Found(None, "" if reading.may_have_made(key, last) else "unknown")
        # A program's input stays, for the replay to find. Only what a script writes is left out.
        is_made = reading.authorship.was_target(key, last, reading.is_old_folder)
        return Found() if is_made else Found(survivor, "inferred")

    def _survivor(self, key: str, story: Story) -> Entry | None:
        """The same file in the project as it is now."""
        entry = self._project.tree.get(story.last_key)
        if entry is None or story.end is None:
            return entry if story.last_key == key or not entry else entry._replace(link_group=0)
        operation = story.end.operation
        if story.end.kind == "remove" and operation and not operation.certain:
            return entry
        is_old = entry.type != "dir" and self._reading.ages.of(entry) == "older"
        has_arrived = story.end.kind == "copy" or self._reading.timeline.origin(key) != key
        return entry if is_old and not has_arrived else None

    def _from_log(
        self, story: Story, survivor: Entry | None, like: str | None
    ) -> tuple[str | None, Doubt]:
        """The first whole version that the log or the project has, less the edits before it."""
        now = as_text(self._project.get(survivor.digest)) if survivor else None
        changes: list[Act] = []
        for event in story.events:
            if isinstance(event, Act):
                changes += [event] if event.kind in CHANGES else []
            elif event.whole:
                known = (one for one in (now, like) if one is not None and agrees(event, one))
                text = next(known, event.shown.text_like(like or now) or "")
                return undone(changes, text, self._dialect), ""
        if survivor is None or now is None:
            return None, ""
        earlier = undone(changes, now, self._dialect)
        if earlier is None or not fits(story.events, earlier, self._dialect):
            return None, ""
        is_as_left = bool(changes) and self._reading.ages.of(survivor) == "during"
        return earlier, "" if is_as_left else "inferred"

    def _from_git(self, key: str, story: Story) -> str | None:
        text = None if paths.is_outside(key) else self._leftovers.first_committed(key)
        if text is not None and fits(story.events, text, self._dialect):
            return text
        return self._leftovers.matching(story.opening)

    def _file(self, text: str, doubt: Doubt = "", executable: bool = False) -> Found:
        data = to_bytes(text)
        return Found(file_entry(data, self._project, 0o755 if executable else 0o644), doubt)


def _changes(story: Story) -> list[Act]:
    return [act for act in story.acts if act.kind in CHANGES]


def _special(mode: int, blob: bytes | None, survivor: Entry | None) -> Found:
    """A link, a submodule, or a file whose blob a partial clone lacks."""
    if stat.S_ISLNK(mode) and blob and b"\0" not in blob:
        hash = xxhash.xxh3_128_digest(blob)
        return Found(Entry("symlink", 0o777, 0, 0, len(blob), hash, target=os.fsdecode(blob)))
    if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
        return Found(survivor, "inferred" if survivor else "unknown")
    return Found(survivor or FOLDER)
