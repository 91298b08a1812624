"""The changes as a patch in git's format."""

import base64
import re
import stat
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.masking import MASK
from replay.common.wording import first_few
from replay.report.content import ShownVersion, as_bytes, is_text, may_hold_secret, read_version
from replay.report.hunks import unified_diff
from replay.report.model import Report
from replay.report.own_changes import OwnChanges
from snapshot import paths
from snapshot.diff import Change
from snapshot.entry import Entry
from snapshot.git import blob_id

# Git refuses these names, with the spellings that Windows would take for `.git`.
_GIT_FOLDER = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)
_QUOTED_BYTE = re.compile(rb'[^ -~]|["\\]')
_BYTES_A_LINE = 52
_LENGTH_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_LINK = b"120000"
_MOST_NAMED = 3


class _Side(NamedTuple):
    """A path as git would hold it."""

    path: str
    entry: Entry

    @property
    def mode(self) -> bytes:
        if self.entry.type == "symlink":
            return _LINK
        return b"100755" if self.entry.mode & stat.S_IXUSR else b"100644"


class PatchReport:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._shortfalls: dict[str, dict[str, None]] = defaultdict(dict)
        own = OwnChanges(report.evidence, *report.moments)
        self._contents = own.content
        changes = report.shown(own.changes)
        self.data = b"".join(part for change in changes for part in self._change(change))
        for key in sorted(own.entangled.intersection(change.path for change in changes)):
            self._note("the agent built on someone else's edit, which is included", key)
        for key in _empty_folders(changes):
            self._note("git cannot express an empty folder", key)

    def warnings(self) -> Iterator[str]:
        """Where applying it does not give the recorded state."""
        for reason, keys in self._shortfalls.items():
            masked = [self._report.mask(key) for key in keys]
            yield f"{reason}: {first_few(masked, _MOST_NAMED)}"

    def _note(self, reason: str, key: str) -> None:
        self._shortfalls[reason][key] = None

    def _change(self, change: Change) -> Iterator[bytes]:
        old = self._side(change.moved_from or change.path, change.before)
        new = self._side(change.path, change.after)
        if _loses_metadata(change) and _refusal(change.path) is None:
            self._note("git cannot express the mode, owner or attributes", change.path)
        if old and new and old.entry.type != new.entry.type:
            yield from self._file(old, None)
            yield from self._file(None, new)
        else:
            yield from self._file(old, new)

    def _side(self, key: str, entry: Entry | None) -> _Side | None:
        if entry is None:
            return None
        if refusal := _refusal(key):
            self._note(refusal, key)
        elif entry.type == "other":
            self._note("left out, as neither file nor link", key)
        elif entry.type != "dir":
            return _Side(key, entry)
        return None

    def _file(self, old: _Side | None, new: _Side | None) -> Iterator[bytes]:
        source, target = old or new, new or old
        if source is None or target is None:
            return
        names = self._name(b"a/", source), self._name(b"b/", target)
        header = b"".join(self._header(old, new))
        is_edited = not (old and new and old.entry.hash == new.entry.hash)
        opening = b"diff --git %s %s\n%s" % (*names, header)
        if header or is_edited:
            yield opening
        if is_edited:
            labels = names[0] if old else b"/dev/null", names[1] if new else b"/dev/null"
            yield from self._content(target.path, old, new, labels, opening)

    def _header(self, old: _Side | None, new: _Side | None) -> Iterator[bytes]:
        if old and new:
            if old.mode != new.mode:
                yield b"old mode %s\nnew mode %s\n" % (old.mode, new.mode)
            if old.path != new.path:
                names = self._name(b"", old), self._name(b"", new)
                yield b"similarity index 100%%\nrename from %s\nrename to %s\n" % names
        elif new:
            yield b"new file mode %s\n" % new.mode
        elif old:
            yield b"deleted file mode %s\n" % old.mode

    def _content(
        self,
        key: str,
        old: _Side | None,
        new: _Side | None,
        labels: tuple[bytes, bytes],
        opening: bytes,
    ) -> Iterator[bytes]:
        report = self._report
        before, after = (
            read_version(report, key, side and side.entry, self._contents) for side in (old, new)
        )
        # A binary section with no data makes git refuse the patch, where it would apply wrongly.
        withheld = b"index 0000000..0000000\nBinary files %s and %s differ\n" % labels
        if before is None or after is None:
            self._note("content was not kept, so git will refuse the patch", key)
            yield withheld
            return
        mode = b" " + new.mode if old and new and old.mode == new.mode else b""
        index = b"index %s..%s%s\n" % (_blob_id(old, before), _blob_id(new, after), mode)
        if is_text(before.masked) and is_text(after.masked):
            hunks = b"".join(unified_diff(before, after))
            if MASK.encode() in hunks and (before.raw, after.raw) != (before.masked, after.masked):
                self._note("git will refuse masked secrets (--reveal gives the exact patch)", key)
                yield withheld + opening  # The hunks are still there to be read.
            yield index + (b"--- %s\n+++ %s\n%s" % (*labels, hunks) if hunks else b"")
        elif any(v.raw != v.masked or may_hold_secret(report, v.raw) for v in (before, after)):
            self._note("binary content may hold a secret (--reveal gives the exact patch)", key)
            yield withheld
        else:
            yield index + b"GIT binary patch\n" + _literal(after.raw) + _literal(before.raw)

    def _name(self, prefix: bytes, side: _Side) -> bytes:
        masked = self._report.mask(side.path)
        if masked != side.path:
            self._note("names are masked (--reveal gives the exact patch)", side.path)
        name = prefix + as_bytes(masked)
        escaped = _QUOTED_BYTE.sub(lambda byte: b"\\%03o" % byte[0][0], name)
        return name if escaped == name and b" " not in name else b'"%s"' % escaped


def _refusal(key: str) -> str | None:
    if paths.is_outside(key):
        return "left out, as outside the workspace"
    return "left out, as git's own files" if _GIT_FOLDER.search(key) else None


def _empty_folders(changes: list[Change]) -> list[str]:
    filled = {paths.split(key)[0] for c in changes for key in (c.path, c.moved_from) if key}
    return [
        change.path
        for change in changes
        if change.type == "dir" and not (change.before and change.after)
        if change.path not in filled and _refusal(change.path) is None
    ]


def _loses_metadata(change: Change) -> bool:
    before, after = change.before, change.after
    if after is None or after.type == "symlink":
        return False
    if before is None or before.type != after.type:
        # Git leaves these bits to the umask, which usually gives read access and no more.
        return bool(after.xattrs) or after.mode & 0o7646 != 0o644
    differing = before.mode ^ after.mode
    only_runs = after.type == "file" and differing & stat.S_IXUSR and not differing & ~0o111
    is_reowned = (before.uid, before.gid, before.xattrs) != (after.uid, after.gid, after.xattrs)
    return is_reowned or bool(differing and not only_runs)


def _blob_id(side: _Side | None, version: ShownVersion) -> bytes:
    """Of the masked content, since a hash would let a weak secret be guessed."""
    if side is None:
        return b"0" * 40
    return blob_id(version.masked).encode()


def _literal(data: bytes) -> bytes:
    packed = zlib.compress(data)
    pieces = (packed[at : at + _BYTES_A_LINE] for at in range(0, len(packed), _BYTES_A_LINE))
    lines = (
        b"%c%s\n" % (_LENGTH_LETTERS[len(piece) - 1], base64.b85encode(piece, pad=True))
        for piece in pieces
    )
    return b"literal %d\n%s\n" % (len(data), b"".join(lines))
