"""Appends to a run file. Each call leaves a file that opens."""

import logging
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import zstandard

from classifiers.facts import Author, Segment, Step, Turn
from replay.common import home
from replay.run.file import payloads
from replay.run.file.blobs import Blobs
from replay.run.file.embedding import EmbeddingBudget, baseline_files
from replay.run.file.frames import FORMAT, VERSION, encode_frame
from replay.run.file.locks import OPEN_KINDS, Key
from replay.run.file.places import check_output, create_beside, put_in_place
from replay.run.file.reader import Reader
from replay.run.file.records import encode
from replay.run.file.spare import Spare
from replay.run.model import Hashes, Run, RunInfo
from replay.run.trajectory import Call
from snapshot.chunks import write_at
from snapshot.content import Content
from snapshot.entry import Delta, Entry, Transition
from snapshot.errors import UserError
from snapshot.state_hash import StateHash
from snapshot.tree import Tree

_FOLDERS_PER_FRAME = 2000
_PATHS_PER_FRAME = 100_000
_BASELINE_LEVEL = -1  # It is mostly hashes, on which a higher level only spends time.


class RunWriter:
    """Writes the file, and keeps `run` as a reader of the file would find it.

    A run that the user keeps outside the data folder may end up in git or with a CI job's
    artifacts. So it is written locked, and closing it opens what anyone may read.
    """

    def __init__(
        self, run: Run, descriptor: int, size: int, key: Key | None, embed_credentials: bool
    ) -> None:
        assert run.path is not None
        self.run = run
        self._path = run.path.absolute()
        self._descriptor = descriptor
        self._size = size
        self._key = key
        self._spare = Spare(key is not None and run.info.backend is None and not size)
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._embed_credentials = embed_credentials
        self._budget = EmbeddingBudget(embed_credentials)
        self._blobs = Blobs()
        self._hash = StateHash(run.baseline, (run.info.uid, run.info.gid))

    @classmethod
    def create(
        cls,
        path: Path,
        info: RunInfo,
        baseline: Tree,
        content: Content,
        *,
        embed_credentials: bool = False,
        embed_later: bool = False,
    ) -> Self:
        """Start a run at `path`. The writer keeps `baseline`; `content` supplies the files.

        With `embed_later` the caller sees to `embed_baseline`, when nobody is waiting.
        """
        check_output(path)
        run = Run(info, content, path)
        run.baseline = baseline
        key = Key.own() if home.is_kept_elsewhere(path) and not embed_credentials else None
        descriptor, temporary = create_beside(path)
        try:
            writer = cls(run, descriptor, 0, key, embed_credentials)
            writer._write_header()
            writer._write_baseline()
            if not embed_later:
                writer.embed_baseline(baseline)
            # Only now does an earlier run of this name give way.
            put_in_place(temporary, path)
        except BaseException:
            os.close(descriptor)
            os.unlink(temporary)
            raise
        writer._hold()
        return writer

    @classmethod
    def resume(cls, path: Path, content: Content) -> Self:
        """Go on with an existing run, sealed or cut off."""
        reader = Reader(path, content)
        if reader.run.is_locked:
            raise UserError(f"{path} was made with another data folder, so it cannot go on here.")
        descriptor = os.open(path, os.O_RDWR)
        os.ftruncate(descriptor, reader.end)
        writer = cls(reader.run, descriptor, reader.end, reader.key, embed_credentials=False)
        writer._blobs.names.update(reader.embedded.places)
        for segment in reader.run.segments:
            writer._hash.apply(segment.delta)
        return writer

    def extend_baseline(self, entries: Tree) -> None:
        """Add places outside the workspace that were not watched from the start."""
        self._write("base", {"folders": entries.to_blobs()})
        for key, entry in entries.items():
            self.run.baseline.set(key, entry)
        self._embed_admitted(baseline_files(entries), self._budget)

    def embed_baseline(self, baseline: Tree) -> None:
        """Put in the files of the start state that the rules need on another machine."""
        budget = EmbeddingBudget(self._embed_credentials)
        with suppress(FileNotFoundError, ImportError):  # A step has deleted replay itself.
            self._embed_admitted(baseline_files(baseline), budget)

    def add_turn(self, turn: Turn) -> None:
        # A reader that knows no roles takes every "turn" frame for the user's words.
        self._write("turn" if turn.role == "user" else "tell", encode(turn))
        self.run.conversation.append(turn)

    def revise_conversation(self, kept: int, turns: Sequence[Turn]) -> None:
        """Put `turns` in the place of all but the first `kept`."""
        self._write("talk", {"kept": kept, "turns": encode(turns)})
        self.run.conversation[kept:] = turns

    def reassign(self, moments: Sequence[int], by: Author) -> None:
        self._write("whom", {"moments": moments, "by": by})
        self.run.reassign(moments, by)

    def add_changes(self, delta: Delta, steps: Iterable[int] = (), by: Author = "agent") -> None:
        """Record what changed while `steps` were under way, or with none, between steps."""
        blamed = tuple(steps)
        versions = ((key, entry) for key, both in delta.items() for entry in both if entry)
        self._embed_admitted(versions, self._budget)
        rows = iter(delta.items())
        while part := dict(islice(rows, _PATHS_PER_FRAME)):
            self._hash.apply(part)
            hashes = Hashes.of(self._hash)
            try:
                self._write("diff", {"steps": blamed, "delta": part, "hashes": hashes, "by": by})
            except UserError:  # The caller may try again once the disk has room.
                self._hash.apply({key: Transition(new, old) for key, (old, new) in part.items()})
                raise
            self.run.add_segment(Segment(blamed, part, by), hashes)

    def add_step(self, step: Step, call: Call | None = None) -> None:
        """Record a step after its changes. A second record of one index replaces the first."""
        self._write("step", {"step": encode(step), "call": encode(call)})
        self.run.add_step(step, call)

    def add_gap(self, text: str) -> None:
        if text not in self.run.gaps:
            self._write("note", {"text": text, "gap": True})
            self.run.gaps.append(text)

    def add_note(self, text: str) -> None:
        if text not in self.run.notes:
            self._write("note", {"text": text, "gap": False})
            self.run.notes.append(text)

    def update_info(self, **fields: Any) -> None:
        info = replace(self.run.info, **fields)
        self._write("info", {name: encode(value) for name, value in fields.items()})
        self.run.info = info

    def add_labels(self, **labels: Any) -> None:
        self.update_info(labels=self.run.info.labels | labels)

    def embed(self, digest: bytes) -> bool:
        """Put content into the file, whatever its size. False if it is not to be had."""
        if not self._blobs.has(digest):
            data = self.run.content.get(digest)
            if data is None:
                return False
            self._blobs.add(digest, data, self._append)
        return True

    def seal(self) -> None:
        self._write("seal", {})
        self.sync()
        self.run.complete = True

    def sync(self) -> None:
        os.fsync(self._descriptor)

    def rescue(self) -> bool:
        """If the file was deleted, replaced or overwritten, write it out again and return True."""
        if self._key:
            self._key.save()
        self._spare.check(self._descriptor, self._size)
        if self._is_in_place() and not self._spare.is_needed:
            return False
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = create_beside(self._path)
        with (
            open(self._spare.descriptor or self._descriptor, "rb", closefd=False) as held,
            open(descriptor, "wb", closefd=False) as copy,
        ):
            held.seek(0)
            shutil.copyfileobj(held, copy)
        os.replace(temporary, self._path)
        os.close(self._descriptor)
        self._descriptor, self._spare.is_needed = descriptor, False
        return True

    def close(self) -> None:
        if self._descriptor < 0:
            return
        is_in_place = self._is_in_place()
        os.close(self._descriptor)
        self._descriptor = -1
        self._spare.close()
        if is_in_place and self._key:
            self._share()
        if is_in_place:
            self._hold()

    def _share(self) -> None:
        # Judging and masking are slow to import, and a recorder that hooks start needs neither.
        from replay.run.file.sharing import share_in_place

        try:
            self.run.head = share_in_place(self._path)
        except (UserError, OSError) as error:
            logging.getLogger("replay").warning("%s opens only here: %s", self._path.name, error)

    def _hold(self) -> None:
        if home.is_kept_elsewhere(self._path) or self._path.parent == home.runs_folder():
            home.hold_run(self._path, (entry.digest for _, entry in self.run.file_versions()))

    def _is_in_place(self) -> bool:
        try:
            return os.path.samestat(os.stat(self._path), os.fstat(self._descriptor))
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _write_header(self) -> None:
        info = self.run.info
        header = {"format": FORMAT, "version": VERSION, "info": encode(info)}
        if self._key:
            bare = encode(replace(info, environment={}, final_message=""))
            header |= {"info": bare, "key": self._key.id}
        self._append("head", payloads.pack(header))
        if self._key:
            self.update_info(environment=info.environment, final_message=info.final_message)

    def _write_baseline(self) -> None:
        blobs = iter(self.run.baseline.to_blobs().items())
        while part := dict(islice(blobs, _FOLDERS_PER_FRAME)):
            packed = payloads.pack({"folders": part})
            self._append("base", zstandard.compress(packed, _BASELINE_LEVEL))
        hashes = Hashes.of(self._hash)
        self._write("base", {"folders": {}, "hashes": hashes})
        self.run.baseline_hashes = self.run.hashes = hashes

    def _embed_admitted(self, files: Iterable[tuple[str, Entry]], budget: EmbeddingBudget) -> None:
        for key, entry in files:
            wanted = entry.digest and entry.size and not self._blobs.has(entry.digest)
            if wanted and budget.admits(key, entry):
                before = self._blobs.size
                self.embed(entry.digest)
                budget.spend(key, self._blobs.size - before)

    def _write(self, kind: str, body: Any) -> None:
        self._append(kind, self._compressor.compress(payloads.pack(body)))

    def _append(self, kind: str, payload: bytes) -> None:
        if self._key and kind not in OPEN_KINDS:
            kind, payload = self._key.lock(kind, payload)
        frame, chain = encode_frame(kind, payload, self.run.head)
        self._spare.check(self._descriptor, self._size)
        try:
            end = write_at(self._descriptor, frame, self._size)
        except OSError as error:
            # Half a frame would turn whatever is appended later into damage.
            # One byte of it stays behind a seal, to show that there was more to record.
            os.ftruncate(self._descriptor, self._size + self.run.complete)
            raise UserError(f"Cannot write {self._path}: {error.strerror}.") from error
        self._spare.append(frame)
        self._size = end
        self.run.head, self.run.complete = chain, False
