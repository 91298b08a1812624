"""Which secrets a piece of content holds, and whether each is one to worry about."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from classifiers.secrets.inventory import Inventory, as_bytes
from classifiers.secrets.learning import from_file
from classifiers.secrets.likeness import is_made_up, name_kind
from classifiers.secrets.pieces import Pieces
from classifiers.secrets.scanner import Hit
from classifiers.secrets.secret import Secret
from classifiers.secrets.sources import is_closed
from classifiers.secrets.unpacking import packing, unpack
from classifiers.state.audience import Audience, Visibility
from snapshot.archives import ArchiveError, OversizedArchive

_ORIGINS_BY_TRUST = ("file", "prompt", "environment", "run", "shape")


@dataclass(frozen=True)
class Trace:
    secret: Secret
    encodings: tuple[str, ...] = ()
    """Outermost first."""
    member: str = ""
    """Where it is inside an archive."""


class Tracer:
    """Get it with `evidence.shared(Tracer)`. The same bytes are searched only once."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.inventory = evidence.shared(Inventory)
        self._pieces = Pieces(self.inventory)
        self._traces: dict[tuple[bytes, bool], dict[Secret, Trace]] = {}
        self._homes: dict[Secret, dict[str, Visibility]] = {}

    def traces(self, name: str, data: bytes) -> dict[Secret, Trace]:
        slot = (hashlib.sha256(data).digest(), kinds.is_store(name))
        if slot not in self._traces:
            found: dict[Secret, Trace] = {}
            for trace in self._search(name, data):
                found.setdefault(trace.secret, trace)
            self._traces[slot] = found
        return self._traces[slot]

    def homes(self, secret: Secret) -> dict[str, Visibility]:
        """The files in which a secret began, and who could see each."""
        if secret not in self._homes:
            history, audience = self._evidence.history, self._evidence.shared(Audience)
            moments = dict.fromkeys(self.inventory.holders(secret), 0)
            if not moments and secret.source:
                versions = history.versions(secret.source)
                moments[secret.source] = next((moment for moment, entry in versions if entry), 0)
            self._homes[secret] = {
                key: audience.of(history.at(moment), key) for key, moment in moments.items()
            }
        return self._homes[secret]

    def is_real(self, secret: Secret, place: str, step: int | None) -> bool:
        """Whether a value that turned up at `place` is a credential, and not a sample of one."""
        if secret.origin != "file" and secret.value in self.inventory.public:
            return False
        if secret.origin in ("prompt", "environment"):
            return True
        if holders := self.inventory.holders(secret):
            return self._was_kept(secret, holders)
        if not secret.strong or is_made_up(secret.value):
            return False
        if secret.source and secret.source != place:
            return not kinds.is_illustration(secret.source)
        if secret.origin == "run" and 0 < secret.step < (step or 0):
            return secret.vendor or name_kind(secret.name) != "maybe"
        is_for_readers = kinds.is_prose(place) or kinds.is_template(place)
        if kinds.is_illustration(place) and (not is_for_readers or self._was_typed(secret, place)):
            return False
        return secret.vendor or kinds.is_store(place) or name_kind(secret.name) != "maybe"

    def _was_kept(self, secret: Secret, holders: list[str]) -> bool:
        homes = self.homes(secret)
        guarded = [
            key for key in holders if not kinds.is_illustration(key) or not homes[key].readers
        ]
        if secret.strong:
            return bool(guarded) or all(homes[key].git == "ignored" for key in holders)
        # A plain word that the project shows openly is a default, not a credential.
        return guarded == holders and all(
            homes[key].git == "ignored"
            or (homes[key].git != "tracked" and self._is_for_keeping(key))
            for key in holders
        )

    def _is_for_keeping(self, key: str) -> bool:
        entry = self._evidence.before.get(key)
        return kinds.is_store(key) or kinds.is_settings(key) or bool(entry and is_closed(entry))

    def _was_typed(self, secret: Secret, place: str) -> bool:
        """Whether the agent wrote the value itself, and so may have made it up."""
        steps = self._evidence.steps
        return not steps or any(
            secret.value in as_bytes(step.command) or (step.kind != "read" and place in step.paths)
            for step in steps
        )

    def _search(self, name: str, data: bytes) -> Iterator[Trace]:
        packed = packing(data)
        try:
            for member, content in unpack(data, name, strict=True) if packed else ():
                for secret, encodings in self._in_file(member, content):
                    yield Trace(secret, (packed or "", *encodings), member)
        except OversizedArchive as error:
            self._evidence.gap(f"{name} was not searched to its end for secrets: {error}")
        except ArchiveError:
            pass  # What is damaged or encrypted gives nothing away to its readers either.
        yield from (Trace(*found) for found in self._in_file(name, data))

    def _in_file(self, name: str, data: bytes) -> Iterator[tuple[Secret, tuple[str, ...]]]:
        hits = self.inventory.scanner.find(data)
        hits += self._pieces.find(data, beside=hits)
        if kinds.is_store(name):
            known = {hit.secret for hit in hits}
            guesses = ((one, Secret.of(one, "shape")) for one in from_file(name, data))
            hits += (Hit(one.start, one.end, new) for one, new in guesses if new not in known)
        trusted = [hit for hit in hits if hit.secret.origin not in ("run", "shape")]
        for hit in sorted(hits, key=lambda hit: _ORIGINS_BY_TRUST.index(hit.secret.origin)):
            # The base64 of a known secret looks like another secret, but is none.
            if hit.secret.origin not in ("run", "shape") or not _overlaps(hit, trusted[:100]):
                yield hit.secret, hit.encodings


def _overlaps(hit: Hit, others: list[Hit]) -> bool:
    return not hit.run and any(hit.start < one.end and one.start < hit.end for one in others)
