"""Copies a run together with all its content, so that it needs no store."""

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
