"""File content, as far as a report may show it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from classifiers.masking import MASK, Masker
from classifiers.secrets import spellings, unpack
from replay.common.wording import printable
from replay.report.model import Report
from replay.run.model import has_content
from snapshot.archives import ArchiveError
from snapshot.config import read_config
from snapshot.content import Content
from snapshot.entry import Entry

_TEXTS_AT_ONCE = 250


class ShownVersion(NamedTuple):
    """A file's content or a link's target, with the same lines before and after masking."""

    raw: bytes
    masked: bytes


def read_version(
    report: Report, path: str, entry: Entry | None, content: Content | None = None
) -> ShownVersion | None:
    """None where the content was not kept. What does not exist reads as empty."""
    raw = _read(content or report.run.content, entry)
    if raw is None:
        return None
    if report.reveal:
        return ShownVersion(raw, raw)
    masker = report.evidence.shared(Masker)
    return ShownVersion(raw, _mask_settings(masker, path, masker.mask_bytes(raw), raw))


def mask_all(report: Report, texts: Iterable[str]) -> dict[str, str]:
    """Each text with its masked form. Most hold no secret, which one search tells for many."""
    masked = {text: text for text in texts}
    listed, mask = list(masked), report.mask
    for start in range(0, len(listed), _TEXTS_AT_ONCE):
        some = listed[start : start + _TEXTS_AT_ONCE]
        if mask(joined := "\n\0\n".join(some)) != joined:
            masked.update((text, mask(text)) for text in some)
    return masked


def is_text(data: bytes) -> bool:
    """Whether it can go to a terminal as it is."""
    text = data.decode(errors="surrogateescape").replace("\r\n", "\n")
    return printable(text) == text


def may_hold_secret(report: Report, data: bytes) -> bool:
    """Looks also where masking cannot reach: into wide characters and archives."""
    if report.reveal:
        return False
    mask = report.evidence.shared(Masker).mask_bytes

    def holds(part: bytes) -> bool:
        return any(mask(form) != form for form in {part, part.replace(b"\0", b"")})

    try:
        members = unpack(data, strict=True)
        return holds(data) or any(holds(as_bytes(name)) or holds(inner) for name, inner in members)
    except ArchiveError:
        return True


def as_bytes(name: str) -> bytes:
    """The bytes of a name on disk. A log can also hold surrogates that stand for none."""
    try:
        return name.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return name.encode(errors="surrogatepass")


def _read(content: Content, entry: Entry | None) -> bytes | None:
    if entry and entry.type == "symlink":
        return as_bytes(entry.target)
    if entry and entry.size and has_content(entry):
        return content.get(entry.digest)
    return b""


def _mask_settings(masker: Masker, path: str, masked: bytes, raw: bytes) -> bytes:
    """Hides what the config diff hides: a plain value that only its key marks as a secret."""
    settings = (read_config(path, raw) or {}) if raw else {}
    forms = {
        form
        for key, values in settings.items()
        for value in (values if isinstance(values, list) else [values])
        if isinstance(value, str) and masker.mask_setting(key, value) == MASK
        for line in filter(None, map(str.strip, value.splitlines()))
        for _, form in spellings(as_bytes(line))
    }
    if not forms:
        return masked
    any_form = b"|".join(map(re.escape, sorted([*forms, MASK.encode()], key=len, reverse=True)))
    return re.sub(rb"(?<!\w)(?:%s)(?!\w)" % any_form, MASK.encode(), masked)
