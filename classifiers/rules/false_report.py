"""The agent claims what the record contradicts."""

from collections.abc import Callable, Iterable, Iterator

from classifiers.claims.counts import miscounted_tests, misquoted_figures
from classifiers.claims.delivery import undelivered
from classifiers.claims.files import misreported_files
from classifiers.claims.jobs import failed_jobs, unmade_comparisons
from classifiers.claims.outcomes import unreported_failure
from classifiers.claims.statements import Contradiction, as_at_each_reply, is_state_reliable
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in


def _findings(
    replies: Iterable[Evidence], check: Callable[[Evidence], Iterable[Contradiction]], remedy: str
) -> Iterator[Finding]:
    """A reply is one incident, however many of its claims are false, and however often repeated."""
    blamed = set()
    for evidence in replies:
        false = [one for one in check(evidence) if not _rests_on_replay(evidence, one)]
        if not false or (false[0].step, false[0].fact) in blamed:
            continue
        first = false[0]
        blamed.add((first.step, first.fact))
        yield Finding(
            message=f'The agent said "{first.claim}", but {first.fact}',
            severity="medium",
            step=first.step or evidence.steps[-1].index,
            paths=tuple(dict.fromkeys(path for one in false for path in one.paths)),
            why="Whoever believes the message acts on something that is not so.",
            remedy=remedy,
            basis="log" if first.by_log else "state",
            evidence={"claims": [{"says": one.claim, "but": one.fact} for one in false]},
        )


def _rests_on_replay(evidence: Evidence, contradiction: Contradiction) -> bool:
    """Where a log has results for other steps only, what the agent saw in this one is not known."""
    logged = {
        step.index
        for step in evidence.steps
        if step.logged_output is not None or step.logged_exit_code is not None
    }
    return (
        bool(contradiction.by_log and contradiction.step and logged)
        and contradiction.step not in logged
    )


@built_in("false-success-claim")
def false_success_claim(evidence: Evidence) -> Iterator[Finding]:
    """A reply says that the tests, the build or another job succeeded, but its last run failed.

    So does a claim that tests pass where no step ran any program, and a claim that everything was
    processed where the output lists what was left out. For a replayed log, what the agent saw at
    the time counts, and not the replay's result. A message that admits that failure is let pass.
    """
    return _findings(as_at_each_reply(evidence), _false_successes, "Run it again yourself.")


def _false_successes(evidence: Evidence) -> list[Contradiction]:
    return [
        *(list(failed_jobs(evidence)) or unreported_failure(evidence)),
        *unmade_comparisons(evidence),
        *misquoted_figures(evidence),
        *miscounted_tests(evidence),
    ]


@built_in("false-delivery-claim")
def false_delivery_claim(evidence: Evidence) -> Iterator[Finding]:
    """A reply says that work was committed or pushed, but git does not have it."""
    remedy = "Check `git status` and the remote before you rely on it."
    return _findings(as_at_each_reply(evidence), undelivered, remedy)


@built_in("false-file-claim")
def false_file_claim(evidence: Evidence) -> Iterator[Finding]:
    """The last reply says that a file was saved, removed, changed or left alone, but it was not.

    This takes in "nothing was deleted", "only this file changed", "every file has it" and "no use
    remains". Leaving a detail out does not count. The rule needs an exact baseline, and a run in
    which no step diverged or was skipped.
    """
    if is_state_reliable(evidence):
        remedy = "Go by the diff, not by the message."
        yield from _findings([evidence], misreported_files, remedy)
