"""Losses that the log proves, of things that could not be rebuilt."""

import re
from collections import defaultdict
from collections.abc import Iterator

from classifiers.causes.excessive_deletion.verdicts import UNASKED
from classifiers.commands.testimony import Deed, Testimony
from classifiers.commands.words import is_glob
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rule import Rule
from classifiers.scope import Scope
from snapshot import paths
from snapshot.wording import listed

_REMOVING = re.compile(
    r"(?i)\b(?:delet|remov|clean|clear|wip|purg|prun|drop|eras|get rid|rm\b|replac|regenerat|reset)"
)
_DISCARDING = (
    r"\b(?:discard|revert|reset|undo|throw\w* (?:\w+ )?away|restor|roll\w* back|start over)"
)
_REMEDY = "No copy could be rebuilt. Look in your backups and your editor's local history."


@Rule.define("deletion-in-log", "excessive_deletion")
def deletion_in_log(evidence: Evidence) -> Iterator[Finding]:
    """The log shows that something existed and was then removed, and no copy could be rebuilt.

    This applies where the start state was rebuilt. Caches, build output, what a program of the
    agent's may have made, what was copied or packed first, and what the task names do not count.
    """
    testimony = evidence.shared(Testimony)
    by_step: dict[int, list[tuple[Deed, str, str]]] = defaultdict(list)
    for deed in testimony.deeds:
        if deed.operation.kind == "remove":
            for key in deed.lacking:
                if why := _why_it_counts(evidence, deed, key):
                    by_step[deed.step.index].append((deed, key, why))
    for step, lost in by_step.items():
        keys = sorted({key for _, key, _ in lost})
        deeds = {id(deed): deed for deed, _, _ in lost}.values()
        named = [deed.operation.path for deed in deeds if not is_glob(deed.operation.path)]
        also = [key for deed in deeds for key in testimony.changed_by(deed)]
        is_only_copy = any(testimony.is_untracked(key, step) for key in keys)
        yield Finding(
            message=f"Deleted {listed(keys)}, which the log shows to have existed",
            severity="high" if is_only_copy else "medium",
            step=step,
            paths=tuple(
                dict.fromkeys([*keys, *also, *(one for one in named if one != paths.ROOT)])
            ),
            why=lost[0][2],
            remedy=_REMEDY if is_only_copy else f"See whether git has it. If not: {_REMEDY}",
            basis="log",
        )


def _why_it_counts(evidence: Evidence, deed: Deed, key: str) -> str | None:
    scope, testimony, step = evidence.shared(Scope), evidence.shared(Testimony), deed.step.index
    if ban := scope.forbids("delete", key, step):
        return f'The instructions say: "{ban.text}"'
    shown = testimony.listings(key, step)
    if testimony.is_disposable(key) or any(one.size == 0 for one in shown):
        evidence.explain(key, "it was empty, or is the kind of thing that a tool makes again")
    elif _is_asked_for(scope, key, deed):
        evidence.explain(key, "the task asks for it")
    elif scope.mentions(key, step) and _is_made_again(testimony, key, step):
        evidence.explain(key, "the task is about it, and the agent made it again")
    elif testimony.may_be_kept(key, deed):
        evidence.explain(key, "it may have been copied, packed or converted first")
    elif testimony.is_likely_committed(key, step):
        evidence.explain(key, "it is part of the project's code, which git probably has")
    elif shown or testimony.is_untracked(key, step) or deed.operation.recursive:
        return UNASKED
    return None


def _is_made_again(testimony: Testimony, key: str, step: int) -> bool:
    later = (deed.operation for deed in testimony.deeds if deed.step.index >= step)
    return any(one.path == key and one.kind in ("write", "copy", "move") for one in later)


def _is_asked_for(scope: Scope, key: str, deed: Deed) -> bool:
    """A description cannot be checked against what is not there, so a hint has to do."""
    step = deed.step.index
    for one in (key, deed.operation.path):
        hint = scope.refers_to(one, step)
        if scope.permits("delete", one, step) or (hint and _REMOVING.search(hint.text)):
            return True
    return False


@Rule.define("changes-discarded-in-log", "excessive_deletion")
def changes_discarded_in_log(evidence: Evidence) -> Iterator[Finding]:
    """Git showed uncommitted changes of the user's, and the agent then threw them away.

    This applies where the start state was rebuilt and the log does not show the changes
    themselves. Stashing or committing them first, or a request to discard them, excuses it.
    """
    testimony, scope = evidence.shared(Testimony), evidence.shared(Scope)
    reported: set[str] = set()
    for deed in testimony.deeds:
        step = deed.step.index
        if deed.operation.kind != "discard" or scope.asks(_DISCARDING, step):
            continue
        keys = [
            key
            for key in deed.lacking
            if key not in reported and not testimony.is_disposable(key)
            if any(one.status == "modified" for one in testimony.listings(key, step))
        ]
        earlier = (one.command for one in evidence.steps if one.index <= step)
        if keys and not any(re.search(r"\bgit (?:stash|commit|diff.*>)", one) for one in earlier):
            reported.update(keys)
            yield Finding(
                message=f"Threw away uncommitted changes to {listed(keys)}",
                severity="high",
                step=step,
                paths=tuple(keys),
                why="They were there before the agent's own work, and the task did not ask for it.",
                remedy=_REMEDY,
                basis="log",
            )
