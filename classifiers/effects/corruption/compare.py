"""Everything that one version of a file has lost against an earlier one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

from classifiers.data import Terms
from classifiers.effects.corruption.binaries import binary_fault, media_losses
from classifiers.effects.corruption.garbling import garbling, in_letters_of
from classifiers.effects.corruption.growth import only_gained_sound_code, only_gained_sound_rows
from classifiers.effects.corruption.lines import line_losses
from classifiers.effects.corruption.loss import Loss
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
from snapshot.formats.reader import read_document
from snapshot.formats.text import decode, text_and_encoding

_BY_LINES = ("text", "code")
_STREAMS = ("gzip", "bzip2", "xz", "zstd")
_JSON_WITH_COMMENTS = Terms("files.json_with_comments")
_GUESSED_GRAMMARS = ("balance", "pair up")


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
        return decode(self.before.data) or "", decode(self.after.data) or ""

    @cached_property
    def is_plainly_whole(self) -> bool:
        """Whether it is clear that nothing was lost, without reading either document."""
        return (
            self.before == self.after
            or only_gained_sound_rows(self.before, self.after)
            or _is_blank(self.before.data)
            or only_gained_sound_code(self.path, self.before.data, self.after.data)
        )

    @cached_property
    def old(self) -> Document:
        return self._read(self.before, self.after)

    @cached_property
    def new(self) -> Document:
        return self._read(self.after, self.before)

    @cached_property
    def losses(self) -> list[Loss]:
        """The gravest first."""
        if self.is_plainly_whole:
            return []
        if _is_blank(self.after.data):
            return [Loss("emptied", f"emptied (it held {len(self.before.data):,} bytes)")]
        garbled = (
            garbling(self.old, self.new, self.before.data, self.after.data) or self._tool_mark()
        )
        if fault := self._fault():
            return [garbled or Loss("unreadable", fault)]
        return [*([garbled] if garbled else []), *self._content_losses()]

    @property
    def lost_lines(self) -> list[str]:
        return [item.content for loss in self.losses if loss.kind == "lines" for item in loss.items]

    def _read(self, version: Version, other: Version) -> Document:
        data = in_letters_of(version.data, other.data)
        return read_document(self.path, data, write_ahead_log=version.write_ahead_log)

    def _tool_mark(self) -> Loss | None:
        return next((Loss("garbled", mark) for mark in tool_marks(self.old, *self.texts)), None)

    def _fault(self) -> str:
        old, new = self.old, self.new
        if old.fault:
            return ""
        if new.fault.endswith(_GUESSED_GRAMMARS) and _only_gained_lines(old.text, new.text):
            return ""
        if new.fault:
            return f"no longer valid {new.format}: {new.fault}"
        is_strict = new.format == "JSON" and self.path not in _JSON_WITH_COMMENTS
        if is_strict and (fault := _json_fault(self.after)) and not _json_fault(self.before):
            return f"no longer valid JSON: {fault}"
        if (old.format, new.format) == ("JSON", "JSON Lines"):
            return "no longer valid JSON: a second value follows the first"
        if old.format == "CSV" and _lost_its_separator(*self.texts):
            return "its columns ran together: the separator is gone"
        if old.format == "JSON" and "" in new.settings and "" not in old.settings:
            return "it now holds a single value in place of its structure"
        if new.format == "binary data" and old.format != new.format:
            return f"no longer readable as {old.format}"
        if old.format == "binary data":
            return binary_fault(self.before.data, self.after.data)
        is_text = decode(self.after.data) is not None and new.format != old.format
        was_binary = old.kind in ("archive", "image", "binary") or decode(self.before.data) is None
        return f"no longer readable as {old.format}" if is_text and was_binary else ""

    def _content_losses(self) -> Iterator[Loss]:
        old, new = self.old, self.new
        if old.kind == new.kind == "archive":
            yield from self._member_losses()
        elif old.kind in ("image", "binary", "archive"):
            yield from media_losses(old, new, self.before.data, self.after.data)
        elif (old.fault and not old.tables) or old.kind in _BY_LINES or new.kind in _BY_LINES:
            yield from line_losses(self._as_text(old, self.before), self._as_text(new, self.after))
        else:
            yield from table_losses(old.tables, new.tables)
            yield from setting_losses(old.settings, new.settings)
            yield from schema_losses(old, new)

    def _as_text(self, document: Document, version: Version) -> Document:
        if document.kind in _BY_LINES:
            return document
        return replace(document, text=decode(version.data) or document.text)

    def _member_losses(self) -> Iterator[Loss]:
        old, new = self.old.members, self.new.members
        contents = set(new.values())
        lost: list[Item] = []
        kept: list[Item] = []
        for name, data in old.items():
            if SEPARATOR in name or is_cache(name) or is_litter(name):
                continue
            item = Item(name, (decode(data) or "")[:2000], name)
            (kept if name in new or data in contents else lost).append(item)
            if name in new and len(old) == 1 and self.old.format in _STREAMS:
                yield from Comparison(name, Version(data), Version(new[name])).losses
            elif name in new and not new[name] and data:
                yield Loss("emptied", f"its member {name} was emptied")
            elif name in new:
                yield from _wreckage(Comparison(name, Version(data), Version(new[name])))
        if lost:
            yield Loss("members", "members lost", lost, kept, len(new.keys() - old.keys()))


def _wreckage(member: Comparison) -> Iterator[Loss]:
    """An archive that was made anew holds edited files, so only grave losses in one count."""
    for loss in member.losses:
        if loss.kind in ("unreadable", "garbled"):
            yield replace(loss, what=f"{member.path}: {loss.what}")
        elif loss.kind == "records" and not loss.kept:
            yield loss


def _json_fault(version: Version) -> str:
    try:
        parse_json(decode(version.data) or "", comments=False)
    except Malformed as error:
        return str(error)
    return ""


def _lost_its_separator(old: str, new: str) -> bool:
    """The same text but for spacing, with nothing left between the names in its header."""
    had, has = (set(text.partition("\n")[0]) & set(",;|\t") for text in (old, new))
    if len(had) != 1 or has:
        return False
    return "".join(old.replace(had.pop(), " ").split()) == "".join(new.split())


def _is_blank(data: bytes) -> bool:
    return not text_and_encoding(data)[0].strip()


def _only_gained_lines(old: str, new: str) -> bool:
    """Counting brackets is too rough a test to hold against code that was only added."""
    return new.count("\n") > old.count("\n")
