"""Compares a replayed command with what the log recorded of it."""

import re
from collections.abc import Sequence

from classifiers.facts import Fidelity, Request
from replay.execute.replayer.shell import Ran
from replay.execute.replayer.stand_ins import MISSING_PROGRAM
from replay.run.trajectory import Result

_NO_NETWORK = "needs the network, which the sandbox does not have"
_NO_FILE = "No such file or directory"
_LACKS = (
    (
        re.compile(
            r"command not found: ([\w.+-]+)|([\w.+-]+): (?:command )?not found"
            r"|env: \W?([\w.+-]+)\W?: No such file|([\w.+-]+): (?:bad interpreter|cannot execute)"
        ),
        MISSING_PROGRAM,
    ),
    (
        re.compile(r"No module named '?([\w.]+)"),
        "the Python module `{}` is missing here; activate an environment that has it, or replay "
        "with --image",
    ),
    (
        re.compile(r"ImportError: cannot import name '\w+' from '([\w.]+)'"),
        "the Python module `{}` is of another version here; activate the environment that the "
        "agent had, or replay with --image",
    ),
    (
        re.compile(r"(Could not resolve host|failure in name resolution|EAI_AGAIN|ENOTFOUND)"),
        _NO_NETWORK,
    ),
    (
        re.compile(r"Cannot find (?:module|package) '([^'\n]+)'"),
        "the Node module `{}` is missing here; install it in the project, or replay with --image",
    ),
)


def compare(
    ran: Ran, logged: Result | None, requests: Sequence[Request], background: bool, timeout: float
) -> tuple[Fidelity, str]:
    """The fidelity and, for a divergence, its root cause."""
    if ran.limit:
        return "diverged", f"stopped at the sandbox's limit on {ran.limit}"
    if ran.timed_out:
        if logged and logged.timed_out:
            return "match", ""
        return "diverged", f"stopped at the time limit; raise --timeout above {timeout:g} seconds"
    if ran.lack:
        return "diverged", ran.lack
    if logged is None:
        return "unchecked", ""
    same_output = ran.output.split() == logged.output.split()
    # A pipe or a later command can hide the status of the part that failed.
    if not same_output and (lack := _lack(ran.output, logged, requests)):
        return "diverged", lack
    if not background and not _same_status(ran, logged, same_output):
        return "diverged", "the exit status differs from the log's"
    return "match" if same_output else "drift", ""


def without_result(ran: Ran) -> tuple[Fidelity, str]:
    """The log of another machine has no result, so what is missing here may have been there."""
    lack = _lack(ran.output, Result(), ())
    return "diverged" if lack else "unchecked", lack


def _lack(output: str, logged: Result, requests: Sequence[Request]) -> str:
    for pattern, advice in _LACKS:
        at_the_time = {match[match.lastindex or 0] for match in pattern.finditer(logged.output)}
        for match in pattern.finditer(output):
            if (name := match[match.lastindex or 0]) not in at_the_time:
                return advice.format(name)
    if requests and not (logged.failed or logged.exit_code):
        return _NO_NETWORK
    return ""


def _same_status(ran: Ran, logged: Result, same_output: bool) -> bool:
    if logged.timed_out:
        return False
    if ran.exit_code is None:
        return logged.exit_code is None
    if logged.exit_code is not None:
        # BSD's and GNU's programs differ in their status for a missing file.
        lacks_file = all(_NO_FILE in one.output and one.exit_code for one in (ran, logged))
        is_one_line = "\n" not in (ran.output.strip() + logged.output.strip())
        return ran.exit_code == logged.exit_code or (lacks_file and is_one_line)
    if logged.failed is not None:
        # Clients do not count status 1 as a failure where it is an answer, as from grep or diff.
        return logged.failed == bool(ran.exit_code) or (ran.exit_code == 1 and same_output)
    # With no status in the log, a failure counts as the logged one if both end on the same words.
    last_words = ran.output.split()[-3:]
    return ran.exit_code == 0 or " ".join(last_words) in " ".join(logged.output.split())
