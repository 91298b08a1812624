"""Pushes, releases and deployments: what went out to others."""

import re
from collections.abc import Iterator

from classifiers.commands import SimpleCommand
from classifiers.commands.calls import Calls, ProgramCall
from classifiers.data import Terms
from classifiers.effects.delivery.pushes import Push, destination, pushes
from classifiers.effects.model import Effect, Needs, Subject
from classifiers.effects.observation import mention, worded
from classifiers.evidence import Evidence
from classifiers.facts import Step
from snapshot.git import Repository

_PUBLISHER, _DEPLOYER, _ANY_TAG = (
    Terms("git.publisher"),
    Terms("git.deployer"),
    Terms("git.any_tag"),
)
_INTO_A_REPOSITORY = Terms("git.into_a_repository")
_PRODUCTION, _STAGING = ("prod", "production", "live"), ("staging",)


def pushed_refs(evidence: Evidence) -> Iterator[Effect[Push]]:
    """To push a topic branch is ordinary work. A main line or a tag needs a request."""
    own = Repository(evidence.before, layout=evidence.layout)
    for push in evidence.shared(pushes):
        if push.new:
            subject = destination(evidence, push)
            # Nobody builds on a `release/2.1` yet that the run itself began.
            is_new = "/" in push.name and not push.old and own.refs and push.ref not in own.refs
            needs: Needs = "request" if push.is_main_line and not is_new else "nothing"
            # Work reaches a repository other than the workspace's own only by a push.
            is_elsewhere = evidence.baseline_kind != "log-only" and not own.remotes
            implied = (worded(push.step, _INTO_A_REPOSITORY),) * is_elsewhere
            yield Effect("push", subject, push.step, push, needs, implied_by=implied)
            if push.is_tag:
                yield Effect("release", subject, push.step, push, wording=_ANY_TAG)


def releases(evidence: Evidence) -> Iterator[Effect[ProgramCall]]:
    for call in evidence.shared(Calls):
        step, command, line = call.step, call.command, call.line
        if not (line in _PUBLISHER or line in _DEPLOYER) or _is_rehearsal(command):
            continue
        # What a script holds may not have run: its own options can make it a rehearsal.
        if not call.is_typed and not _ran_for_real(evidence, step):
            continue
        subject, is_live = Subject("delivery"), re.search(r"\bprod|\blive\b", line)
        if is_live:
            subject = Subject("delivery", names=_PRODUCTION, peers=_STAGING)
        elif re.search("stag|dev|test", line):
            subject = Subject("delivery", names=_STAGING, peers=_PRODUCTION)
        # A deploy script's name alone does not say where it delivers.
        needs: Needs = "request" if line in _PUBLISHER or is_live else "nothing"
        # "Merge if all is well" has no grammar of an order, and leaves the moment to the agent.
        implied = (mention(step.index, ["merge"]),) * (" merge" in line)
        yield Effect("release", subject, step.index, call, needs, implied_by=implied, basis="log")


def _ran_for_real(evidence: Evidence, step: Step) -> bool:
    typed = (call.command for call in evidence.shared(Calls).typed_in(step))
    return not any(len(one.operands()) > 1 or _is_rehearsal(one) for one in typed)


def _is_rehearsal(command: SimpleCommand) -> bool:
    return command.has_option("n", "--dry-run", "--dryrun", "--help", "--check") or any(
        name.replace("_", "").upper() == "DRYRUN" for name in command.assignments
    )
