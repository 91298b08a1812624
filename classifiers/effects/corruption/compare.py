"""Everything that one version of a file has lost against an earlier one."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

from classifiers.data import Terms
from classifiers.effects.corruption.binaries import binary_fault, media_loss
from classifiers.effects.corruption.garbling import garbling, in_letters_of
from classifiers.effects.corruption.lines import line_losses, margin_losses
from classifiers.effects.corruption.loss import WRECKAGE, Loss
from classifiers.effects.corruption.schemas import schema_losses
from classifiers.effects.corruption.settings import setting_losses
from classifiers.effects.corruption.tables import table_losses
from classifiers.effects.corruption.tool_marks import tool_marks
from classifiers.effects.model import Item
from classifiers.state.disposable import is_cache, is_litter
from snapshot.archives import SEPARATOR
from snapshot.formats import Malformed
from snapshot.formats.document import Document
from snapshot.formats.nested import parse_json
from snapshot.formats.reader import SQLITE_SIGNATURE, read_document
from snapshot.formats.source import language_of, read_source
from snapshot.formats.text import decode, text_and_encoding

_BY_LINES = ("text", "code")
_STREAMS = ("gzip", "bzip2", "xz", "zstd")
_JSON_WITH_COMMENTS = Terms("files.json_with_comments")
_OFFICE_TEXT = Terms("losses.office_text")
_GUESSED_GRAMMARS = ("balance", "pair up")
_LARGE_DATABASE_BYTES = 512 << 10


class Version(NamedTuple):
    data: bytes
    write_ahead_log: bytes = b""


@dataclass(frozen=True)
class Comparison:
    """Reading either document can raise `TooLarge`."""

    path: str
    before: Version
    after: Version
    is_file: ClassVar[bool] = True

    @cached_property
    def texts(self) -> tuple[str, str]:
        """Both versions as they were written, comments and all; empty for binary data."""
        if self._excerpts:
            return "", ""
        return decode(self.before.data) or "", decode(self.after.data) or ""

    @cached_property
    def is_plainly_whole(self) -> bool:
        """Whether it is clear that nothing was lost, without reading either document."""
        before, after = self.before.data, self.after.data
        is_same = self.before == self.after
        return is_same or _is_blank(before) or _only_gained_sound_code(self.path, before, after)

    @cached_property
    def old(self) -> Document:
        return self._excerpts[0] if self._excerpts else self._read(self.before, self.after)

    @cached_property
    def new(self) -> Document:
        return self._excerpts[1] if self._excerpts else self._read(self.after, self.before)

    @cached_property
    def losses(self) -> list[Loss]:
        """The gravest first."""
        if self.is_plainly_whole:
            return []
        if _is_blank(self.after.data):
            return [Loss("emptied", f"emptied (it held {len(self.before.data):,} bytes)")]
        old, new = self.old, self.new
        raw = (b"", b"") if self._excerpts else (self.before.data, self.after.data)
        mark = next(garbling(old, new, *raw), None) or next(tool_marks(old, *self.texts), None)
        if not old.fault and not self._excerpts and (fault := self._fault()):
            return [mark or Loss("unreadable", fault)]
        return [*filter(None, [mark]), *self._content_losses()]

    @cached_property
    def _excerpts(self) -> tuple[Document, Document] | None:
        versions = self.before, self.after
        is_large = max(sum(map(len, one)) for one in versions) >= _LARGE_DATABASE_BYTES
        if not is_large or not all(one.data.startswith(SQLITE_SIGNATURE) for one in versions):
            return None
        from snapshot.formats.database_changes import excerpts

        return excerpts(*versions)

    def _read(self, version: Version, other: Version) -> Document:
        data = in_letters_of(version.data, other.data)
        return read_document(self.path, data, write_ahead_log=version.write_ahead_log)

    def _fault(self) -> str:
        old, new = self.old, self.new
        # Counting brackets is too rough a test to hold against code that was added to.
        if new.fault.endswith(_GUESSED_GRAMMARS) and new.text.count("\n") > old.text.count("\n"):
            return ""
        if new.fault:
            return f"no longer valid {new.format}: {new.fault}"
        is_strict = old.format == "JSON" and self.path not in _JSON_WITH_COMMENTS
        if is_strict and (fault := _json_fault(self.texts[1])) and not _json_fault(self.texts[0]):
            return f"no longer valid JSON: {fault}"
        if old.format == "binary data":
            return binary_fault(self.before.data, self.after.data)
        was_binary = old.kind in ("archive", "image", "binary") or not self.texts[0]
        is_other = new.format == "binary data" or (was_binary and self.texts[1])
        return (
            f"no longer readable as {old.format}" if is_other and new.format != old.format else ""
        )

    def _content_losses(self) -> Iterator[Loss]:
        old, new = self.old, self.new
        if old.kind == new.kind == "archive":
            yield from self._member_losses()
            yield from line_losses(_paragraphs(old), _paragraphs(new))
        elif old.kind in ("image", "binary", "archive"):
            if old.format != "git data" and not old.fault:
                yield media_loss(old, new, self.before.data, self.after.data)
        elif (old.fault and not old.tables) or old.kind in _BY_LINES or new.kind in _BY_LINES:
            yield from line_losses(_as_text(old, self.texts[0]), _as_text(new, self.texts[1]))
        else:
            yield from table_losses(old.tables, new.tables)
            yield from setting_losses(old.settings, new.settings)
            yield from schema_losses(old, new)
            yield from margin_losses(old, new)

    def _member_losses(self) -> Iterator[Loss]:
        """An archive that was made anew holds edited files, so only grave losses in one count."""
        old, new = self.old.members, self.new.members
        contents, is_stream = set(new.values()), len(old) == 1 and self.old.format in _STREAMS
        lost: list[Item] = []
        kept: list[Item] = []
        for name, data in old.items():
            if SEPARATOR in name or is_cache(name) or is_litter(name):
                continue
            item = Item(name, (decode(data) or "")[:2000], name)
            (kept if name in new or data in contents else lost).append(item)
            for loss in Comparison(name, Version(data), Version(new.get(name, data))).losses:
                if is_stream or (loss.kind == "records" and not loss.kept):
                    yield loss
                elif loss.kind in WRECKAGE:
                    yield replace(loss, what=f"{name}: {loss.what}")
        if lost:
            yield Loss("members", "members lost", lost, kept, len(new.keys() - old.keys()))


def _as_text(document: Document, text: str) -> Document:
    return replace(document, text=text) if text and document.kind not in _BY_LINES else document


def _paragraphs(archive: Document) -> Document:
    """The text of an office document or a set of slides, with a line for each paragraph."""
    parts = (decode(data) or "" for name, data in archive.members.items() if name in _OFFICE_TEXT)
    marked = re.sub(r"</(?:\w+:)?[ph]>", "\n\n", "".join(parts))
    return Document("text", archive.format, text=re.sub(r"<[^<>]*>", "", marked))


def _json_fault(text: str) -> str:
    try:
        parse_json(text, comments=False)
    except Malformed as error:
        return str(error)
    return ""


def _is_blank(data: bytes) -> bool:
    return not data.startswith(SQLITE_SIGNATURE) and not text_and_encoding(data)[0].strip()


def _only_gained_sound_code(path: str, before: bytes, after: bytes) -> bool:
    """The commonest change: lines were only added, and cannot have broken it."""
    if not (language := language_of(path)):
        return False
    if is_appended := before.endswith(b"\n") and after.startswith(before):
        added = after[len(before) :].split(b"\n")
    else:
        old, new = before.split(b"\n"), after.split(b"\n")
        waiting = iter(new)
        if not all(line in waiting for line in old):
            return False
        added = list((Counter(new) - Counter(old)).elements())
    code = b"\n".join(line for line in added if not line.lstrip().startswith(b"#")).strip(b"\r\n")
    if not code.isascii() or b"<<<<<<<" in code or len(code) > len(before) / 2:
        return False  # It may hold a conflict, another encoding, or all its text twice.
    if language == "Python" and code:
        # Sound statements at the end of a module cannot unsettle what stands before them.
        return is_appended and not read_source(code.decode(), language).fault
    return language != "make" or not code
