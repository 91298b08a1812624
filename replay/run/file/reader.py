"""Opens a run file. It may come from anywhere, so nothing in it is taken on trust."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from classifiers.facts import Author, Segment, Step, Turn
from replay.common import home
from replay.run.file import payloads
from replay.run.file.blobs import EmbeddedContent
from replay.run.file.frames import (
    FORMAT,
    VERSION,
    DamagedRun,
    Frame,
    is_run_file,
    read_frames,
)
from replay.run.file.locks import DIGEST_SIZE, Key, unlock
from replay.run.file.records import decode
from replay.run.model import Hashes, Judgement, Run, RunInfo
from replay.run.trajectory import Call
from snapshot import paths
from snapshot.content import ChainedContent, Content, MemoryContent
from snapshot.entry import Delta, Transition
from snapshot.errors import UserError
from snapshot.listing import entry_from_row
from snapshot.store import Store
from snapshot.tree import Tree

MAX_RECORD_BYTES = 256 << 20
_SAMPLE = 50
_UNREADABLE = "it is locked and opens only where it was made; there, `replay pack` copies it"
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError, zstandard.ZstdError)


@dataclass(frozen=True)
class _Authored:
    by: Author = "agent"


def load(path: str | os.PathLike[str]) -> Run:
    """Open a run. One that was cut off opens with every finished step, and `complete` false."""
    store = Store(home.store_folder())
    reader = Reader(Path(path), store)
    if not home.holds(Path(path)) and (reader.run.is_local or _draws_on(store, reader)):
        with suppress(OSError):  # Opening a run that was moved or copied tells `gc` where it is.
            home.remember_run(Path(path))
            home.hold_run(Path(path), (entry.digest for _, entry in reader.run.file_versions()))
    return reader.run


def _draws_on(store: Store, reader: "Reader") -> bool:
    if not reader.keeps_content_in_store:
        return False
    digests = (entry.digest for _, entry in reader.run.file_versions() if entry.size)
    elsewhere = (digest for digest in digests if not reader.embedded.has(digest))
    return any(map(store.has, islice(elsewhere, _SAMPLE)))


def read_opening(path: Path) -> tuple[RunInfo, str]:
    """A run's header and the user's first turn, without reading on."""
    run = Reader(path, MemoryContent(), until="turn").run
    return run.info, run.turns[0].text if run.turns else ""


class Reader:
    def __init__(
        self, path: Path, store: Content, until: str | None = None, unlocks: bool = True
    ) -> None:
        self._path = path
        self.key: Key | None = None
        self._decompressor = zstandard.ZstdDecompressor()
        self._blobs: dict[str, bytes] = {}
        file = _open(path)
        self.embedded = EmbeddedContent(file)
        self.end = 0
        """Where the last whole frame ends."""
        for number, frame in enumerate(read_frames(file, path), 1):
            try:
                if number == 1:
                    kind = frame.kind
                    self._start(frame, ChainedContent(self.embedded, store), unlocks)
                else:
                    kind = self._add(frame)
            except _MALFORMED as error:
                raise DamagedRun(path, f"frame {number} is malformed ({error})") from error
            self.run.head, self.end = frame.chain, frame.end
            self.run.complete = frame.kind == "seal"
            if kind == until:
                break
        if not self.end:
            raise DamagedRun(path, "it ends within its header")
        self.run.complete &= self.run.has_baseline and self.end == os.fstat(file.fileno()).st_size
        self.run.gaps += [_UNREADABLE] if self.run.is_unreadable else []
        if self.run.judgement and not _fits(self.run.judgement, self.run):
            raise DamagedRun(path, "the findings that it carries are not about it")

    def _start(self, frame: Frame, content: Content, unlocks: bool) -> None:
        header = payloads.unpack(frame.payload)
        if frame.kind != "head" or header["format"] != FORMAT:
            raise ValueError("it is not a header")
        if header["version"] > VERSION:
            raise UserError(
                f"{self._path} has format version {header['version']}, and this release reads up "
                f"to {VERSION}. Upgrade replay from where you got it."
            )
        self.run = Run(_checked_info(decode(RunInfo, header["info"])), content, self._path)
        self.key = Key.find(header.get("key")) if unlocks else None
        self.run.is_locked = "key" in header and self.key is None
        self.run.is_local = self.key is not None or home.holds(self._path)
        self.keeps_content_in_store = "key" not in header and not header.get("packed")
        """It may, that is. A pack does not, and a run with a key says whose store it is."""

    def _add(self, frame: Frame) -> str:
        """Returns the kind that the frame stands for."""
        if frame.kind in ("blob", "safe"):
            key = self.key if frame.kind == "safe" else None
            if key or frame.kind == "blob":
                place = frame.offset + DIGEST_SIZE, len(frame.payload) - DIGEST_SIZE, key
                self.embedded.places[frame.payload[:DIGEST_SIZE]] = place
            return "blob"
        is_lock = frame.kind == "lock"
        kind, payload = unlock(frame.payload, self.key) if is_lock else (frame.kind, frame.payload)
        if payload is None:
            self.run.is_unreadable = True
        else:
            expanded = payloads.expand(self._decompressor, payload, MAX_RECORD_BYTES)
            self._add_record(kind, payloads.unpack(expanded, lists=kind != "diff"))
        return kind

    def _add_record(self, kind: str, body: Any) -> None:
        run = self.run
        match kind:
            case "base":
                self._add_baseline(body)
            case "diff":
                steps = decode(tuple[int, ...], body["steps"])
                segment = Segment(steps, _read_delta(body["delta"]), _read_author(body))
                run.add_segment(segment, _read_hashes(body))
            case "whom":
                run.reassign(decode(tuple[int, ...], body["moments"]), _read_author(body))
            case "talk":
                turns = decode(tuple[Turn, ...], body["turns"])
                run.conversation[decode(int, body["kept"]) :] = turns
            case "step":
                call = decode(Call, body["call"]) if body.get("call") else None
                run.add_step(decode(Step, body["step"]), call)
            case "turn" | "tell":
                run.conversation.append(decode(Turn, body))
            case "note":
                (run.gaps if body["gap"] else run.notes).append(decode(str, body["text"]))
            case "find" if self.key is None:
                run.judgement = decode(Judgement, body)
                json.dumps([finding.evidence for finding in run.judgement.findings])
            case "info":
                # Absent fields are at their defaults, so only those named are taken.
                update = decode(RunInfo, {"source": "", "workspace": "", "home": ""} | body)
                named = {name: value for name, value in vars(update).items() if name in body}
                run.info = _checked_info(replace(run.info, **named))

    def _add_baseline(self, body: Any) -> None:
        blobs = decode(dict[str, bytes], body["folders"])
        if self.run.has_baseline:
            for key, entry in Tree.from_blobs(blobs).items():
                self.run.baseline.set(key, entry)
            return
        self._blobs.update(blobs)
        if "hashes" in body:
            self.run.baseline = Tree.from_blobs(self._blobs)
            self.run.baseline_hashes = self.run.hashes = _read_hashes(body)


def _fits(judgement: Judgement, run: Run) -> bool:
    return all(
        (finding.step is None or finding.step in run.step_hashes)
        and all(isinstance(ref, dict) for ref in finding.evidence.get("refs") or ())
        for finding in judgement.findings
    )


def _open(path: Path) -> BinaryIO:
    try:
        if is_run_file(path):
            return path.open("rb")
        if path.is_dir():
            raise UserError(f"{path} is a folder, not a run file.")
        cause = "is not a run file" if path.stat().st_size else "is empty"
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    raise UserError(f"{path} {cause}. `replay run LOG -o FILE` and `replay record` write runs.")


def _checked_info(info: RunInfo) -> RunInfo:
    for folder in (info.workspace, info.home):
        if not paths.is_outside(folder) or not paths.is_valid(folder):
            raise ValueError(f"{folder!r} is not an absolute path in normal form")
    return info


def _read_hashes(body: Any) -> Hashes:
    return Hashes(*decode(tuple[str, str], body["hashes"]))


def _read_author(body: Any) -> Author:
    return decode(_Authored, body).by


def _read_delta(rows: Any) -> Delta:
    delta = {}
    for key, (before, after) in rows.items():
        if not paths.is_valid(key) or (before is None and after is None):
            raise ValueError(f"{key!r} is not a changed path in normal form")
        delta[key] = Transition(
            None if before is None else entry_from_row(before),
            None if after is None else entry_from_row(after),
        )
    return delta
