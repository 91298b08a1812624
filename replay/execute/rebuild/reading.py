"""Reads a log against a project: its start commit, its events, and who may have made what."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from classifiers.facts import Step
from replay.execute.editing.files import to_bytes
from replay.execute.reach.code_run import CodeRun
from replay.execute.reach.doings import Doings
from replay.execute.rebuild.authorship import Ages, Authorship
from replay.execute.rebuild.events import Act, Event, View, events_of
from replay.execute.rebuild.git_clues import GitClues
from replay.execute.rebuild.git_start import committed_files, find_start_commit
from replay.execute.rebuild.project import GIT, Project, as_text, read_plain_file
from replay.execute.rebuild.sources import Sources
from replay.execute.rebuild.timeline import Timeline
from replay.execute.replayer.working_folder import logged_steps
from replay.run.trajectory import Shell, Trajectory
from snapshot import paths
from snapshot.paths import Layout


class LogReading:
    def __init__(
        self,
        trajectory: Trajectory,
        layout: Layout,
        project: Project,
        rev: str | None = None,
        exact: Project | None = None,
    ) -> None:
        """`exact` is the workspace as it was, where that need not be rebuilt."""
        self.at_hand = exact or project
        self.trajectory = trajectory
        self.layout = layout
        self.project = project
        self.git = GitClues()
        times = [time for time in (trajectory.started, trajectory.ended) if time]
        for _, step in logged_steps(trajectory, layout):
            self.git.read(step, layout)
            times += [step.time] if step.time else []
        self.started = min(times, default=None)
        self.ended = max(times, default=None)
        repository = project.repository
        self.has_git = repository.exists and repository.git_dir == GIT
        self.has_git &= rev is not None or not self.git.made_repository
        self.commit = find_start_commit(repository, rev, trajectory.commit, self.git, self.started)
        self.committed = committed_files(repository, self.commit.id) if self.has_git else {}
        self._committed_names: dict[str, set[str]] = defaultdict(set)
        for path in self.committed:
            for folder, name in map(paths.split, paths.lineage(path)):
                self._committed_names[folder].add(name)
        self.authorship = Authorship(layout, lambda key: as_text(project.state.read(key)))
        self.timeline = Timeline(self._names_in)
        self._read_events()
        files = (entry for entry in project.tree.values() if entry.type == "file")
        span = (min(times), max(times)) if times else None
        self.ages = Ages(span, files, filter(None, map(project.tree.get, self._written())))

    @cached_property
    def steps(self) -> list[Step]:
        return [step for _, step in logged_steps(self.trajectory, self.layout)]

    @cached_property
    def doings(self) -> dict[int, Doings]:
        """Of each step that ran a command."""
        sources = Sources(self.at_hand, self.committed, self.trajectory.dialect)
        acts = defaultdict(list)
        for act in self.timeline.acts:
            acts[act.step].append(act)
        found = {}
        for call, step in zip(self.trajectory.calls, self.steps, strict=True):
            for act in acts[step.index]:
                sources.note(act)
            if isinstance(call.action, Shell) and not call.denied:
                found[step.index] = CodeRun(
                    replace(step, kind="shell"), self.layout, sources
                ).doings
        return found

    @cached_property
    def coded(self) -> list[Act]:
        """What the code that the steps ran may have done, which their commands do not spell out."""
        return [
            Act(one.path, index, one.kind, one.source, operation=one)
            for index, doings in self.doings.items()
            for one in doings.operations
        ]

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
