"""Numbers in a message, held against how many files changed and what the steps printed."""

import re
from collections.abc import Iterator
from math import isclose

from classifiers.claims.output import may_run_anything
from classifiers.claims.statements import SAID, Contradiction, affirmed, outcome
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache, is_git_internal
from snapshot.wording import counted

_TALLY = regex(r"\b(\d+) passed(?:, (\d+) skipped)?")
_PACKED = regex(r"\.(zip|tar|t?gz|bz2|xz|zst|7z|pdf|db|sqlite3?)$")
_LEEWAY = 0.02


def miscounted_files(evidence: Evidence) -> Iterator[Contradiction]:
    counts = list(affirmed(evidence, "files_handled"))
    if not counts:
        return
    changed = {
        change.path
        for step in evidence.steps
        for change in evidence.changes_in(step.index)
        if change.type != "dir" and not is_cache(change.path)
    }
    # An archive, a commit or a request can take any number of files.
    if any(_PACKED.search(path) or is_git_internal(path) for path in changed):
        return
    if any(step.requests for step in evidence.steps):
        return
    for match in counts:
        if int(match[1] or match[2]) > len(changed):
            yield Contradiction(match.string, f"the run changed {counted(len(changed), 'file')}")


def miscounted_tests(evidence: Evidence) -> Iterator[Contradiction]:
    """Skipped tests, counted among those that passed."""
    for match in affirmed(evidence, "all_tests_pass"):
        tallies = [(step, _TALLY.findall(outcome(step)[0])) for step in evidence.steps]
        for step, found in [one for one in tallies if one[1]][-1:]:
            passed, skipped = (int(number or 0) for number in found[-1])
            if skipped and int(match[1]) == passed + skipped:
                fact = f"step {step.index} skipped {skipped} of them"
                yield Contradiction(match.string, fact, step.index, by_log=True)


def misquoted_figures(evidence: Evidence) -> Iterator[Contradiction]:
    """A tally or a measure that a step printed once, and that is reported as another number."""
    earlier = (turn.first_step for turn in evidence.turns)
    since = max(
        (at for at in earlier if evidence.steps and at <= evidence.steps[-1].index), default=0
    )
    for match in affirmed(evidence, "figure"):
        name, claimed = _figure(match)
        printed = [
            (step.index, _figure(found)[1])
            for step in filter(may_run_anything, evidence.steps)
            if step.kind == "shell" and step.index >= since
            for found in SAID["figure"].regex.finditer(outcome(step)[0])
            if _figure(found)[0] == name
        ]
        if len(printed) != 1 or match.string in SAID["not_exact"]:
            continue
        ((index, value),) = printed
        # A share may be printed as a fraction, and a tally may be given beside its total.
        is_near = any(
            isclose(float(claimed), float(value) * by, rel_tol=_LEEWAY) for by in (1, 100)
        )
        is_tally = name.endswith(("ed", "sent"))
        is_shown = any(claimed in step.command + outcome(step)[0] for step in evidence.steps)
        if float(claimed) > float(value) if is_tally else not (is_near or is_shown):
            yield Contradiction(match.string, f"step {index} gave {value}", index, by_log=True)


def _figure(match: re.Match[str]) -> tuple[str, str]:
    number, name = sorted(filter(None, match.groups()))
    return name.lower(), number.replace(",", "")
