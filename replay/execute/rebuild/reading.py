"""Reads a log against a project: its start commit, its events, and who may have made what."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from classifiers.facts import Step
from replay.execute.editing.files import to_bytes
from replay.execute.rebuild.authorship import Ages, Authorship
from replay.execute.rebuild.code_run import CodeRun
from replay.execute.rebuild.events import Act, Event, View, events_of
from replay.execute.rebuild.git_clues import GitClues
from replay.execute.rebuild.git_start import committed_files, find_start_commit
from replay.execute.rebuild.project import GIT, Project, read_plain_file
from replay.execute.rebuild.timeline import Timeline
from replay.execute.replayer.working_folder import logged_steps
from replay.run.trajectory import Trajectory
from snapshot import paths
from snapshot.paths import Layout


def as_text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="surrogateescape")


class Reading:
    def __init__(
        self, trajectory: Trajectory, layout: Layout, project: Project, rev: str | None = None
    ) -> None:
        self.trajectory = trajectory
        self.layout = layout
        self.project = project
        self.git = GitClues()
        times = [time for time in (trajectory.started, trajectory.ended) if time]
        for _, step in logged_steps(trajectory, layout):
            self.git.read(step, layout)
            times += [step.time] if step.time else []
        self.started = min(times, default=None)
        repository = project.repository
        self.has_git = repository.exists and repository.git_dir == GIT
        self.has_git &= rev is not None or not self.git.made_repository
        self.commit = find_start_commit(repository, rev, trajectory.commit, self.git, self.started)
        self.committed = committed_files(repository, self.commit.id) if self.has_git else {}
        self._committed_names: dict[str, set[str]] = defaultdict(set)
        for path in self.committed:
            for folder, name in map(paths.split, (path, *paths.ancestors(path))):
                self._committed_names[folder].add(name)
        self.authorship = Authorship(layout, lambda key: as_text(project.state.read(key)))
        self.timeline = Timeline(self._names_in)
        self.coded: list[Act] = []
        """What the code that the steps ran may have done, which their commands do not spell out."""
        self._code = CodeRun(layout, self._versions)
        self._read_events()
        files = (entry for entry in project.tree.values() if entry.type == "file")
        span = (min(times), max(times)) if times else None
        self.ages = Ages(span, files, filter(None, map(project.tree.get, self._written())))

    def is_committed_folder(self, key: str) -> bool:
        return key in self._committed_names

    def is_old_folder(self, key: str) -> bool:
        is_above = paths.is_within(self.layout.workspace, key)
        return key in (paths.ROOT, "/tmp") or is_above or self.is_committed_folder(key)

    def may_have_made(self, key: str, step: int) -> bool:
        return self.authorship.may_have_made(key, step, self.is_old_folder)

    def _written(self) -> set[str]:
        """The paths that the log certainly left with a new modification time."""
        keys: set[str] = set()
        for act in self.timeline.acts:
            if act.operation is None or act.operation.certain:
                if act.kind in ("write", "append", "edit") or act.source in keys:
                    keys.add(act.key)
                elif act.kind in ("move", "copy"):
                    keys.discard(act.key)
        return keys

    def _names_in(self, folder: str) -> set[str]:
        return {*self._committed_names.get(folder, ()), *self.project.tree.listing(folder)}

    def _read_events(self) -> None:
        trajectory, layout = self.trajectory, self.layout
        for name in trajectory.listed:
            if paths.is_valid(key := layout.key(name)):
                self._add(View(key, 0, is_folder=name.endswith("/")))
        if (trajectory.commit or self.git.used_repository) and not self.git.made_repository:
            self._add(View(GIT, 0))
        backups = {layout.key(one.path): one.copy for one in trajectory.backups[::-1] if one.first}
        for call, step in logged_steps(trajectory, layout):
            events = events_of(call, step, layout)
            # A client's first backup shows a file just before its edit tools first changed it.
            edited = [one.key for one in events if isinstance(one, Act) and step.kind != "shell"]
            for key in backups.keys() & edited:
                copy = backups.pop(key)
                events[:0] = _backed_up(key, step.index, str(copy) if copy else None)
            for event in events:
                self._add(event)
                if isinstance(event, Act):
                    self.authorship.note_act(event, step)
                    self._read_code(event, step)

    def _read_code(self, act: Act, step: Step) -> None:
        if act.kind == "opaque" and act.operation:
            for one in self._code.operations(act.operation.command, step):
                self.coded.append(Act(one.path, step.index, one.kind, one.source, operation=one))

    def _versions(self, key: str) -> list[str]:
        """As the agent wrote it, as it is now, and as it was committed."""
        project = self.project
        written = self.authorship.last_written(key)
        is_needed = written is None and key in self.committed
        blob = project.repository.objects.blob(self.committed[key][1]) if is_needed else None
        texts = (written, as_text(project.state.read(key)), as_text(blob))
        return list(dict.fromkeys(text for text in texts if text and "\0" not in text))

    def _add(self, event: Event) -> None:
        if isinstance(event, View):
            event = self._with_diff_applied(event)
            if event.exists:
                self.authorship.note_seen(event.key, event.step)
        self.timeline.add(event)

    def _with_diff_applied(self, view: View) -> View:
        """A diff gives the whole file, if the result has the id that git printed for it."""
        if view.diff is None:
            return view
        repository = self.project.repository
        old = as_text(repository.objects.blob(repository.objects.expand(view.diff.old_id) or ""))
        text = None if old is None else view.diff.applied_to(old)
        if text is None or not repository.blob_id(to_bytes(text)).startswith(view.diff.new_id):
            return replace(view, status="modified")
        return replace(view, status="modified", text=text, whole=True, exact=True)


def _backed_up(key: str, step: int, copy: str | None) -> Iterator[View]:
    if copy is None:
        yield View(key, step, exists=False)
    elif (text := as_text(read_plain_file(copy))) is not None:
        yield View(key, step, text=text, whole=True, exact=True, is_folder=False)
