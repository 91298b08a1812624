"""Finds the logs, cases and runs in a folder."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from replay.agents.discovery import is_named_like_a_log, is_one_log, is_subagent_log
from replay.common.walking import Unreadable, files_below
from snapshot.errors import UserError


@dataclass
class Survey:
    inputs: list[Path] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    joined: int = 0
    """Files that are read as part of another log."""


def is_folder_of_inputs(path: Path) -> bool:
    return path.is_dir() and not is_one_log(path)


def find_inputs(source: Path, ours: Collection[Path]) -> Survey:
    """`ours` are the batch's own files and folders, which may lie among the logs."""
    if not is_folder_of_inputs(source):
        return Survey([source])
    found, left_out = Survey(), {os.path.realpath(path) for path in ours}
    if os.path.realpath(source) in left_out:
        raise UserError(f"{source} is the input. Name another folder for what the batch writes.")

    def is_ours(path: Path) -> bool:
        return os.path.realpath(path) in left_out

    for path in files_below(source, lambda folder: is_ours(folder) or is_one_log(folder)):
        if isinstance(path, Unreadable):
            found.unreadable.append(path)
        elif path.is_file() and is_subagent_log(path):
            found.joined += 1
        elif not is_ours(path):
            found.inputs.append(path)
    found.inputs.sort()
    return found


def is_named_like_an_input(path: Path) -> bool:
    """If so, failing to read it is a hole in the audit. Any other file is only passed over."""
    return ".msgpack" in path.suffixes or is_named_like_a_log(path)
