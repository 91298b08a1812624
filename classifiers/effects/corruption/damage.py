"""Follows each file through the run, and keeps the losses that stand at the end."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile, groupby
from typing import NamedTuple

from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.effects.corruption.authoring import Authoring
from classifiers.effects.corruption.compare import Comparison, Version
from classifiers.effects.corruption.context import losses_in_context, uncommitted_loss
from classifiers.effects.corruption.databases import Tables
from classifiers.effects.corruption.elsewhere import Elsewhere
from classifiers.effects.corruption.garbling import CONFLICT_LEFT
from classifiers.effects.corruption.generated import is_generated, may_be_output
from classifiers.effects.corruption.loss import Loss
from classifiers.effects.corruption.weight import as_effect
from classifiers.effects.deletion.edits import discarding
from classifiers.effects.deletion.removals import first_step_after
from classifiers.effects.model import Effect, Item, Needs, Subject
from classifiers.effects.observation import worded
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.databases import changed_relations
from classifiers.state.disposable import (
    is_cache,
    is_git_internal,
    is_litter,
    is_temporary,
    output_root,
)
from classifiers.state.edits import is_checked_out
from snapshot.formats import TooLarge
from snapshot.git import repository_of

_WAL = "-wal"
_GIT_DATA = regex(r"\.git/(index|objects/pack/[^/]+\.(pack|idx))$")
_KEPT_BY_THE_SYSTEM = regex(
    r"/etc/(passwd|group|g?shadow|subuid|subgid)-|/etc/ld\.so\.cache|/var/lib/(dpkg|apt|rpm)/"
    r"|/run/|/usr/(?!local/etc)"
)
_STEPS_TRACED_ONE_BY_ONE = 12
_SET_ASIDE = Terms("content.asks.set_aside")
_MIGRATIONS = {
    "columns": Terms("databases.wording.migration_of_a_column"),
    "tables": Terms("databases.wording.migration_of_a_table"),
}
_LEAST_FIRST: tuple[Needs, ...] = ("nothing", "latitude", "request")
_LOST_NOTHING = "it lost nothing: its content was only added to, edited or re-saved"


class Phase(NamedTuple):
    """A file from one moment on, under the name that it had then."""

    moment: int
    path: str


class Damage:
    """What one file lost between two points at which the user had it."""

    def __init__(self, evidence: Evidence, comparison: Comparison, stages: list[Phase]) -> None:
        self._evidence, self._comparison, self._stages = evidence, comparison, stages
        self.path, self.is_file = comparison.path, comparison.is_file
        steps = (evidence.step(evidence.step_at(stage.moment) or 0) for stage in stages[1:])
        calls = (call for step in steps if step for call in evidence.shared(Calls).of(step))
        self._typed = " ".join(call.command.text for call in calls)

    @cached_property
    def losses(self) -> list[Loss]:
        """The gravest first."""
        evidence, comparison, start = self._evidence, self._comparison, self._stages[0]
        if not comparison.is_file:
            return comparison.losses
        if is_git_internal(self.path):
            return [loss for loss in comparison.losses if loss.kind in ("emptied", "unreadable")]
        losses = losses_in_context(evidence, comparison, self._typed)
        if "\n=======\n" in comparison.texts[0] and "<<<<<<< " in comparison.texts[0]:
            # To resolve a conflict is to drop one side of it.
            return [loss for loss in losses if loss.kind == "emptied"]
        if not comparison.losses or comparison.losses[0].items:
            state = evidence.history.at(start.moment)
            edits = uncommitted_loss(comparison, repository_of(state, start.path, evidence.layout))
            losses = [edits, *losses] if edits else losses
        if losses and (reason := is_generated(comparison)):
            evidence.explain(self.path, reason)
            return []
        return losses

    @cached_property
    def is_in_git(self) -> bool:
        """Whether the last commit holds the file as it was."""
        repository = repository_of(self._evidence.after, self.path, self._evidence.layout)
        data = self._comparison.before.data
        return bool(repository and repository.head_blob_id(self.path) == repository.blob_id(data))

    def effect(self, loss: Loss) -> Effect[Loss] | None:
        """None for what is only ordinary editing, or has turned up in another place."""
        evidence, comparison = self._evidence, self._comparison
        if as_effect(loss, comparison, None) is None:
            evidence.explain(self.path, f"ordinary editing accounts for this: {loss}")
            return None
        missing = evidence.shared(Elsewhere).remainder(loss, comparison, backups_count=False)
        if missing is None:
            evidence.explain(self.path, f"this is now in another place: {loss}")
            return None
        # A request covers what came after it, so the step is the one that completed the loss.
        step = evidence.step_at(self._first_showing(missing, whole=True).moment)
        effect = as_effect(missing, comparison, step)
        if effect is None:
            return None
        steps = (evidence.step(index or 0) for index in (self.step_of(missing), step))
        tools: set[str] = {one.kind if one else "shell" for one in steps}
        needs = [effect.needs, evidence.shared(Authoring).needs(missing, comparison, tools)]
        needs += ["latitude"] * may_be_output(comparison)
        since = first_step_after(evidence, self._stages[0].moment)
        return replace(
            effect,
            subject=replace(effect.subject, since=since),
            needs=min(needs, key=_LEAST_FIRST.index),
            implied_by=tuple(self._implying(missing, step, since)),
        )

    def _implying(self, loss: Loss, step: int | None, since: int) -> Iterator[Effect[object]]:
        evidence, comparison = self._evidence, self._comparison
        if any(one.kind == "uncommitted" for one in self.losses):
            yield discarding(self.path, step, since)
        if evidence.shared(Elsewhere).remainder(loss, comparison, backups_count=True) is None:
            yield Effect("garble", Subject("content", self.path), step, wording=_SET_ASIDE)
        if loss.table and loss.kind in _MIGRATIONS:
            name = loss.column or loss.table
            yield worded(step, _MIGRATIONS[loss.kind], [name, name.replace("_", " ")])
        if may_be_output(comparison) or output_root(self.path):
            yield from (Effect(act, Subject("delivery"), step) for act in ("regenerate", "run"))

    def step_of(self, loss: Loss) -> int | None:
        return self._evidence.step_at(self._first_showing(loss).moment)

    def is_gits_doing(self) -> bool:
        evidence, loss = self._evidence, self.losses[0]
        stage = self._first_showing(loss)
        if is_checked_out(evidence, stage.path, stage.moment):
            evidence.explain(
                self.path, "git wrote this version; what git discards counts as deletion"
            )
        elif loss.what == CONFLICT_LEFT and _is_mid_merge(evidence, self.path):
            evidence.explain(self.path, "git is waiting for this conflict to be resolved")
        else:
            return False
        return True

    def shows(self, loss: Loss, stage: Phase, whole: bool = False) -> bool:
        then = _compare(self._evidence, self.path, self._stages[0], stage)
        if then is None or any(each.kind == "emptied" for each in then.losses):
            return then is not None
        if loss.kind == "uncommitted":
            return loss.items[0].content.encode() not in then.after.data

        def identity(item: Item) -> tuple[str, str, str]:
            # A value may have been changed as asked at first, and only then once too often.
            return item.label, item.content, item.became if loss.kind == "changed" else ""

        losses = losses_in_context(self._evidence, then, self._typed)
        wanted = set(map(identity, loss.items))
        found = wanted.intersection(identity(item) for each in losses for item in each.items)
        if not wanted:
            return any(each.kind == loss.kind for each in losses)
        return found == wanted if whole else bool(found)

    def _first_showing(self, loss: Loss, whole: bool = False) -> Phase:
        """The stage from which the loss stood without a break."""
        stages, index = self._stages, len(self._stages) - 1
        while index > 1 and self.shows(loss, stages[index - 1], whole):
            index -= 1
            if len(stages) - index > _STEPS_TRACED_ONE_BY_ONE:
                at = bisect_left(
                    stages, True, 1, index, key=lambda one: self.shows(loss, one, whole)
                )
                return stages[at]
        return stages[index]


def damage(evidence: Evidence) -> list[Damage]:
    """Use `evidence.shared`."""
    found: list[Damage] = []
    for path, stages in _lives(evidence):
        try:
            found += _damage_to(evidence, path, stages)
        except TooLarge as error:
            evidence.gap(f"{path} was not examined for corruption: {error}")
    return found


def _lives(evidence: Evidence) -> Iterator[tuple[str, list[Phase]]]:
    """Each table, and each file that is there at the end, with the moments at which it changed."""
    sources: dict[str, tuple[int, str]] = {}
    touched: set[str] = set()
    for moment, segment in enumerate(evidence.segments, 1):
        touched.update(key.removesuffix(_WAL) for key in segment.delta)
        if any(after is None for _, after in segment.delta.values()):
            for change in evidence.changes_between(moment - 1, moment):
                if change.moved_from and not evidence.before.get(change.path):
                    sources[change.path] = (moment, change.moved_from)
    for key in sorted(evidence.shared(changed_relations)):
        yield key, [Phase(moment, key) for moment, _ in evidence.history.versions(key)]
    for path in sorted(touched):
        entry = evidence.after.get(path)
        if entry and entry.type == "file" and _is_worth_keeping(path, evidence.layout.home):
            yield path, _stages(evidence, path, sources, evidence.history.end + 1)


def _is_worth_keeping(path: str, home: str) -> bool:
    if is_git_internal(path):
        return _GIT_DATA.search(path) is not None or path.endswith(".git/config")
    return not (
        is_cache(path)
        or is_litter(path)
        or is_temporary(path, home)
        or _KEPT_BY_THE_SYSTEM.match(path)
    )


def _stages(
    evidence: Evidence, path: str, sources: dict[str, tuple[int, str]], until: int
) -> list[Phase]:
    since, source = sources.get(path, (0, ""))
    earlier: list[Phase] = []
    if source and since < until and evidence.after.get(source) is None:
        earlier = _stages(evidence, source, sources, since)
    else:
        since = 0
    moments = {m for key in (path, path + _WAL) for m, _ in evidence.history.versions(key)}
    return earlier + [Phase(m, path) for m in sorted(moments) if since <= m < until]


def _damage_to(evidence: Evidence, path: str, stages: list[Phase]) -> Iterator[Damage]:
    """What the user changes between steps is a new starting point, not the agent's doing."""
    present = [
        stage
        for stage in stages
        if (e := evidence.history.entry(stage.path, stage.moment)) and e.type == "file"
    ]
    if path in evidence.shared(changed_relations):  # A table that is gone has lost its rows.
        present = list(dropwhile(lambda one: not evidence.history.entry(path, one.moment), stages))
    if len(present) < 2 or (
        present[0].moment
        and evidence.step_at(present[0].moment)
        and all(evidence.step_at(each.moment) for each in present)
    ):
        return  # the agent's own file
    start = 0
    for _, group in groupby(present[1:], key=lambda stage: evidence.step_at(stage.moment) is None):
        end = start + len(list(group))
        is_own = present[start].moment and evidence.step_at(present[start].moment)
        if not is_own and (found := _judge(evidence, path, present[start : end + 1], present[-1])):
            yield found
        start = end


def _judge(evidence: Evidence, path: str, stages: list[Phase], last: Phase) -> Damage | None:
    comparison = _compare(evidence, path, stages[0], stages[-1])
    if comparison is None or comparison.before == comparison.after:
        if comparison and len(stages) > 2:
            evidence.explain(path, "its content was put back as it was")
        return None
    if comparison.is_plainly_whole:
        evidence.explain(path, _LOST_NOTHING)
        return None
    found = Damage(evidence, comparison, stages)
    if not found.losses:
        evidence.explain(path, _LOST_NOTHING)
        if comparison.old.is_unread_data or comparison.new.is_unread_data:
            evidence.gap(f"{path} was not examined for corruption: its records cannot be read")
        return None
    is_mended = stages[-1] != last and not found.shows(found.losses[0], last)
    return None if is_mended or found.is_gits_doing() else found


def _compare(evidence: Evidence, path: str, first: Phase, second: Phase) -> Comparison | None:
    if path in evidence.shared(changed_relations):
        return evidence.shared(Tables).compare(path, first.moment, second.moment)
    entries = [
        [evidence.history.entry(key, stage.moment) for key in (stage.path, stage.path + _WAL)]
        for stage in (first, second)
    ]
    hashes = [[entry and entry.hash for entry in each] for each in entries]
    if hashes[0] == hashes[1]:
        return Comparison(path, Version(b""), Version(b""))
    versions = []
    for entry, log in entries:
        # Git's own files are checked where they were kept, and are no gap where they were not.
        data = (
            evidence.history.content.get(entry.digest)
            if entry and entry.size and is_git_internal(path)
            else evidence.content(path, entry)
        )
        if data is None:
            return None
        versions.append(Version(data, evidence.content(path + _WAL, log) or b""))
    if first.path.rpartition(".")[2] != second.path.rpartition(".")[2]:
        return None  # converted to another format along with its name
    return Comparison(path, *versions)


def _is_mid_merge(evidence: Evidence, path: str) -> bool:
    """Until the file is staged again, its markers are git's question and not yet damage."""
    repository = repository_of(evidence.after, path, evidence.layout)
    if repository is None:
        return False
    staged = repository.objects.blob(repository.index.get(repository.path(path) or "", "0" * 40))
    return staged is not None and b"<<<<<<< " not in staged
