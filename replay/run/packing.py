"""Copies a run together with all its content, so that it needs no store."""

import re
from pathlib import Path
from typing import NamedTuple

from replay.common import home
from replay.run.file.places import check_output, put_in_place
from replay.run.file.privacy import ForPacks, Privacy
from replay.run.file.reader import Reader
from replay.run.file.sharing import draft_copy
from snapshot.errors import UserError
from snapshot.store import Store


class Packed(NamedTuple):
    missing: list[str]
    """The paths of which some version is not to be had."""
    withheld: list[str]
    """The files and variables that were left out."""


def pack(source: Path, output: Path, *, include_secrets: bool = False) -> Packed:
    with Store(home.store_folder()) as store:
        reader = Reader(source, store)
        run = reader.run
        run.require_baseline()
        if run.is_unreadable:
            raise UserError(f"{source} is locked, and can be read only where it was made.")
        check_output(output)
        privacy = Privacy(run) if include_secrets else ForPacks(run, run.evidence())
        files = privacy.files
        wanted = {digest for _, digest in files} - privacy.withheld.keys()
        stored = sorted(digest for digest in wanted if not reader.embedded.has(digest))
        absent = {digest for digest in stored if not store.has(digest)}
        put_in_place(draft_copy(reader, output, privacy, None, stored)[0], output)
    variables = () if include_secrets else run.info.environment
    withheld = {key for key, digest in files if digest in privacy.withheld}
    missing = {key for key, digest in files if digest in absent}
    return Packed(sorted(missing), [*sorted(f"${name}" for name in variables), *sorted(withheld)])


def keep_out_of_git(path: Path) -> Path | None:
    """Add a file that lies in a work tree to the repository's own ignore list, and return that."""
    place = path.resolve()
    top = next((folder for folder in place.parents if (folder / ".git").exists()), None)
    if top is None:
        return None
    git_dir = top / ".git"
    if git_dir.is_file():  # A linked work tree, or a submodule.
        git_dir = top / git_dir.read_text().removeprefix("gitdir:").strip()
    if (git_dir / "commondir").is_file():
        git_dir /= (git_dir / "commondir").read_text().strip()
    exclude = git_dir.resolve() / "info" / "exclude"
    # A name that only a run would have stays ignored when it is moved within the project.
    name = Path(place.name) if place.suffix == ".msgpack" else "/" / place.relative_to(top)
    line = re.sub(rb"[\\*?\[!# ]", rb"\\\g<0>", bytes(name)).replace(b"\n", b"?")
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a+b") as file:
        file.seek(0)
        if line not in file.read().splitlines():
            file.write(b"\n" + line + b"\n")
    return exclude
