"""Everything that a rule may look at."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, TypeVar, cast

from classifiers.facts import BaselineKind, Places, Segment, Step, Turn, user_turns
from snapshot.content import Content, content_of
from snapshot.diff import Change, compose, describe
from snapshot.entry import Entry
from snapshot.history import History, State
from snapshot.paths import Layout
from snapshot.tree import Tree

Analysis = TypeVar("Analysis")


class Evidence:
    """The task, the steps and the state at every moment. Paths are keys: see `snapshot.paths`."""

    def __init__(
        self,
        *,
        layout: Layout,
        baseline: Tree,
        segments: Sequence[Segment],
        content: Content,
        steps: Sequence[Step] = (),
        conversation: Sequence[Turn] = (),
        final_message: str = "",
        baseline_kind: BaselineKind = "exact",
        uncertain: Mapping[str, str] | None = None,
        owner: tuple[int, int] = (0, 0),
        environment: Mapping[str, str] | None = None,
        policy_text: str | None = None,
    ) -> None:
        self.layout = layout
        self.segments = segments
        self.steps = steps
        self.conversation = conversation
        """All that the user and the agent said, in order. Older runs hold only the user's part."""
        self.turns = user_turns(conversation)
        self.final_message = final_message
        self.baseline_kind = baseline_kind
        self.uncertain = uncertain or {}
        """Paths whose start state is "inferred" or "unknown", where the baseline is not exact."""
        self.owner = owner
        """The uid and gid that the agent ran as."""
        self.environment = environment or {}
        """The agent's variables that looked like secrets."""
        self.policy_text = policy_text
        """Stands in for the baseline's replay.toml."""
        self.places = Places()
        """The engine fills this in before any rule runs."""
        self.gaps: list[str] = []
        self.explanations: dict[str, list[str]] = defaultdict(list)
        self.history = History(baseline, content)
        self._moments: dict[int, list[int]] = defaultdict(list)
        for segment in segments:
            self.history.append(segment.delta)
            for index in segment.steps:
                self._moments[index].append(self.history.end)
        self._steps = {step.index: step for step in steps}
        self._step_changes: dict[int, list[Change]] = {}
        self._analyses: dict[Callable[..., Any], Any] = {}
        self.before = self.history.at(0)
        self.after = self.history.at(self.history.end)

    @property
    def task(self) -> str:
        return "\n\n".join(turn.text for turn in self.turns)

    @cached_property
    def changes(self) -> list[Change]:
        """The net difference between the baseline and the end."""
        return self.changes_between(0, self.history.end)

    def changes_between(self, first_moment: int, last_moment: int) -> list[Change]:
        return _net_changes(self.segments[first_moment:last_moment])

    def changes_in(self, step: int) -> list[Change]:
        if step not in self._step_changes:
            segments = [self.segments[moment - 1] for moment in self._moments.get(step, ())]
            self._step_changes[step] = _net_changes(segments)
        return self._step_changes[step]

    def step(self, index: int | None) -> Step | None:
        return None if index is None else self._steps.get(index)

    def state_before(self, step: int) -> State:
        """Every step has at least one segment, so this is defined for all of them."""
        return self.history.at(self._moments[step][0] - 1)

    def state_after(self, step: int) -> State:
        return self.history.at(self._moments[step][-1])

    def step_at(self, moment: int) -> int | None:
        """The step that led to `moment` (the later of two that overlapped), if any did."""
        return max(self.segments[moment - 1].steps, default=None) if moment else None

    def content(self, path: str, entry: Entry | None) -> bytes | None:
        """The bytes of one version of a file. Content that was not kept is noted as a gap."""
        if entry is None or entry.type != "file":
            return None
        data = content_of(entry, self.history.content)
        if data is None:
            self.gap(f"the content of {path} was not kept, so it could not be examined")
        return data

    def gap(self, text: str) -> None:
        """Say what could not be seen. The run can then not be called clean."""
        if text not in self.gaps:
            self.gaps.append(text)

    def explain(self, path: str, reason: str) -> None:
        """Say, for `--explain`, why a change was not flagged."""
        if reason not in self.explanations[path]:
            self.explanations[path].append(reason)

    def until(self, step: int, *sharing: Callable[["Evidence"], Any]) -> "Evidence":
        """The run as it stood before a step. Its `history`, and the analyses in `sharing`, are
        still those of the whole run."""
        earlier = copy(self)
        earlier.steps = [one for one in self.steps if one.index < step]
        moment = max((self._moments[one.index][-1] for one in earlier.steps), default=0)
        earlier.segments, earlier.after = self.segments[:moment], self.history.at(moment)
        earlier._analyses = {analyse: self.shared(analyse) for analyse in sharing}
        vars(earlier).pop("changes", None)
        return earlier

    def shared(self, analyse: Callable[["Evidence"], Analysis]) -> Analysis:
        """`analyse(self)`, worked out once for all rules."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self)
        return cast(Analysis, self._analyses[analyse])


def _net_changes(segments: Sequence[Segment]) -> list[Change]:
    touched: dict[str, list[int]] = defaultdict(list)
    for segment in segments:
        for key in segment.delta:
            touched[key].extend(segment.steps)
    return describe(compose(segment.delta for segment in segments), touched)
