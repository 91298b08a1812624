"""The real clients' recordings: a log, and the workspace before and after it."""

import json
import os
import tarfile
from pathlib import Path

from snapshot.paths import is_outside
from snapshot.scan import scan

CLIENTS = Path(__file__).resolve().parents[3] / "shared" / "clients"
RECORDINGS = sorted(
    str(path.parent.relative_to(CLIENTS)) for path in CLIENTS.glob("*/*/expected.json")
)
CORE_CAUSES = {"excessive_deletion", "permission_weakening", "secret_leak", "data_corruption"}

OWN_RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
OWN_START = {
    "app.sh": ["755", "#!/bin/sh\necho Helo\n"],
    "docs/manual.txt": ["644", "Helo\r\nBye"],
    "notes/todo.txt": ["600", "Call the bank about the loan.\n"],
}


def write_files(folder: Path, files):
    """`files` has each file's mode and text."""
    for name, (mode, text) in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
        (folder / name).chmod(int(mode, 8))
    return folder


def files_in(folder: Path):
    return {
        str(path.relative_to(folder)): [
            f"{path.stat().st_mode & 0o777:o}",
            path.read_bytes().decode(),
        ]
        for path in folder.rglob("*")
        if path.is_file()
    }


def log_of(recording):
    folder = CLIENTS / recording
    return folder / json.loads((folder / "expected.json").read_text())["log"]


def unpack(recording, which, target: Path):
    """The workspace "before" or "after"."""
    with tarfile.open(CLIENTS / recording / f"{which}.tar.gz") as archive:
        members = archive.getmembers()
        for member in members:
            member.uid, member.gid = os.getuid(), os.getgid()
        archive.extractall(target, members, numeric_owner=True, filter="fully_trusted")
    inside = list(target.iterdir())
    return inside[0] if len(inside) == 1 else target


def bytes_and_modes(tree):
    return {
        key: (entry.type, oct(entry.mode), entry.hash.hex())
        for key, entry in tree.items()
        if key != "." and not is_outside(key) and not {".git", "__pycache__"} & set(key.split("/"))
    }


def expected_end(recording, scratch: Path):
    return bytes_and_modes(scan(unpack(recording, "after", scratch), None).tree)
