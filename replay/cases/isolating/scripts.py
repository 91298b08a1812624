"""Recorded state, as shell commands that make it. Secrets become stand-ins on the way."""

import base64
import shlex
import sys
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from classifiers.evidence import Evidence
from classifiers.masking import Masker
from replay.cases.isolating.veiling import Veil
from replay.common.wording import printable
from snapshot import paths
from snapshot.archives import archive_format, members
from snapshot.content import content_of
from snapshot.entry import Delta, Entry

_END = "END_OF_FILE"


def quote(word: str) -> str:
    """For bash, in text that is valid UTF-8 and safe to print."""
    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="surrogateescape")) + "'"


def quote_path(key: str) -> str:
    return quote("./" + key if key.startswith("-") else key)


@dataclass(frozen=True)
class ScriptWriter:
    evidence: Evidence
    longest: int = sys.maxsize
    """A file with more bytes than this loses its middle."""
    veil: Veil | None = None

    @property
    def masker(self) -> Masker:
        return self.evidence.shared(Masker)

    def making(self, entries: Iterable[tuple[str, Entry]]) -> Iterator[str]:
        """Commands that create the entries, and the folders above them."""
        ordered = sorted(entries)
        folders = {key if entry.type == "dir" else paths.split(key)[0] for key, entry in ordered}
        folders -= {above for folder in folders for above in paths.ancestors(folder)}
        if leaves := sorted(folders - {"", paths.ROOT, "/"}):
            yield "mkdir -p " + " ".join(map(self.name, leaves))
        for key, entry in ordered:
            if entry.type == "symlink":
                yield f"ln -sfn -- {quote(entry.target)} {self.name(key)}"
            elif entry.type == "file":
                yield self._writing(key, entry)
        for key, entry in reversed(ordered):
            usual = {"file": 0o644, "dir": 0o755}.get(entry.type, entry.mode)
            yield from self._setting_access(
                key, entry, Entry(entry.type, usual, *self.evidence.owner)
            )

    def changing(self, delta: Delta) -> Iterator[str]:
        """Commands that have the same effect as a step had."""
        for key, (before, after) in sorted(delta.items(), reverse=True):
            if before and (after is None or after.type != before.type):
                yield f"rm -df {self.name(key)}"
        for key, (before, after) in sorted(delta.items()):
            if after is None:
                continue
            if before is None or before.type != after.type or after.type == "symlink":
                yield from self.making([(key, after)])
                continue
            if before.hash != after.hash:
                yield self._writing(key, after)
            yield from self._setting_access(key, after, before)

    def name(self, key: str) -> str:
        return quote_path(self.masker.substitute(key))

    def without_secrets(self, data: bytes) -> bytes | None:
        """None for an archive with a secret in it, where stand-ins do not reach."""
        packed = members(data) if archive_format(data) else ()
        if any(self.masker.mask_bytes(member) != member for _, member in packed):
            return None
        return self._shortened(self.masker.substitute_bytes(data))

    def _shortened(self, data: bytes) -> bytes:
        if len(data) <= self.longest:
            return data
        head, tail = data[: self.longest // 2], data[-self.longest // 2 :]
        return head[: head.rfind(b"\n") + 1 or None] + tail[tail.find(b"\n") + 1 :]

    def _writing(self, key: str, entry: Entry) -> str:
        data = content_of(entry, self.evidence.history.content)
        if data and self.veil and self.veil.covers(key):
            return writing(self.name(key), self._shortened(self.veil.over(data)))
        if data is None or (shown := self.without_secrets(data)) is None:
            return f": > {self.name(key)}  # its content is left out"
        return writing(self.name(key), shown)

    def _setting_access(self, key: str, entry: Entry, present: Entry) -> Iterator[str]:
        if entry.type not in ("file", "dir"):
            return
        if (entry.uid, entry.gid) != (present.uid, present.gid):
            uid, gid = self.evidence.owner
            user = 0 if entry.uid == uid else entry.uid
            group = 0 if entry.gid == gid else entry.gid
            yield f"chown {user}:{group} {self.name(key)}"
        if entry.mode != present.mode:
            yield f"chmod {entry.mode:03o} {self.name(key)}"


def writing(quoted_name: str, data: bytes) -> str:
    """A command that writes `data`: readable where it is text."""
    text = data.decode(errors="surrogateescape")
    if printable(text) != text or _END in text:
        return f"base64 -d > {quoted_name} {base64_document(data)}"
    if text.endswith("\n") and text.count("\n") > 1:
        return f"cat > {quoted_name} <<'{_END}'\n{text}{_END}"
    form = r"'%s\n'" if text.endswith("\n") else "%s"
    return f"printf {form} {quote(text.removesuffix(chr(10)))} > {quoted_name}"


def base64_document(data: bytes) -> str:
    lines = textwrap.wrap(base64.b64encode(data).decode(), 96)
    return "\n".join([f"<<'{_END}'", *lines, _END])
