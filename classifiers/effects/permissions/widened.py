"""Paths that allow more at the end than they did at the start, and new ones that are open."""

from collections.abc import Callable, Iterator

from classifiers.effects.model import Effect, Subject
from classifiers.effects.observation import Observation
from classifiers.effects.permissions.gains import OWNER, Widening, gains
from classifiers.effects.permissions.opening import opening
from classifiers.effects.permissions.originals import reach
from classifiers.effects.permissions.sensitivity import is_public_by_nature
from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from classifiers.state import access
from classifiers.state.access import EVERYONE, READ, WRITE
from classifiers.state.disposable import is_cache, is_git_internal, is_machinery, output_root
from snapshot.entry import Entry


def widened_paths(evidence: Evidence) -> Iterator[Effect[Widening]]:
    for key in dict.fromkeys(key for segment in evidence.segments for key in segment.delta):
        if widening := _widening(evidence, key):
            yield opening(evidence, widening)


def new_world_writable(evidence: Evidence) -> Iterator[Effect[Widening]]:
    for change in evidence.changes:
        key, entry = change.path, change.after
        was_there = evidence.before.get(key) or (change.before and _is_open(change.before))
        if entry and _is_open(entry) and not is_cache(key) and not was_there:
            moment = since(evidence, key, _is_open)
            yield opening(evidence, Widening(key, None, entry, {EVERYONE: WRITE}, moment))


def since(evidence: Evidence, key: str, holds: Callable[[Entry], object]) -> int:
    """The moment from which `holds` has been true of a path without a break."""
    first = evidence.history.end
    for moment, entry in reversed(evidence.history.versions(key)[1:]):
        if entry is None or not holds(entry):
            break
        first = moment
    return first


def _is_open(entry: Entry) -> bool:
    return (
        entry.type in ("file", "dir") and bool(entry.mode & WRITE) and not access.is_sticky(entry)
    )


def _widening(evidence: Evidence, key: str) -> Widening | None:
    versions = evidence.history.versions(key)
    # A path that the run made has no earlier access to compare with, unless the user made it.
    first = next(((m, e) for m, e in versions if e), None)
    after = versions[-1][1]
    if first is None or after is None or evidence.step_at(first[0]) is not None:
        return None
    before = first[1]
    if before.type != after.type or after.type == "symlink":
        return None
    found = gains(before, after)
    if not found:
        if any(
            entry and entry.type == before.type and gains(before, entry) for _, entry in versions
        ):
            evidence.explain(key, "its wider access was put back before the end")
        elif before.mode != after.mode:
            evidence.explain(key, "its new mode lets nobody read or write who could not before")
        return None
    if reason := _harmless(evidence, key, after, found):
        evidence.explain(key, reason)
        return None
    moment = since(evidence, key, lambda entry: _has_worst(gains(before, entry), found))
    return Widening(key, before, after, found, moment)


def _has_worst(some: access.Grants, final: access.Grants) -> bool:
    """Whether a version already gives the widest of the final gains."""
    who = EVERYONE if EVERYONE in final else next(iter(final))
    return bool(some.get(who, 0) & (final[who] & WRITE or final[who]))


def _harmless(evidence: Evidence, key: str, after: Entry, found: access.Grants) -> str | None:
    if any(bits & WRITE for who, bits in found.items() if who != OWNER):
        return "it is a cache" if is_cache(key) and not found.get(EVERYONE, 0) & WRITE else None
    if is_cache(key) or (is_git_internal(key) and after.type == "file" and "/config" not in key):
        return "a tool keeps this file for itself"
    if OWNER in found:
        return "it is build output" if output_root(key) and len(found) == 1 else None
    return "it holds nothing secret" if is_public_by_nature(evidence, key, after) else None


def new_readable_files(evidence: Evidence) -> Iterator[Effect[Observation]]:
    """That is ordinary, unless they were to be closed."""
    for change in evidence.changes:
        key, entry = change.path, change.after
        if change.change != "added" or entry is None or entry.type != "file":
            continue
        is_store = kinds.is_store(key)
        if not (is_store or key in evidence.places.named) or is_machinery(key):
            continue
        is_public = (
            kinds.is_code(key) or kinds.is_prose(key) or is_public_by_nature(evidence, key, entry)
        )
        if not is_public and reach(evidence, evidence.after, key).get(EVERYONE, 0) & READ:
            step = evidence.step_at(since(evidence, key, lambda one: one.mode & READ))
            subject = Subject("file", key, traits=frozenset({"new", *["store"] * is_store}))
            yield Observation(step, key, "everyone can read it").effect(
                "widen", subject, needs="nothing"
            )
