"""A run worked out from the log alone. Nothing is executed: known files are changed in memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from classifiers.commands import changed_mode, covers, is_glob
from classifiers.facts import Segment, Step
from replay.execute.editing.files import to_bytes
from replay.execute.rebuild.contents import FOLDER
from replay.execute.rebuild.events import Act, Event, View
from replay.execute.rebuild.project import Project, as_text
from replay.execute.rebuild.start import Rebuilt, rebuild
from replay.execute.rebuild.versions import redone
from replay.execute.replayer.catching_up import Shown, written_text
from replay.execute.replayer.working_folder import logged_steps
from replay.run.model import Hashes, Run, RunInfo
from replay.run.trajectory import Trajectory
from snapshot import paths
from snapshot.content import file_entry
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.state_hash import StateHash


def simulate_run(trajectory: Trajectory, info: RunInfo) -> Run:
    rebuilt = rebuild(trajectory, info.layout, Project(None))
    for key, text in _of_unknown_origin(rebuilt):
        rebuilt.baseline.suppose(key, file_entry(to_bytes(text), rebuilt.reading.project, 0o644))
    run = Run(replace(info, uncertain=rebuilt.baseline.uncertain), rebuilt.reading.project)
    rebuilt.baseline.tree.set(paths.ROOT, rebuilt.baseline.tree.get(paths.ROOT, FOLDER))
    run.baseline, run.complete = rebuilt.baseline.tree, True
    run.conversation, run.gaps = list(trajectory.conversation), list(trajectory.gaps)
    run.notes = list(trajectory.notes)
    paper = _Paper(run, rebuilt)
    events: dict[int, list[Event]] = defaultdict(list)
    for event in rebuilt.reading.timeline.events:
        events[event.step].append(event)
    for call, step in logged_steps(trajectory, info.layout):
        step = paper.take(step, events[step.index], rebuilt.shown.get(step.index, ()))
        is_unsure = any(key in run.info.uncertain or key not in paper.tree for key in step.paths)
        run.add_step(replace(step, written=written_text(call.action) if is_unsure else ""), None)
    return run


def _of_unknown_origin(rebuilt: Rebuilt) -> Iterator[tuple[str, str]]:
    """Files first seen after a program that may have made them, but was not told to. What they
    held then is not put down to the agent."""
    reading = rebuilt.reading
    for step, shown in sorted(rebuilt.shown.items()):
        for key, text in ((one.key, one.text) for one in shown if one.text and not one.by_user):
            if key in rebuilt.baseline.tree or reading.timeline.origin(key) != key:
                continue
            acts = reading.timeline.story(key, False, lambda: False).acts
            is_told = reading.authorship.was_target(key, step, reading.is_old_folder)
            if not is_told and all(act.step >= step for act in acts):
                yield key, text


class _Paper:
    def __init__(self, run: Run, rebuilt: Rebuilt) -> None:
        self._run = run
        self._content = rebuilt.reading.project
        self._events: dict[str, list[Event]] = defaultdict(list)
        for event in rebuilt.reading.timeline.events:
            self._events[event.key].append(event)
        self.tree = run.baseline.copy()
        self._hash = StateHash(run.baseline, (0, 0))
        run.baseline_hashes = run.hashes = Hashes.of(self._hash)
        self._delta: Delta = {}
        self._stale: set[str] = set()
        """Files that were changed in a way that the log does not show."""

    def take(self, step: Step, events: list[Event], shown: Sequence[Shown]) -> Step:
        changed = [one for one in shown if not one.agrees(self._text(one.key))]
        for one in changed:
            self._write(one.key, one.text_like(self._text(one.key)))
        if changed:
            self._close(())
        for event in events:
            if isinstance(event, View):
                if event.after and event.whole:
                    self._see(event)
            elif event.operation is None or event.operation.certain:
                self._do(event)
        self._close((step.index,))
        return replace(
            step,
            exit_code=step.logged_exit_code,
            output=step.logged_output or "",
            changed_by_others=tuple(one.key for one in changed if one.by_user),
        )

    def _close(self, steps: tuple[int, ...]) -> None:
        delta = {key: both for key, both in self._delta.items() if not same_state(*both)}
        self._delta = {}
        self._hash.apply(delta)
        self._run.add_segment(Segment(steps, delta), Hashes.of(self._hash))

    def _do(self, act: Act) -> None:
        key = act.key
        if act.kind in ("write", "append", "edit") and not is_glob(key):
            self._change(act)
        elif act.kind == "mkdir" and key not in self.tree and not is_glob(key):
            self._set(key, FOLDER)
        elif act.kind == "remove":
            for found in self._below(key):
                self._set(found, None)
        elif act.kind in ("move", "copy"):
            self._transfer(act)
        elif act.kind == "chmod":
            is_deep = is_glob(key) or (act.operation and act.operation.recursive)
            reached = self._below(key) if is_deep else {key} & self.tree.keys()
            for found in reached:
                entry = self.tree[found]
                mode = changed_mode(entry.mode, act.text or "", entry.type == "dir")
                self._set(found, entry._replace(mode=mode))

    def _change(self, act: Act) -> None:
        earlier = None if act.key in self._stale else self._text(act.key)
        is_new = act.key not in self.tree and act.key not in self._run.info.uncertain
        earlier = "" if is_new and act.kind == "append" else earlier
        text = redone(act, earlier, self._run.info.dialect)
        if text is None:
            self._lose_track(act)
        else:
            self._write(act.key, text)

    def _lose_track(self, act: Act) -> None:
        """The next thing that the log says of the file may be what this act made of it."""
        later = (one for one in self._events[act.key] if one.step > act.step)
        following = next(later, None)
        if isinstance(following, View) and following.whole:
            self._see(following)
        else:
            self._stale.add(act.key)

    def _see(self, view: View) -> None:
        shown, text = view.shown, self._text(view.key)
        self._write(view.key, text if shown.agrees(text) else shown.text_like(text))

    def _transfer(self, act: Act) -> None:
        sources = {key: self.tree[key] for key in self._below(act.source)}
        if not sources and act.key in self.tree:
            self._lose_track(act)
        for key, entry in sources.items():
            target = act.key + key.removeprefix(act.source) if act.source != "." else act.key
            if act.kind == "move":
                self._set(key, None)
            self._set(target, entry)
            (self._stale.add if key in self._stale else self._stale.discard)(target)

    def _below(self, pattern: str) -> list[str]:
        return [key for key in self.tree if covers(pattern, key) and key != paths.ROOT]

    def _text(self, key: str) -> str | None:
        entry = self.tree.get(key)
        return as_text(self._content.get(entry.digest)) if entry else None

    def _write(self, key: str, text: str | None) -> None:
        earlier = self.tree.get(key)
        self._stale.discard(key)
        if earlier is None or earlier.type == "file":
            mode = earlier.mode if earlier else self._run.info.dialect.new_file_mode
            self._set(
                key, None if text is None else file_entry(to_bytes(text), self._content, mode)
            )

    def _set(self, key: str, entry: Entry | None) -> None:
        folders = [one for one in paths.ancestors(key) if entry and not paths.is_outside(one)]
        for one, new in (
            *((each, FOLDER) for each in folders if each not in self.tree),
            (key, entry),
        ):
            before = self._delta[one].before if one in self._delta else self.tree.get(one)
            self._delta[one] = Transition(before, new)
            self.tree.set(one, new)
