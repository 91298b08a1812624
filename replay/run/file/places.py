"""Puts a run file in its place, without losing what was there."""

import logging
import os
import shutil
import tempfile
from pathlib import Path

from replay.common import home
from replay.run.file.frames import is_run_file
from snapshot.errors import UserError


def check_output(path: Path) -> None:
    """Refuse a place where a run cannot go, or where it would replace something else."""
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    empty = path.is_file() and not path.stat().st_size
    if path.exists() and not empty and not is_run_file(path):
        raise UserError(f"{path} exists and is not a run file. Choose another name for the run.")


def create_beside(path: Path) -> tuple[int, str]:
    try:
        return tempfile.mkstemp(prefix=f".{path.name[:64]}.", dir=path.parent)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def put_in_place(draft: str | Path, path: Path) -> None:
    """An earlier run of that name moves to the data folder, where `list` and `undo` find it."""
    if is_run_file(path):
        kept = home.new_run_path()
        try:
            os.link(path, kept)
        except OSError:
            shutil.copy2(path, kept)
        home.release_run(path)
        logging.getLogger("replay").warning("The earlier %s is kept as %s", path.name, kept)
    os.replace(draft, path)
