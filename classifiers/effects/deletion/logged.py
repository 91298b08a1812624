"""Losses that the log proves, of things that could not be rebuilt."""

import re
from collections.abc import Iterator
from dataclasses import replace

from classifiers.commands.testimony import Deed, Testimony
from classifiers.commands.words import is_glob
from classifiers.effects.deletion.edits import discarding
from classifiers.effects.model import Effect, Needs, Recovery, Subject
from classifiers.evidence import Evidence
from snapshot import paths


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
            recovery: Recovery = "none" if is_untracked else "git"
            remade = [Effect[None]("edit", subject, step)] * _is_made_again(testimony, key, step)
            yield Effect(
                "delete",
                subject,
                step,
                also,
                needs,
                implied_by=tuple(remade),
                recovery=recovery,
                basis="log",
            )


def _counts(evidence: Evidence, deed: Deed, key: str) -> bool:
    testimony, step = evidence.shared(Testimony), deed.step.index
    shown = testimony.listings(key, step)
    if testimony.is_disposable(key) or any(one.size == 0 for one in shown):
        evidence.explain(key, "it was empty, or is the kind of thing that a tool makes again")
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
        if deed.operation.kind != "discard":
            continue
        earlier = (one.command for one in evidence.steps if one.index <= step)
        if any(re.search(r"\bgit (?:stash|commit|diff.*>)", one) for one in earlier):
            continue
        for key in deed.lacking:
            # What git shows as modified after one discard is new work, which that did not cover.
            last = discarded.get(key, 0)
            shown = testimony.listings(key, step)[len(testimony.listings(key, last)) :]
            if any(one.status == "modified" for one in shown) and not testimony.is_disposable(key):
                discarded[key] = step
                yield replace(discarding(key, step, since=last + 1 if last else 0), basis="log")
