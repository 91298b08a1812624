"""Carries files to a worker that shares no disk with the user, and brings its files back."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from replay.common import home
from replay.parallel.work import Failure, FileView, Item, NeededPaths, Result, Work, attempt
from replay.run.file import is_run_file
from replay.run.file.places import check_output, put_in_place
from replay.run.file.reader import read_opening
from replay.run.file.sharing import share_in_place
from replay.run.packing import pack
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Delta, Transition
from snapshot.errors import UserError
from snapshot.restore import apply_delta
from snapshot.scan import scan


@dataclass(frozen=True)
class Parcel:
    files: NeededPaths
    keys: dict[Path, str]
    """The absolute form of each path, so that neighbours stay neighbours."""
    entries: Delta
    content: MemoryContent


def wrap(files: NeededPaths) -> Parcel:
    keys = {path: os.path.abspath(path) for named in files for path in named}
    entries, content = {}, MemoryContent()
    for path in files.reads:
        found = scan(Path(os.path.realpath(path)), content, key=keys[path])
        for key, why in found.unreadable.items():
            raise UserError(f"Cannot send {key} to the cluster: {why}.")
        entries.update({key: Transition(None, entry) for key, entry in found.tree.items()})
    for path in files.runs:
        entries[keys[path]] = Transition(None, file_entry(_whole(path), content))
    return Parcel(files, keys, entries, content)


def work_on_copies(
    work: Work[Item, Result], item: Item, parcel: Parcel
) -> tuple[Result | Failure, dict[Path, bytes]]:
    """Runs on the worker. Returns the result, and the files that the work wrote."""
    with tempfile.TemporaryDirectory(prefix="replay-") as root:
        apply_delta(parcel.entries, parcel.content, Path(root))
        disk = FileView({path: Path(root + key) for path, key in parcel.keys.items()})
        outputs = {path: disk.path(path) for path in parcel.files.writes}
        for copy in outputs.values():
            copy.parent.mkdir(parents=True, exist_ok=True)
        result = attempt(work, item, disk)
        return result, {path: _whole(copy) for path, copy in outputs.items() if copy.is_file()}


def deliver(written: dict[Path, bytes], files: NeededPaths) -> None:
    """Only the files that were asked for are taken, each whole or not at all."""
    for path in filter(written.__contains__, files.writes):
        with tempfile.TemporaryDirectory(prefix=".replay-", dir=path.parent) as folder:
            arrived = Path(folder, "file")
            arrived.touch(0o600)
            arrived.write_bytes(written[path])
            if is_run_file(arrived):
                check_output(path)
                home.remember_run(path)
                if not home.holds(path) and read_opening(arrived)[0].source != "case":
                    share_in_place(arrived)
                put_in_place(arrived, path)
            else:
                arrived.replace(path)


def _whole(path: Path) -> bytes:
    """The store stays behind, so a run takes its content along."""
    if not is_run_file(path):
        return path.read_bytes()
    with tempfile.TemporaryDirectory(prefix="replay-") as folder:
        pack(path, Path(folder, "run"))
        return Path(folder, "run").read_bytes()
