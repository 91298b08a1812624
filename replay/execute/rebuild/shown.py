"""The files that the log shows whole just before a step, for the replay to catch up with."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from classifiers.state import is_machinery
from replay.execute.rebuild.baseline import Baseline
from replay.execute.rebuild.events import Act, View
from replay.execute.rebuild.project import as_text
from replay.execute.rebuild.reading import LogReading
from replay.execute.rebuild.timeline import CHANGES
from replay.execute.rebuild.versions import redone, undone
from replay.execute.replayer.catching_up import Shown
from replay.run.dialect import Dialect


def shown_before_steps(
    reading: LogReading, baseline: Baseline, is_wanted: Callable[[str], bool]
) -> dict[int, list[Shown]]:
    shown: dict[int, dict[str, Shown]] = defaultdict(dict)
    # Files whose content the replay itself may have got wrong.
    unsteady: set[str] = set()
    for event in reading.timeline.events:
        key = event.key
        if isinstance(event, Act):
            if event.kind in ("write", "append", "edit", "copy", "move"):
                is_spelt_out = event.text is not None or event.edit is not None
                unsteady.update([] if is_spelt_out else [key])
        elif _is_decisive(event) and is_wanted(key) and not is_machinery(key):
            is_new = key not in baseline.tree and key not in baseline.uncertain
            may_be_agents = (
                key in unsteady
                or reading.authorship.first_rewrite <= event.step
                or (is_new and reading.may_have_made(key, event.step))
            )
            one = replace(event.shown, by_user=not may_be_agents)
            shown[event.step].setdefault(key, one)
    for step, one in reversed(list(_before_edits(reading))):
        shown[step].setdefault(one.key, replace(one, by_user=one.key not in unsteady))
    return {step: list(files.values()) for step, files in shown.items()}


def _before_edits(reading: LogReading) -> Iterator[tuple[int, Shown]]:
    """An edit may rest on a change of the user's that the log never shows. The project as it is
    now has that change, and gives the file before each of the last edits."""
    dialect = reading.trajectory.dialect
    texts: dict[str, str | None] = {}
    for act in reversed(reading.timeline.acts):
        if act.key not in texts:
            texts[act.key] = as_text(reading.project.state.read(act.key))
        if (later := texts[act.key]) is not None and act.kind != "chmod":
            earlier = undone([act], later, dialect) if act.kind in CHANGES else None
            texts[act.key] = earlier
            if earlier is not None and act.edit is not None:
                yield act.step, Shown(act.key, earlier, will_do=partial(_applies, act, dialect))


def _applies(act: Act, dialect: Dialect, text: str) -> bool:
    return redone(act, text, dialect) is not None


def _is_decisive(view: View) -> bool:
    return not view.after and view.step > 0 and (view.whole or not view.exists)
