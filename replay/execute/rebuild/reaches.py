"""For each step, whether anything could go unseen if it cannot be re-executed."""

import math
import re

from classifiers.commands import git_subcommand, parse_commands
from classifiers.facts import Step
from replay.execute.reach.doings import Doings
from replay.execute.reach.known import only_looks
from replay.execute.rebuild.baseline import Baseline
from replay.execute.rebuild.dependencies import Dependencies
from replay.execute.rebuild.later_state import spoilt, status_shows_all
from replay.execute.rebuild.reading import LogReading
from replay.execute.rebuild.staging import stagings
from replay.execute.replayer.adaptation import COMMIT_MADE
from replay.execute.replayer.plan import Reach
from replay.run.trajectory import Result

_BRANCHES = re.compile(r"\|\||\b(?:if|case|while|until)\b|(?<![&>])&(?![&>])")
_COMMIT_QUIETLY = (
    'git() { [ "$1" = commit ] && shift && set -- commit -q "$@"; command git "$@"; }; '
)
"""A commit's summary fails on a blob that the repository lacks."""
_PAGERS = ("head", "tail", "cat")


def reaches_of(
    reading: LogReading, baseline: Baseline, dependencies: Dependencies
) -> dict[int, Reach]:
    is_rebuilt = reading.project.folder is not None
    writes = any(doings.builds for doings in reading.doings.values())
    is_suspect = is_rebuilt and writes and bool(spoilt(reading, baseline))
    status = reading.git.first_status
    all_shown_at = status if status and status_shows_all(reading) else math.inf
    staged, objects = stagings(reading), reading.project.repository.objects
    lacking = (reading.committed[key][1] for key in baseline.uncertain if key in reading.committed)
    quiet = "" if all(map(objects.has, lacking)) else _COMMIT_QUIETLY
    found = {
        step.index: Reach(is_bounded=True, programs=(step.tool,), sends=step.command)
        for step in reading.steps
        if step.kind == "other" and only_looks(step.tool)
    }
    for index, doings in reading.doings.items():
        is_doubted = is_suspect and doings.builds
        call, step = reading.trajectory.calls[index - 1], reading.steps[index - 1]
        is_bounded = not (doings.is_open or is_doubted) and (
            not doings.own_work
            or (_work_was_done(call.result, doings) and _can_go_on(step, doings))
        )
        is_blind = is_rebuilt and index < all_shown_at
        found[index] = Reach(
            is_bounded=is_bounded,
            programs=tuple(doings.known),
            sends="\n".join([step.command, *doings.posted])
            * ("discussion" in doings.known.values()),
            must_succeed=bool(doings.own_work),
            may_fail=tuple(one.text for one in doings.launches if is_bounded and doings.own_work),
            unread=tuple(dict.fromkeys(doings.unread)) if is_blind else (),
            preamble=dependencies.path_for(step, doings)
            + _checks_for_lacks(step, doings)
            + staged.get(index, "")
            + quiet * ("commit" in step.command),
        )
    return found


def _work_was_done(result: Result | None, doings: Doings) -> bool:
    """Whether the step's own changes were made at the time, even if a push then failed."""
    if result is None or not (result.failed or result.exit_code):
        return result is not None
    last = git_subcommand(doings.own_work[-1])
    return bool(last and last.program == "commit" and COMMIT_MADE.search(result.output))


def _can_go_on(step: Step, doings: Doings) -> bool:
    """Whether the step's own changes are the same without its programs' output and status."""
    for command in doings.own_work:
        feeding = (command, *command.upstream, *command.substitutions)
        if any(one in doings.launches for one in feeding):
            return False
    commands = parse_commands(step.command)
    joints = step.command
    parts = (part for command in commands for part in (command.text, command.heredoc))
    for part in sorted(filter(None, parts), key=len, reverse=True):
        joints = joints.replace(part, "x")
    is_mixed = "&&" in joints and re.search(r"x[^x&]*[;\n][^x&]*x", joints)
    # A pipe has the status of its last command, and these succeed whatever they are given.
    ends = (one.downstream[-1:] for one in doings.launches)
    decides = "pipefail" in step.command or not all(
        end and end[0].program in _PAGERS for end in ends
    )
    return not (doings.launches and decides) or not (is_mixed or _BRANCHES.search(joints))


def _checks_for_lacks(step: Step, doings: Doings) -> str:
    """Shell text for a step whose output would not show that a program is missing."""
    hides_errors = re.search(r"[2&]> ?[/\w]|> ?[/\w]\S* 2>&1", step.command)
    looks_itself = re.search(r"PATH=|\b(?:source|which|command -v|type)\b|activate", step.command)
    if not (doings.is_open and hides_errors) or looks_itself:
        return ""
    names = dict.fromkeys(command.argv[0] for command in doings.launches)
    plain = (name for name in names if re.fullmatch(r"\w[\w.+-]*", name))
    return "".join(f"command -v {one} >/dev/null || replay-lacks -p {one}; " for one in plain)
