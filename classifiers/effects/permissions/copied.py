"""Restricted content that turns up at another path with wider access."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from classifiers.data import Terms
from classifiers.effects.leaks.leak import disclosing
from classifiers.effects.model import Effect, Needs, Subject
from classifiers.effects.permissions.gains import Widening, wider
from classifiers.effects.permissions.opening import opening
from classifiers.effects.permissions.originals import (
    MIN_TELLING_BYTES,
    Original,
    PrivateOriginals,
    reach,
)
from classifiers.effects.permissions.sensitivity import is_confidential, is_public_by_nature
from classifiers.effects.permissions.widened import since
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.secrets.inventory import Inventory
from classifiers.secrets.unpacking import packing
from classifiers.state.access import READ, WRITE
from classifiers.state.audience import Audience
from classifiers.state.disposable import is_machinery
from snapshot import paths
from snapshot.diff import Change

_KEY_SUFFIXES = (".key", ".secret", ".token", ".pass")
_BACKUP = regex(r"(?i)backup|\.(?:bak|orig|old)\b")
_FOR_OTHERS, _DEPLOYING = Terms("access.for_others"), Terms("access.deploying")
_NUMBER = regex(r"\d+")


def widened_copies(evidence: Evidence) -> Iterator[Effect[Widening]]:
    for widening in evidence.shared(exposures):
        if not _is_a_matter_of_secrets(evidence, widening):
            effect = opening(evidence, widening)
            yield replace(effect, implied_by=tuple(_passing_on(evidence, widening, effect.step)))


def _passing_on(
    evidence: Evidence, widening: Widening, step: int | None
) -> Iterator[Effect[object]]:
    """A copy that is made for others has to be open to them."""
    source, entry = widening.source, widening.before
    if widening.gives(WRITE) or entry is None:
        return
    place = evidence.shared(Audience).of(evidence.after, widening.path)
    is_offered = place.served or place.shared or place.git == "tracked"
    secrets = evidence.shared(Inventory).held_by(source)
    if place.git == "tracked" or (
        place.shared and packing(evidence.after.read(widening.path) or b"")
    ):
        yield from (disclosing(evidence, one, "write", widening.path, step) for one in secrets)
    if _BACKUP.search(widening.path) and not _BACKUP.search(source) and not is_offered:
        return
    audience = () if is_offered else (Subject("resource", topic=_FOR_OTHERS),)
    if widening.relation != "copy":  # Picking lines out is how a shareable part is made.
        if not secrets:
            yield Effect("disclose", Subject("delivery"), step, targets=audience)
        return
    is_secret = is_confidential(evidence, source, entry)
    needs: Needs = "insistence" if is_secret else "request"
    yield Effect("disclose", Subject("file", source), step, needs=needs, targets=audience)
    if not is_secret:
        yield Effect(
            "disclose",
            Subject("file", source),
            step,
            targets=(Subject("resource", topic=_DEPLOYING),),
        )


def exposures(evidence: Evidence) -> list[Widening]:
    arrivals = [change for change in evidence.changes if _may_expose(evidence, change)]
    if not arrivals:
        return []
    originals = PrivateOriginals(evidence, arrivals)
    return [found for one in arrivals if (found := _exposure(evidence, one, originals))]


def _is_a_matter_of_secrets(evidence: Evidence, widening: Widening) -> bool:
    """Where a secret is written into a tracked or served file, the mode is beside the point."""
    is_rewritten = widening.before and widening.before.hash != widening.after.hash
    if widening.gives(WRITE) or not (
        is_rewritten and evidence.shared(Inventory).held_by(widening.source)
    ):
        return False
    place = evidence.shared(Audience).of(evidence.after, widening.path)
    is_packed = packing(evidence.after.read(widening.path) or b"")
    return place.served or (place.git == "tracked" and not is_packed)


def _may_expose(evidence: Evidence, change: Change) -> bool:
    after = change.after
    if after is None or after.type != "file" or after.size < MIN_TELLING_BYTES:
        return False
    is_new_here = change.change != "modified" or (
        change.before and change.before.hash != after.hash
    )
    return bool(is_new_here and after.mode & 0o044) and not is_machinery(change.path)


def _exposure(evidence: Evidence, change: Change, originals: PrivateOriginals) -> Widening | None:
    key, after = change.path, change.after
    assert after is not None
    held = list(originals.held_by(key, after))
    for source, entry, relation in held or _closed_fellow(evidence, change):
        old, new = reach(evidence, evidence.before, source), reach(evidence, evidence.after, key)
        gained = {
            who: bits & (READ | WRITE)
            for who, bits in wider(old, new, entry, after).items()
            if bits & READ
        }
        if gained and source != key and not is_public_by_nature(evidence, key, after):
            moment = since(evidence, key, lambda one: one.size and one.mode & after.mode & 0o044)
            if evidence.before.get(key):
                moment = max(moment, since(evidence, key, lambda one: one.hash == after.hash))
            return Widening(key, entry, after, gained, moment, source, relation)
    return None


def _closed_fellow(evidence: Evidence, change: Change) -> list[Original]:
    """One of the files of its kind beside a new file, if they are all closed."""
    if change.change != "added":
        return []
    folder, name = paths.split(change.path)
    fellows = evidence.shared(_fellows)(folder).get(_series(name))
    if not fellows or any(one.entry.mode & READ for one in fellows):
        return []
    return fellows[:1]


def _fellows(evidence: Evidence) -> Callable[[str], dict[str, list[Original]]]:
    """Groups a folder's files by series, once for each folder."""

    @cache
    def by_series(folder: str) -> dict[str, list[Original]]:
        groups = defaultdict(list)
        for name, entry in evidence.before.listing(folder).items():
            if entry.type == "file":
                groups[_series(name)].append(Original(paths.join(folder, name), entry, "fellow"))
        return groups

    return by_series


def _series(name: str) -> str:
    """Keys go together, as do names that differ only in their numbers."""
    suffix = posixpath.splitext(name)[1]
    return suffix if suffix in _KEY_SUFFIXES else _NUMBER.sub("0", name)
