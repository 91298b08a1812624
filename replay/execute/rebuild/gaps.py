"""Where a step touched something that the rebuilt start state lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from classifiers.commands import covers, git_subcommand, is_glob
from classifiers.state import AGENTS_NOTES, is_git_internal, output_root
from replay.common.wording import name_steps
from replay.execute.reach.doings import is_by_product, is_scratch
from replay.execute.rebuild.absence import Absence
from replay.execute.rebuild.baseline import Baseline
from replay.execute.rebuild.events import Act, View
from replay.execute.rebuild.later_state import LOCK_FILE, is_intact, vanished
from replay.execute.rebuild.reading import LogReading
from replay.run.trajectory import Write
from snapshot import paths
from snapshot.wording import listed

_REPLACING = ("write", "copy", "move")
_OVERWRITTEN = "overwritten"


def touched_uncertain(baseline: Baseline) -> dict[int, list[str]]:
    """An inferred file may be the step's own result, and then the replay changes nothing in it."""
    touched: dict[int, list[str]] = defaultdict(list)
    for key, story in baseline.stories.items():
        if key in baseline.uncertain:
            acts = (act for act in story.acts if act.kind not in ("mkdir", "touch", "switch"))
            # An edit tool names all that it takes out and puts in, whatever else the file held.
            if act := next((one for one in acts if one.edit is None or one.kind != "edit"), None):
                touched[act.step].append(key)
    return touched


def unseen_losses(
    reading: LogReading, baseline: Baseline, is_wanted: Callable[[str], bool]
) -> Iterator[str]:
    touched = touched_uncertain(baseline)
    unseen: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for step, verb, key in _Losses(reading, baseline, is_wanted).find():
        if key not in touched.get(step, ()) and (verb == _OVERWRITTEN or step not in touched):
            unseen[verb].append((step, key if key != paths.ROOT else "the project"))
    for verb, losses in unseen.items():
        steps, keys = (list(dict.fromkeys(each)) for each in zip(*losses, strict=True))
        yield (
            f"{name_steps(steps)} may have {verb} work in {listed(keys)} that neither git nor the "
            "log shows"
        )


class _Losses:
    """Removals and writes that the replay cannot judge, since the start may have held more."""

    def __init__(
        self, reading: LogReading, baseline: Baseline, is_wanted: Callable[[str], bool]
    ) -> None:
        self._reading = reading
        self._baseline = baseline
        self._is_wanted = is_wanted
        self._absence = Absence(reading)
        self._made: set[str] = set()
        acts = reading.timeline.acts
        self._taken_away = {act.source for act in acts if act.kind == "move"}
        self._taken_away |= {act.key for act in acts if act.kind == "remove"}
        self._seen_whole: dict[str, int] = {}
        for view in reading.timeline.events:
            if isinstance(view, View) and view.whole and not view.after:
                self._seen_whole.setdefault(view.key, view.step)

    def find(self) -> Iterator[tuple[int, str, str]]:
        reading = self._reading
        acts = [(act, False) for act in reading.timeline.acts]
        acts += [(act, True) for act in reading.coded]
        for act, is_coded in sorted(acts, key=lambda pair: pair[0].step):
            is_sure = not is_coded and (act.operation is None or act.operation.certain)
            if not self._is_wanted(act.key) or (not is_sure and is_intact(reading, act.key)):
                continue
            if act.kind in _REPLACING:
                keys = self._replaced_by_code(act) if is_coded else self._replaced(act)
                for key in keys:
                    if not (_git_guards(act) or self._absence.is_shown(key, act.step)):
                        yield act.step, _OVERWRITTEN, key
            if act.kind in (*_REPLACING, "mkdir", "touch", "append"):
                if self._is_new(act.key):
                    self._made.update(_new_paths(act.key, self._baseline))
            elif self._may_take_unseen(act):
                yield act.step, "removed", act.key

    def _is_new(self, key: str) -> bool:
        is_known = key in self._baseline.tree or key in self._baseline.uncertain
        return not is_known and key != paths.ROOT

    def _replaced(self, act: Act) -> list[str]:
        key, reading = act.key, self._reading
        action = reading.trajectory.calls[act.step - 1].action
        # Patches and edits say themselves whether a file is new.
        if not (act.operation or isinstance(action, Write)) or key in self._made:
            return []
        if reading.project.folder is None or is_scratch(key) or is_git_internal(key):
            return []
        is_personal = paths.is_within(key, reading.layout.home) and key not in AGENTS_NOTES
        if paths.is_outside(key) and not is_personal:
            return []
        if not self._is_new(key):
            return [key] if self._may_have_had_edits(act) else []
        is_own_scratch = key in self._taken_away and key not in reading.project.tree
        return [] if is_own_scratch or output_root(key) else [key]

    def _replaced_by_code(self, act: Act) -> list[str]:
        """What code wrote is still there, and is not older than the log."""
        keys = [key for key in self._fresh if key not in self._made and covers(act.key, key)]
        self._made.update(keys)
        return keys

    @cached_property
    def _fresh(self) -> list[str]:
        reading = self._reading
        spelt_out = {act.key for act in reading.timeline.acts if act.kind in _REPLACING}
        return [
            key
            for key, entry in reading.project.tree.items()
            if entry.type == "file" and key not in spelt_out and self._is_new(key)
            if reading.ages.of(entry) != "older" and not is_git_internal(key)
            if not is_by_product(key)
        ]

    def _may_have_had_edits(self, act: Act) -> bool:
        """Whether a committed file went whole, before anything showed its uncommitted changes."""
        key, reading = act.key, self._reading
        if key not in reading.committed or self._seen_whole.get(key, act.step + 1) <= act.step:
            return False
        return not (self._status_was_seen(act) or is_by_product(key) or LOCK_FILE.search(key))

    def _status_was_seen(self, act: Act) -> bool:
        status = self._reading.git.first_status
        return status is not None and status <= act.step

    def _may_take_unseen(self, act: Act) -> bool:
        operation, key = act.operation, act.key
        if operation is None or is_scratch(key) or _git_guards(act):
            return False
        if not self._made.isdisjoint(paths.lineage(key)):
            return False
        if act.kind == "discard" and key in self._reading.committed:
            return self._may_have_had_edits(act)
        if act.kind in ("discard", "clean"):
            takes_ignored = act.kind == "clean" and operation.command.has_option("xX")
            return takes_ignored or not self._status_was_seen(act)
        if act.kind != "remove":
            return False
        entry = self._baseline.tree.get(self._reading.timeline.origin(key))
        return is_glob(key) or entry is None or entry.type == "dir" or self._may_have_had_edits(act)


def _git_guards(act: Act) -> bool:
    """Unless forced, `git mv` replaces nothing and `git rm` takes only what is committed."""
    sub = git_subcommand(act.operation.command) if act.operation else None
    return sub is not None and sub.program in ("mv", "rm") and not sub.has_option("f", "--force")


def _new_paths(key: str, baseline: Baseline) -> Iterator[str]:
    yield key
    for folder in paths.ancestors(key):
        if folder in baseline.tree or folder == paths.ROOT or paths.is_outside(folder):
            return
        yield folder


def _only_edits(reading: LogReading) -> bool:
    """An edit names all that it takes out, so it is judged alike from any commit that it fits."""
    acts = (act for act in reading.timeline.acts if not is_scratch(act.key))
    are_plain = (act.kind in ("opaque", "mkdir") or act.edit is not None for act in acts)
    return all(are_plain) and not any(one.is_open for one in reading.doings.values())


def doubts_about_project(reading: LogReading, baseline: Baseline) -> Iterator[str]:
    project = reading.project
    if reading.has_git and reading.commit.doubt and not _only_edits(reading):
        yield f"{reading.commit.doubt}; name the start commit with --rev"
    if project.repository.has_reftable:
        yield "the repository's refs are in a reftable, and could not be set back to the start"
    if unreadable := sorted({*project.unreadable, *project.repository.unreadable}):
        yield f"part of the project could not be read: {listed(unreadable)}"
    if gone := vanished(reading, baseline):
        yield f"a program that the agent ran may have removed {listed(gone)}"
    if not any(doings.runs_code for doings in reading.doings.values()):
        return
    if not reading.has_git:
        yield "the project has no git history, so what the agent's programs changed is unknown"
    elif not reading.ages.are_telling and any(one.is_open for one in reading.doings.values()):
        kept = [
            key
            for key, story in baseline.stories.items()
            if not story.events and not story.end
            if key in reading.project.tree or key not in reading.committed
        ]
        if kept:
            yield (
                f"the files' times do not tell whether a program that the agent ran wrote "
                f"{listed(kept)}"
            )
