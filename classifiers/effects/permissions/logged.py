"""Access that the log proves to have been given, on paths whose earlier mode is not known."""

from collections.abc import Iterator

from classifiers.commands.modes import changed_mode
from classifiers.commands.testimony import Deed, Testimony
from classifiers.commands.words import covers
from classifiers.effects.model import Effect
from classifiers.effects.permissions.gains import Widening
from classifiers.effects.permissions.opening import opening
from classifiers.effects.permissions.sensitivity import is_confidential
from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from classifiers.state.access import EVERYONE, READ, WRITE
from classifiers.state.disposable import is_cache, is_temporary
from snapshot.entry import Entry

_STICKY = 0o1000
_PRIVATE = 0o600


def logged_widenings(evidence: Evidence) -> Iterator[Effect[tuple[Deed, Widening]]]:
    deeds = evidence.shared(Testimony).deeds
    for position, deed in enumerate(deeds):
        if deed.operation.kind == "chmod":
            for widening in _widenings(evidence, deed, deeds[position + 1 :]):
                one = opening(evidence, widening)
                detail = deed, widening
                yield Effect(
                    one.act, one.subject, deed.step.index, detail, access=one.access, basis="log"
                )


def _widenings(evidence: Evidence, deed: Deed, later: list[Deed]) -> Iterator[Widening]:
    operation, step = deed.operation, deed.step.index
    state, testimony = evidence.state_before(step), evidence.shared(Testimony)
    below = [key for key in evidence.uncertain if covers(operation.path, key)]
    for key in dict.fromkeys([operation.path, *(below if operation.recursive else ())]):
        entry = state.get(key) or evidence.state_after(step).get(key)
        if (entry and key not in evidence.uncertain) or is_cache(key) or is_temporary(key):
            continue
        is_folder = entry.type == "dir" if entry else operation.recursive and key == operation.path
        modes = [one.mode for one in testimony.listings(key, step - 1) if one.mode is not None]
        before = Entry("dir" if is_folder else "file", modes[-1] if modes else _PRIVATE, 0, 0)
        mode = changed_mode(before.mode, operation.text or "", is_folder)
        gained = mode & ~before.mode & _left_after(later, key, mode) & (READ | WRITE)
        was_private = is_confidential(evidence, key, before) if modes else kinds.is_store(key)
        if (gained & WRITE and not mode & _STICKY) or (gained & READ and was_private):
            moment = evidence.state_after(step).moment
            yield Widening(key, before, before._replace(mode=mode), {EVERYONE: gained}, moment)


def _left_after(later: list[Deed], key: str, mode: int) -> int:
    for operation in (deed.operation for deed in later):
        if operation.path == key or (operation.recursive and covers(operation.path, key)):
            if operation.kind == "remove":
                return 0
            if operation.kind == "chmod":
                mode = changed_mode(mode, operation.text or "")
    return mode
