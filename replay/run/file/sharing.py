"""Copies a run for other eyes: private parts are locked or left out, and the findings stay."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from replay.common import home
from replay.run.file import payloads
from replay.run.file.blobs import Blobs
from replay.run.file.frames import VERSION, encode_frame, read_frames
from replay.run.file.locks import DIGEST_SIZE, OPEN_KINDS, Key, unlock
from replay.run.file.places import create_beside
from replay.run.file.privacy import ForAnyone, Privacy
from replay.run.file.quotes import without_quotes
from replay.run.file.reader import MAX_RECORD_BYTES, Reader
from replay.run.file.records import encode
from replay.run.model import Judgement, Run
from snapshot.content import MemoryContent
from snapshot.store import Store


def share_in_place(path: Path) -> bytes:
    """Leave open only what anyone may read. Returns the new head."""
    with Store(home.store_folder()) as store:
        source = Reader(path, store)
        privacy = ForAnyone(source.run, source.run.evidence(), source.embedded.has)
        draft, head = draft_copy(source, path, privacy, source.key or Key.own())
    home.release_run(path)
    os.replace(draft, path)
    return head


def draft_copy(
    source: Reader, output: Path, privacy: Privacy, key: Key | None, more: Iterable[bytes] = ()
) -> tuple[str, bytes]:
    """A temporary file beside `output`, and its head. With no key, what is private is left out.
    `more` names content to take along from the store."""
    descriptor, draft = create_beside(output)
    try:
        with open(descriptor, "wb") as file:
            copy = _Copy(file, privacy, key, _open_objects(source, privacy))
            for kind, payload in _unlocked_frames(source):
                copy.add(kind, payload)
            for digest in more:
                if (data := source.run.content.get(digest)) is not None:
                    copy.blobs.add(digest, data, copy.append)
            file.flush()
            if copy.hides_something or source.run.judgement:
                copy.carry_findings(source.run, Path(draft))
            if source.run.complete:
                copy.append("seal", copy.packed({}))
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
    return draft, copy.chain


def _open_objects(source: Reader, privacy: Privacy) -> set[bytes]:
    """A part may be open though a private file has it too, since an open file shows it anyway."""
    shown = {digest for _, digest in privacy.files} - privacy.withheld.keys()
    embedded = source.embedded
    return {name for digest in filter(embedded.has, shown) for name in embedded.names_of(digest)}


class _Copy:
    def __init__(
        self, file: BinaryIO, privacy: Privacy, key: Key | None, open_objects: set[bytes]
    ) -> None:
        self._file, self._privacy, self._key = file, privacy, key
        self._open_objects = open_objects
        self.blobs = Blobs()
        self._compressor = zstandard.ZstdCompressor(level=1)
        self.chain = b""
        self.hides_something = bool(privacy.withheld)

    def add(self, kind: str, payload: bytes) -> None:
        if kind == "head":
            self._add_header(payloads.unpack(payload))
        elif kind in OPEN_KINDS:
            self.append(kind, payload)
        elif kind != "blob":
            expanded = payloads.expand(zstandard.ZstdDecompressor(), payload, MAX_RECORD_BYTES)
            self._add_record(kind, payloads.unpack(expanded))
        elif payload[:DIGEST_SIZE] in self._open_objects:
            self.blobs.names.add(payload[:DIGEST_SIZE])
            self.append(kind, payload)
        elif self._key:
            self.append(*self._key.lock(kind, payload))

    def carry_findings(self, run: Run, draft: Path) -> None:
        """Unless the rules make the same of what is open."""
        judged = _judgement(run)
        is_complete = run.complete  # The draft has no seal yet.
        if not self._privacy.hides_workspace:
            seen = Reader(draft, MemoryContent(), unlocks=False).run
            seen.complete = is_complete
            if _judgement(seen) == judged:
                return
        told = (without_quotes(one, self._privacy.unquotable) for one in judged.findings)
        body = encode(replace(judged, findings=tuple(told)))
        self.append("find", self.packed(self._privacy.stand_in("find", body)))

    def append(self, kind: str, payload: bytes) -> None:
        frame, self.chain = encode_frame(kind, payload, self.chain)
        self._file.write(frame)

    def packed(self, body: Any) -> bytes:
        return self._compressor.compress(payloads.pack(body))

    def _add_header(self, header: dict[str, Any]) -> None:
        info, shown = header["info"], self._privacy.stand_in("info", header["info"])
        named = {"key": self._key.id} if self._key else {"packed": True}
        opening = {"format": header["format"], "version": VERSION, "info": shown, **named}
        self.append("head", payloads.pack(opening))
        if shown != info:
            self._add_record("info", info)

    def _add_record(self, kind: str, body: Any) -> None:
        stand_in = self._privacy.stand_in(kind, body)
        self.hides_something |= stand_in != body
        if stand_in != body and self._key:
            self.append(*self._key.lock(kind, self.packed(body), self.packed(stand_in)))
        else:
            self.append(kind, self.packed(stand_in))


def _judgement(run: Run) -> Judgement:
    from classifiers.registry import load_rules

    rules = load_rules()
    report = run.report(rules=rules)
    gaps = (gap for gap in report.evidence.gaps if gap in report.gaps)
    candidates = report.settlement.candidates  # Answers are never in the run.
    return Judgement(tuple(candidates), tuple(gaps), tuple(rule.id for rule in rules))


def _unlocked_frames(source: Reader) -> Iterator[tuple[str, bytes]]:
    """Up to the last frame that the reader has seen, since a recorder may still be appending."""
    path, key = source.run.path, source.key
    assert path is not None
    with path.open("rb") as file:
        for frame in read_frames(file, path):
            kind, payload = frame.kind, frame.payload
            if kind == "lock":
                kind, opened = unlock(payload, key)
                yield from [] if opened is None else [(kind, opened)]
            elif kind == "safe" and key:
                yield "blob", payload[:DIGEST_SIZE] + key.decrypt(payload[DIGEST_SIZE:])
            elif kind not in ("safe", "seal", "find"):
                yield kind, payload
            if frame.chain == source.run.head:
                return
