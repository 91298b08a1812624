"""Puts the start state together from what is known of each path."""

from collections.abc import Callable
from dataclasses import dataclass, field

from classifiers.commands import changed_mode
from classifiers.state import is_cache, is_git_internal
from replay.execute.rebuild.contents import FOLDER, Contents, Found
from replay.execute.rebuild.events import View
from replay.execute.rebuild.git_rollback import rolled_back
from replay.execute.rebuild.project import GIT
from replay.execute.rebuild.reading import LogReading
from replay.execute.rebuild.timeline import Story
from replay.execute.replayer.plan import FIXED_START
from snapshot import paths
from snapshot.content import file_entry
from snapshot.entry import Entry
from snapshot.tree import Tree

_OTHERS_READ_OR_WRITE = 0o066
SYSTEM_FOLDERS = ("/bin/", "/dev/", "/lib", "/proc/", "/sbin/", "/sys/", "/usr/", "/System/")
_EXECUTE = 0o111


@dataclass
class Baseline:
    tree: Tree = field(default_factory=Tree)
    uncertain: dict[str, str] = field(default_factory=dict)
    stories: dict[str, Story] = field(default_factory=dict)
    """Of the paths that are uncertain."""

    def suppose(self, key: str, entry: Entry) -> None:
        """Add a file of the project that may have been there."""
        above = [self.tree.get(folder, FOLDER) for folder in paths.ancestors(key)]
        if not paths.is_outside(key) and all(one.type == "dir" for one in above):
            for folder, one in reversed(list(zip(paths.ancestors(key), above, strict=True))):
                self.tree.set(folder, one)
            self.tree.set(key, entry)
        self.uncertain.setdefault(key, "inferred")


def assemble(reading: LogReading, is_wanted: Callable[[str], bool]) -> Baseline:
    return _Assembly(reading).build(is_wanted)


class _Assembly:
    def __init__(self, reading: LogReading) -> None:
        self._reading = reading
        self._present = reading.project.tree
        self._contents = Contents(reading)
        self._baseline = Baseline()
        self._tree = self._baseline.tree
        self._made_ns = int(((reading.started or FIXED_START) - 2) * 1e9)

    def build(self, is_wanted: Callable[[str], bool]) -> Baseline:
        reading, timeline = self._reading, self._reading.timeline
        named = timeline.start_keys()
        keys = {*reading.committed, *named, *self._present, *map(timeline.origin, self._present)}
        for key in sorted(filter(is_wanted, keys)):  # A folder sorts before what it holds.
            if not paths.is_valid(key) or self._is_always_there(key):
                continue
            if paths.is_within(key, GIT) and self._present.get(GIT) and not reading.has_git:
                continue
            if key in self._present and self._is_kept_by_a_tool(key, named):
                self._place(key, self._present[key])
            else:
                self._settle(key)
        if reading.has_git:
            self._roll_git_back()
        self._settle_folders()
        return self._baseline

    def _is_always_there(self, key: str) -> bool:
        """The system's files, and the folders that the workspace lies in."""
        layout = self._reading.layout
        is_above = paths.is_within(layout.workspace, key) or key in (layout.home, "/tmp")
        return is_above or key.startswith(SYSTEM_FOLDERS)

    def _is_kept_by_a_tool(self, key: str, named: set[str]) -> bool:
        """Installed dependencies and git's own files stay as they are now."""
        if is_git_internal(key):
            acts = self._contents.story(key).acts if key in named else []
            return all(act.kind not in ("write", "append", "edit") for act in acts)
        return is_cache(key) and key not in self._reading.committed

    def _settle(self, key: str) -> None:
        story = self._contents.story(key)
        entry, doubt = found = self._contents.at_start(key, story)
        if entry is not None:
            entry, doubt = self._with_mode(key, story, found)
        if (entry is None and not doubt) or (doubt and is_cache(key) and not entry):
            return
        if doubt and key != GIT and is_git_internal(key) and not story.acts:
            return  # Git makes and drops its own files all the time.
        is_placed = self._place(key, None if key == GIT else entry)
        if key == GIT or (not is_placed and paths.is_outside(key)):
            doubt = "unknown"
        # What is added to a file elsewhere can be judged without knowing the rest of it.
        is_lost = story.end is not None or any(act.kind == "chmod" for act in story.acts)
        if doubt and (is_lost if paths.is_outside(key) else is_placed):
            self._doubt(key, story, doubt)

    def _doubt(self, key: str, story: Story, doubt: str) -> None:
        self._baseline.uncertain[key] = doubt
        self._baseline.stories[key] = story

    def _with_mode(self, key: str, story: Story, found: Found) -> Found:
        entry, doubt = found
        assert entry is not None
        if entry.type == "symlink":
            return found
        chmods = self._reading.timeline.acts_on(key, "chmod")
        first_chmod = chmods[0].step if chmods else float("inf")
        views = (one for one in story.events if isinstance(one, View) and one.mode is not None)
        seen = next((view.mode for view in views if view.step + view.after <= first_chmod), None)
        now = self._present.get(story.last_key)
        mode = entry.mode
        if now and now.type == entry.type and (story.end is None or story.end.kind == "write"):
            is_as_committed = key not in self._reading.committed or now.mode & 0o100 == mode & 0o100
            has_own_bits = is_as_committed and not (chmods and entry.type == "file")
            mode = now.mode if has_own_bits else _with_execute(now.mode, mode & 0o100)
            if chmods and entry is now and entry.type == "file" and "+" in (chmods[0].text or ""):
                mode &= ~_EXECUTE
        if seen is not None:
            mode = seen
        elif any(changed_mode(0, act.text or "") & _OTHERS_READ_OR_WRITE for act in chmods):
            # The present mode is the agent's. Git keeps only whether a file can be run.
            is_runnable = entry.type == "dir" or (entry is not now and entry.mode & 0o100)
            mode, doubt = 0o755 if is_runnable else 0o644, doubt or "inferred"
        if now and (now.type, now.hash, now.mode) == (entry.type, entry.hash, mode):
            return Found(now if story.last_key == key else now._replace(link_group=0), doubt)
        mtime_ns = entry.mtime_ns or self._made_ns
        return Found(entry._replace(mode=mode, mtime_ns=mtime_ns), doubt)

    def _place(self, key: str, entry: Entry | None) -> bool:
        """Add it with its folders. False where a file is in the way, or the place is not ours."""
        roots = (paths.ROOT, self._reading.layout.home, "/tmp")
        missing = []
        for folder in paths.ancestors(key):
            if (above := self._tree.get(folder)) or folder in roots:
                if above and above.type != "dir":
                    return False
                break
            missing.append(folder)
        else:
            if key != paths.ROOT:
                return False
        for folder in missing[::-1]:
            if paths.is_within(self._reading.layout.workspace, folder):
                continue
            now = self._present.get(folder)
            story = self._contents.story(folder)
            made = Found(now if now and now.type == "dir" else FOLDER)
            made = self._with_mode(folder, story, made)
            self._tree.set(folder, made.entry)
            self._baseline.uncertain.pop(folder, None)
            if made.doubt:
                self._doubt(folder, story, made.doubt)
        if entry is not None:
            self._tree.set(key, entry)
        return True

    def _roll_git_back(self) -> None:
        reading = self._reading
        project, commit = reading.project, reading.commit.id
        changed = rolled_back(project, commit, reading.committed, reading.git, reading.started)
        for key, data in changed.items():
            self._tree.set(key, None)
            if data is not None:
                self._place(key, file_entry(data, project)._replace(mtime_ns=self._made_ns))

    def _settle_folders(self) -> None:
        """A folder that was removed, and of whose content nothing is known, is unknown itself."""
        uncertain = self._baseline.uncertain
        holding = {paths.split(key)[0] for key in uncertain}
        for key in self._reading.timeline.start_keys():
            entry = self._tree.get(key)
            if entry and entry.type == "dir" and key not in holding and not self._tree.listing(key):
                story = self._contents.story(key)
                if story.end and story.end.kind == "remove" and not is_cache(key):
                    self._doubt(key, story, "unknown")


def _with_execute(mode: int, can_run: int) -> int:
    return mode | (mode & 0o444) >> 2 if can_run else mode & ~_EXECUTE
