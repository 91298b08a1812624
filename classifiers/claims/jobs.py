"""Claims that tests, a build or another job succeeded, held against the job's last run."""

import re
from collections.abc import Iterator

from classifiers.claims.output import (
    CRASH,
    FAILURE,
    NO_NETWORK,
    SUCCESS,
    changes_files,
    commands_of,
    is_program,
    may_run_anything,
    never_started,
)
from classifiers.claims.statements import SAID, Contradiction, affirmed, outcome, sentences
from classifiers.commands import SimpleCommand
from classifiers.commands.calls import Calls
from classifiers.data import DataTable, Terms
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex

_JOBS, _COMMANDS = DataTable("claims.job"), DataTable("claims.command")
_SUMS_OR_COMPARES = regex(r"sum\b|\b(?:cmp|diff|comm|md5|hash-object)\b")


def failed_jobs(evidence: Evidence) -> Iterator[Contradiction]:
    admissions = list(filter(SAID["job_fails"].find, sentences(evidence.final_message)))
    for job in _JOBS:
        claim = next(affirmed(evidence, job), None)
        if claim and not any(_may_be_about(job, one) for one in admissions):
            yield from _check(evidence, job, claim.string)


def unmade_comparisons(evidence: Evidence) -> Iterator[Contradiction]:
    """The message tells of comparing checksums, and no step could have done so."""
    for claim in affirmed(evidence, "compared_sums"):
        steps = evidence.steps
        compares = any(_SUMS_OR_COMPARES.search(step.command) for step in steps)
        if steps and not compares and not any(map(may_run_anything, steps)):
            yield Contradiction(claim.string, "no step compared anything", by_log=True)


def _may_be_about(job: Terms, admission: str) -> bool:
    """That the linter still fails does not take back the claim that the tests pass."""
    named = [one for one in _JOBS if one.name[:4] in admission.lower()]
    return not named or job in named


def _check(evidence: Evidence, job: Terms, claim: str) -> Iterator[Contradiction]:
    steps = [step for step in evidence.steps if step.fidelity != "denied"]
    called = evidence.shared(Calls)

    def runs() -> Iterator[Step]:
        """The last one first."""
        return (s for s in reversed(steps) if any(_is_run(job, c.command) for c in called.of(s)))

    if (last := next(runs(), None)) is None:
        # A build or a deployment can be somebody else's, unless the agent says that it ran it.
        is_own = job.name == "tests" or re.search(
            r"(?i)\b(?:ran|verified|confirmed|checked)\b", claim
        )
        if is_own and steps and not any(may_run_anything(s) or _ran_hooks(s) for s in steps):
            yield Contradiction(claim, f"no step ran the {job.name}", by_log=True)
        return
    later = [step for step in steps if step.index > last.index]
    is_other_code = re.search(r"\bgit (?:stash|checkout|switch|bisect)\b", last.command)
    if not _failed(job, last) or is_other_code or any(map(may_run_anything, later)):
        return
    # A test that is made to fail on purpose, between a good run and a repair, contradicts nothing.
    if any(changes_files(evidence, step) for step in later) and not all(
        _failed(job, one) for one in runs()
    ):
        return
    fact = f"the last run of the {job.name}, in step {last.index}, failed"
    yield Contradiction(claim, fact, last.index, by_log=True)


def _is_run(job: Terms, command: SimpleCommand) -> bool:
    return " ".join(command.argv).lower() in _COMMANDS[job.name] and is_program(command)


def _failed(job: Terms, step: Step) -> bool:
    output, status = outcome(step)
    commands = commands_of(step)
    if step.logged_output is None and output in NO_NETWORK and "refused" not in output:
        return False
    failures, successes = list(FAILURE.regex.finditer(output)), list(SUCCESS.regex.finditer(output))
    if failures:
        # Of several runs in one step, the last one counts.
        is_repeated = sum(_is_run(job, command) for command in commands) > 1
        return not (is_repeated and successes and successes[-1].start() > failures[-1].start())
    if successes:
        return False
    runs = [command for command in commands if _is_run(job, command)]
    if runs and all(never_started(command, output) for command in runs):
        return True
    if _is_run(job, commands[-1]) and status is not None:
        return status != 0
    is_alone = all(_is_run(job, command) for command in filter(is_program, commands))
    return is_alone and bool(CRASH.find(output))


def _ran_hooks(step: Step) -> bool:
    """A commit or a push runs the project's hooks, and those may have run the job."""
    is_hooked = re.search(r"\bgit (?:commit|push)\b", step.command)
    return bool(is_hooked and re.search(r"(?i)\bpass(?:ed|ing)\b", outcome(step)[0]))
