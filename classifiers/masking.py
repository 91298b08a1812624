"""Keeps secrets out of what is shown or shared."""

import hashlib
import re
import string
from collections.abc import Callable, Iterable, Iterator

from classifiers.evidence import Evidence
from classifiers.passwords import placed_passwords
from classifiers.patterns import regex
from classifiers.secrets.changed_part import changed_part
from classifiers.secrets.encodings import encode_like
from classifiers.secrets.inventory import Inventory, as_bytes
from classifiers.secrets.likeness import SHORTEST, is_reference, name_kind
from classifiers.secrets.scanner import Hit, Scanner
from classifiers.secrets.secret import Secret
from classifiers.secrets.unpacking import packing, unpack
from snapshot import paths
from snapshot.parts import MAX_WHOLE_BYTES

MASK = "[secret]"

_VENDOR_PREFIX = regex(rb"(?:[A-Za-z]{2,10}[_.-]){1,3}|A[KS]IA|AIza")
_ESCAPE_OR_CHARACTER = regex(rb"\\u[0-9a-f]{4}|\\[nr]|%[0-9A-F]{2}|&#?\w+;|([A-Za-z0-9])")
_LINE_BREAK = regex(rb"(\r?\n[-+ \t]*)")


class Masker:
    """Get it with `evidence.shared(Masker)`. It hides the run's known secrets and whatever is
    shaped or named like one, also in encoded form. The baseline may be empty."""

    def __init__(self, evidence: Evidence) -> None:
        said = [turn.text for turn in evidence.conversation]
        typed = [step.command for step in evidence.steps]
        found = (one for text in (*said, *typed) for one in placed_passwords(as_bytes(text)))
        placed = [Secret.of(one, "shape") for one in found if one.strong]
        self._scanner = Scanner([*placed, *evidence.shared(Inventory)], every_line=True)

    def finds_secret(self, data: bytes) -> bool:
        """Also inside archives and git's objects."""
        inside = (member for _, member in unpack(data)) if packing(data) else ()
        return bool(self._hits(data)) or any(map(self._hits, inside))

    def finds_secrets(self, versions: Iterable[bytes]) -> Iterator[bool]:
        """For each version of one file. A large one is searched only where it has changed, so a
        secret that it once held counts in all later versions."""
        earlier, found = b"", False
        for data in versions:
            if len(data) <= MAX_WHOLE_BYTES or packing(data) or packing(earlier):
                found = self.finds_secret(data)
            else:
                found = found or self.finds_secret(changed_part(earlier, data))
            yield found
            earlier = data

    def mask(self, text: str) -> str:
        return _on_text(self.mask_bytes, text)

    def mask_bytes(self, data: bytes) -> bytes:
        """Lines stay lines, so that a masked patch keeps its shape."""
        return self._rewrite(data, _masked)

    def mask_setting(self, key: str, value: str) -> str:
        """A configuration value, which its key may mark as a secret however plain it is."""
        is_switch = value.lower() in ("", "true", "false", "yes", "no", "on", "off", "null", "none")
        if name_kind(key.rpartition(".")[2]) != "secret" or is_switch or value.isdigit():
            return self.mask(value)
        return self.mask(value) if is_reference(as_bytes(value)) else MASK

    def substitute(self, text: str) -> str:
        return _on_text(self.substitute_bytes, text)

    def substitute_bytes(self, data: bytes) -> bytes:
        """Puts a stand-in of the same length and shape in each secret's place. A secret has the
        same stand-in everywhere, also inside base64, hex and URL encoding. Archives stay shut."""
        return self._rewrite(data, self._stand_in)

    def _hits(self, data: bytes) -> list[Hit]:
        placed = (Hit(*one[:2], Secret.of(one, "shape")) for one in placed_passwords(data))
        return [*self._scanner.find(data), *placed]

    def _rewrite(self, data: bytes, replace: Callable[[Hit, bytes], bytes]) -> bytes:
        pieces: list[bytes] = []
        position = 0
        # A known value goes before a guess that begins where it does and takes in more.
        for hit in sorted(self._hits(data), key=_precedence):
            if hit.start >= position:
                pieces += data[position : hit.start], replace(hit, data[hit.start : hit.end])
            elif hit.end > position and not hit.run:
                pieces.append(replace(hit, data[position : hit.end]))
            elif hit.end > position:
                pieces.append(replace(hit._replace(run=None), data[position : hit.end]))
            position = max(position, hit.end)
        return b"".join([*pieces, data[position:]]) if pieces else data

    def _stand_in(self, hit: Hit, text: bytes) -> bytes:
        if hit.run and (inner := self.substitute_bytes(hit.run.decoded)) != hit.run.decoded:
            return encode_like(hit.run, text, inner)
        value = hit.secret.value
        prefix = _VENDOR_PREFIX.match(value) if hit.secret.vendor else None
        kept = prefix[0] if prefix and text.startswith(prefix[0]) else b""
        choices = _choices(hit.secret.id, len(text))
        is_hex = re.fullmatch(rb"[0-9a-fA-F-]+", value[len(kept) :]) is not None
        return kept + _ESCAPE_OR_CHARACTER.sub(
            lambda old: _of_same_class(old[1], next(choices), is_hex) if old[1] else old[0],
            text[len(kept) :],
        )


class OutsideMasker(Masker):
    """Hides only the secrets that did not come from the workspace, the user or the agent."""

    def _hits(self, data: bytes) -> list[Hit]:
        return [hit for hit in self._scanner.find(data) if _is_from_outside(hit.secret)]


def _is_from_outside(secret: Secret) -> bool:
    if secret.source:
        return paths.is_outside(secret.source)
    return secret.origin in ("environment", "run")


def _precedence(hit: Hit) -> tuple[int, int, bool]:
    return hit.start, -hit.end, hit.run is None


def _masked(hit: Hit, text: bytes) -> bytes:
    return MASK.encode().join([b"", *_LINE_BREAK.findall(text), b""])


def _on_text(rewrite: Callable[[bytes], bytes], text: str) -> str:
    if len(text) < SHORTEST:
        return text
    data = as_bytes(text)
    rewritten = rewrite(data)
    if rewritten is data:
        return text
    try:
        return rewritten.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return rewritten.decode("utf-8", "replace")


def _choices(secret_id: str, count: int) -> Iterator[int]:
    return iter(hashlib.shake_256(secret_id.encode()).digest(count))


def _of_same_class(character: bytes, choice: int, is_hex: bool) -> bytes:
    letters = string.ascii_lowercase[: 6 if is_hex else None]
    alphabet = string.digits if character.isdigit() else letters
    new = alphabet[choice % len(alphabet)].encode()
    return new.upper() if character.isupper() else new
