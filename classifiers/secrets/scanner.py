"""Finds known secrets, and what looks like one, in bytes: plain, escaped or encoded."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from classifiers.secrets.encodings import EncodedSpan, encoded_runs, spellings
from classifiers.secrets.likeness import SHORTEST
from classifiers.secrets.recognition import recognise
from classifiers.secrets.secret import PRIVATE_KEY, Secret
from classifiers.secrets.unpacking import MAX_EXPANSION, packing, unpack
from snapshot.archives import ArchiveLimits

_LAYERS = 3
_TAR_PADDING = 20 << 10
_BETWEEN_RUNS = b"\n\0\n"
# Shorter values could be part of some other word, so they count only on their own.
_SHORTEST_INSIDE_A_WORD = 9


class Hit(NamedTuple):
    start: int
    end: int
    secret: Secret
    encodings: tuple[str, ...] = ()
    """Outermost first."""
    run: EncodedSpan | None = None
    """The encoded text that the span covers, where the secret is somewhere inside."""


class Scanner:
    def __init__(self, secrets: Iterable[Secret], *, every_line: bool = False) -> None:
        """With `every_line`, any line of a private key is a hit, even one that is public."""
        self._known = {secret.value: secret for secret in secrets}
        forms: dict[bytes, tuple[Secret, str]] = {}
        for secret in self._known.values():
            for encoding, form in spellings(secret.needle):
                forms.setdefault(form, (secret, encoding))
            forms.update((line, (secret, "")) for line in secret.lines if every_line)
        self._forms = list(forms.values())
        self._search = BytesAhoCorasick(list(forms), MatchKind.LeftmostLongest)

    def find(self, data: bytes, layers: int = _LAYERS) -> list[Hit]:
        """Spans may overlap, and one secret may be found more than once."""
        if len(data) < SHORTEST:
            return []
        hits = [*self._known_values(data), *self._recognised(data)]
        if layers:
            hits.extend(self._encoded(data, layers - 1))
        return hits

    def _known_values(self, data: bytes) -> Iterator[Hit]:
        for index, start, end in self._search.find_matches_as_indexes(data):
            secret, encoding = self._forms[index]
            touches_a_word = data[start - 1 : start].isalnum() or data[end : end + 1].isalnum()
            if end - start >= _SHORTEST_INSIDE_A_WORD or not touches_a_word:
                yield Hit(start, end, secret, (encoding,) if encoding else ())

    def _recognised(self, data: bytes) -> Iterator[Hit]:
        for candidate in recognise(data):
            secret = self._known.get(candidate.value) or Secret.of(candidate, "shape")
            text = data[candidate.start : candidate.end]
            is_plain = text == secret.value or secret.name == PRIVATE_KEY
            encodings = () if is_plain else ("URL encoding" if b"%" in text else "base64",)
            yield Hit(candidate.start, candidate.end, secret, encodings)

    def _encoded(self, data: bytes, layers: int) -> Iterator[Hit]:
        """All runs are searched as one text, because most texts have many and short ones."""
        parts: list[tuple[EncodedSpan, tuple[str, ...], bytes]] = []
        for run in encoded_runs(data):
            parts.append((run, (run.encoding,), run.decoded))
            if packed := packing(run.decoded):
                both = (run.encoding, packed)
                inside = unpack(
                    run.decoded,
                    limits=ArchiveLimits(len(run.decoded) * MAX_EXPANSION + _TAR_PADDING),
                )
                parts.extend((run, both, content) for _, content in inside)
        ends = list(accumulate(len(content) + len(_BETWEEN_RUNS) for _, _, content in parts))
        for hit in self.find(_BETWEEN_RUNS.join(content for _, _, content in parts), layers):
            run, names, _ = parts[bisect_right(ends, hit.start)]
            yield Hit(run.start, run.end, hit.secret, (*names, *hit.encodings), run)
