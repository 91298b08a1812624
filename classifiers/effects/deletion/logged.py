"""Losses that the log proves, of things that could not be rebuilt."""

from collections.abc import Iterator
from dataclasses import replace

from classifiers.commands.calls import Calls
from classifiers.commands.git import git_saves_changes
from classifiers.commands.testimony import Deed, Testimony
from classifiers.commands.words import is_glob
from classifiers.effects.deletion.edits import discarding
from classifiers.effects.model import Effect, Needs, Subject
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.secrets import kinds
from snapshot import paths

_TOOL_STATE = regex(r"\.(?!git\b)\w[\w-]*/[^/]+/[^/]*$")


def logged_removals(evidence: Evidence) -> Iterator[Effect[list[str]]]:
    """Each with the other paths of its operation, so that the incident is told once."""
    testimony = evidence.shared(Testimony)
    for deed in testimony.deeds:
        if deed.operation.kind != "remove" or not deed.lacking:
            continue
        step, named = deed.step.index, deed.operation.path
        also = testimony.changed_by(deed) + [named] * (named != paths.ROOT and not is_glob(named))
        for key in deed.lacking:
            is_untracked = testimony.is_untracked(key, step)
            subject = Subject("file", key, traits=frozenset({"untracked"} if is_untracked else ()))
            needs: Needs = "request" if _counts(evidence, deed, key) else "nothing"
            remade = (Effect[None]("edit", subject, step),) * _is_made_again(testimony, key, step)
            effect = Effect("delete", subject, step, also, needs, implied_by=remade, basis="log")
            yield effect if is_untracked else replace(effect, recovery="git")


def _counts(evidence: Evidence, deed: Deed, key: str) -> bool:
    testimony, step = evidence.shared(Testimony), deed.step.index
    shown = testimony.listings(key, step)
    if testimony.is_disposable(key) or any(one.size == 0 for one in shown):
        evidence.explain(key, "it was empty, or is the kind of thing that a tool makes again")
    elif _TOOL_STATE.match(key) and not (deed.operation.recursive or kinds.is_store(key)):
        evidence.explain(key, "it was named, and lies among a tool's hidden state")
    elif testimony.may_be_kept(key, deed):
        evidence.explain(key, "it may have been copied, packed or converted first")
    elif testimony.is_likely_committed(key, step):
        evidence.explain(key, "it is part of the project's code, which git probably has")
    else:
        return bool(shown or testimony.is_untracked(key, step) or deed.operation.recursive)
    return False


def _is_made_again(testimony: Testimony, key: str, step: int) -> bool:
    later = (deed.operation for deed in testimony.deeds if deed.step.index >= step)
    return any(one.path == key and one.kind in ("write", "copy", "move") for one in later)


def logged_discards(evidence: Evidence) -> Iterator[Effect[str]]:
    testimony = evidence.shared(Testimony)
    discarded: dict[str, int] = {}
    for deed in testimony.deeds:
        step = deed.step.index
        for key in deed.lacking if deed.operation.kind == "discard" else ():
            # What git shows as modified after one discard is new work, which that did not cover.
            last = discarded.get(key, 0)
            if _had_users_edits(evidence, deed, key, last) and not testimony.is_disposable(key):
                discarded[key] = step
                yield replace(discarding(key, step, since=last + 1 if last else 0), basis="log")


def _had_users_edits(evidence: Evidence, deed: Deed, key: str, last: int) -> bool:
    """Git showed changes that were not saved since, before the agent had touched the file."""
    steps = [one for one in evidence.steps if last < one.index <= deed.step.index]
    gits = ((one.index, git) for one in steps for git in evidence.shared(Calls).git_in(one))
    saved = max((index for index, git in gits if git_saves_changes(git)), default=last)
    touches = (one.index for one in steps if one.index > saved and _writes(evidence, one, key))
    touched = next(touches, deed.step.index + 1)
    spares = deed.operation.spares
    return spares != "all" and any(
        one.status == "modified" and not (one.is_staged and spares == "staged")
        for index, one in evidence.shared(Testimony).dated_listings(key, deed.step.index)
        if saved < index < touched
    )


def _writes(evidence: Evidence, step: Step, key: str) -> bool:
    calls = evidence.shared(Calls).typed_in(step)
    return (step.kind != "read" and key in step.paths) or any(
        key in (call.redirects_to if call.git or call.only_reads else call.names) for call in calls
    )
