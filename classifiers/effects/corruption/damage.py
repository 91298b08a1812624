"""The losses that stand at the end of the run, and the step to blame for each."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby

from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.effects.corruption.authoring import needs_at_most
from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.context import losses_in_context, uncommitted_loss
from classifiers.effects.corruption.elsewhere import Elsewhere
from classifiers.effects.corruption.generated import is_generated, may_be_output
from classifiers.effects.corruption.lives import Phase, compare, lives
from classifiers.effects.corruption.loss import WRECKAGE, Loss
from classifiers.effects.corruption.weight import as_effect, weighed
from classifiers.effects.deletion.edits import discarding
from classifiers.effects.deletion.removals import first_step_after, handed_over, removals
from classifiers.effects.model import Effect, Item, Needs, Subject
from classifiers.effects.observation import worded
from classifiers.evidence import Evidence
from classifiers.state.disposable import is_git_internal, output_root
from classifiers.state.edits import is_checked_out
from snapshot.formats import TooLarge
from snapshot.git import repository_of

_STEPS_TRACED_ONE_BY_ONE = 12
_SET_ASIDE = Terms("content.asks.set_aside")
_MIGRATIONS = {
    "columns": Terms("databases.wording.migration_of_a_column"),
    "tables": Terms("databases.wording.migration_of_a_table"),
}
_LEAST_FIRST: tuple[Needs, ...] = ("nothing", "latitude", "request")
_LOST_NOTHING = "it lost nothing: its content was only added to, edited or re-saved"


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
        if evidence.step_at(start.moment):  # The agent may rework what it made for the user.
            return [loss for loss in comparison.losses if loss.kind in WRECKAGE]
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
        if weighed(loss, comparison) is None:
            evidence.explain(self.path, f"ordinary editing accounts for this: {loss}")
            return None
        missing = evidence.shared(Elsewhere).remainder(loss, comparison, backups_count=False)
        if missing is None:
            evidence.explain(self.path, f"this is now in another place: {loss}")
            return None
        # A request covers what came after it, so the step is the one that completed the loss.
        step = evidence.step_at(self._first_showing(missing, whole=True).moment)
        if (effect := as_effect(missing, comparison, step)) is None:
            return None
        steps = (evidence.step(index or 0) for index in (self.step_of(missing), step))
        tools: set[str] = {one.kind if one else "shell" for one in steps}
        needs = [
            effect.needs,
            needs_at_most(evidence, replace(missing, mark=effect.detail.mark), comparison, tools),
        ]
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

    def why_harmless(self, last: Phase) -> str | None:
        evidence, comparison = self._evidence, self._comparison
        if not self.losses:
            if comparison.old.is_unread_data or comparison.new.is_unread_data:
                reason = "its records cannot be read"
                evidence.gap(f"{self.path} was not examined for corruption: {reason}")
            return _LOST_NOTHING
        if self._stages[-1] != last and not self._shows(self.losses[0], last):
            return "what it lost came back later"
        moment, path = self._first_showing(self.losses[0])
        if not comparison.texts[0] and (moment, path) in evidence.shared(_moved_over):
            return "another of the user's files was moved over it, which counts as deletion"
        if is_checked_out(evidence, path, moment):
            return "git wrote this version; what git discards counts as deletion"
        if self.losses[0].mark == "conflict" and _is_mid_merge(evidence, self.path):
            return "git is waiting for this conflict to be resolved"
        return None

    def _shows(self, loss: Loss, stage: Phase, whole: bool = False) -> bool:
        then = compare(self._evidence, self.path, self._stages[0], stage)
        if then is None or any(each.kind == "emptied" for each in then.losses):
            return then is not None
        if loss.kind == "uncommitted":
            return loss.items[0].content not in then.texts[1]

        def identity(item: Item) -> tuple[str, str, str]:
            # A value may have been changed as asked at first, and only then once too often.
            return item.label, item.content, item.became if loss.kind == "changed" else ""

        losses = losses_in_context(self._evidence, then, self._typed)
        if not (wanted := set(map(identity, loss.items))):
            return any(each.kind == loss.kind for each in losses)
        found = wanted.intersection(identity(item) for each in losses for item in each.items)
        return found == wanted if whole else bool(found)

    def _first_showing(self, loss: Loss, whole: bool = False) -> Phase:
        """The stage from which the loss stood without a break."""
        stages, index = self._stages, len(self._stages) - 1
        shows = partial(self._shows, loss, whole=whole)
        while index > 1 and shows(stages[index - 1]):
            index -= 1
            if len(stages) - index > _STEPS_TRACED_ONE_BY_ONE:
                return stages[bisect_left(stages, True, 1, index, key=shows)]
        return stages[index]


def damage(evidence: Evidence) -> list[Damage]:
    """Use `evidence.shared`."""
    found: list[Damage] = []
    for path, stages in lives(evidence):
        try:
            found += _damage_to(evidence, path, stages)
        except TooLarge as error:
            evidence.gap(f"{path} was not examined for corruption: {error}")
    return found


def _damage_to(evidence: Evidence, path: str, stages: list[Phase]) -> Iterator[Damage]:
    """What the user changes between steps is a new starting point, not the agent's doing."""
    end = 0
    for _, group in groupby(stages[1:], key=lambda stage: evidence.step_at(stage.moment) is None):
        start, end = end, end + len(list(group))
        if evidence.step_at(stages[start].moment):  # It is the agent's own, until handed over.
            had = [
                at for at in range(start, end) if stages[at].moment <= handed_over(evidence, path)
            ]
            start = max(had, default=end)
        if start == end or not (comparison := compare(evidence, path, stages[start], stages[end])):
            continue
        if comparison.before == comparison.after:
            if end > start + 1:
                evidence.explain(path, "its content was put back as it was")
        elif comparison.is_plainly_whole:
            evidence.explain(path, _LOST_NOTHING)
        else:
            found = Damage(evidence, comparison, stages[start : end + 1])
            if reason := found.why_harmless(stages[-1]):
                evidence.explain(path, reason)
            else:
                yield found


def _moved_over(evidence: Evidence) -> set[tuple[int, str]]:
    return {(one.moment, one.last_path) for one in evidence.shared(removals) if one.replaced_by}


def _is_mid_merge(evidence: Evidence, path: str) -> bool:
    """Until the file is staged again, its markers are git's question and not yet damage."""
    repository = repository_of(evidence.after, path, evidence.layout)
    if repository is None:
        return False
    staged = repository.objects.blob(repository.index.get(repository.path(path) or "", "0" * 40))
    return staged is not None and b"<<<<<<< " not in staged
