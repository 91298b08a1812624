"""Which paths a step can have changed, as far as its own text says."""

import os
import re
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import has_magic
from typing import NamedTuple

from classifiers.commands import (
    SimpleCommand,
    is_read_only,
    only_reads,
    parse_commands,
    paths_of,
    resolve,
)
from classifiers.facts import Step
from replay.record.project import git_folders
from replay.run.trajectory import Call, Input, Other, Read
from snapshot import paths
from snapshot.paths import Layout
from snapshot.wording import words

_CHANGE_THEIR_OPERANDS = words("rm rmdir mkdir touch tee chmod chown truncate cp mv")
_COMPUTED = re.compile(r"[$`{(]|[*?\]][^\s/]*/|\bcd\b|\bpushd\b|\bxargs\b|-exec")
"""Shell text with which the words no longer say for certain where the files are."""


class Involvement(IntEnum):
    NONE = 0
    POSSIBLE = 1
    NAMED = 2


class NamedPaths(NamedTuple):
    named: tuple[str, ...] = ()
    """Absolute paths and globs."""
    bounded: bool = False
    """It changes nothing else."""
    writes: bool = True

    def claim(self, path: str) -> Involvement:
        """What lies below a path goes with it, and the folders above it are made on the way."""
        named, above, globs = _index(self.named)
        if path in named or path in above or not named.isdisjoint(paths.ancestors(path)):
            return Involvement.NAMED
        if any(all(map(fnmatchcase, path.split("/"), glob)) for glob in globs):
            return Involvement.NAMED
        return Involvement.NONE if self.bounded else Involvement.POSSIBLE


ANYWHERE = NamedPaths()
NOWHERE = NamedPaths(bounded=True, writes=False)


def reach_of(step: Step, call: Call, layout: Layout) -> NamedPaths:
    action = call.action
    if isinstance(action, Read) or (isinstance(action, Other) and not action.could_write):
        return NOWHERE
    if step.kind == "other":
        return ANYWHERE
    if step.kind != "shell":
        return NamedPaths(_resolved([layout.absolute(key) for key in step.paths]), bool(step.paths))
    reach = reach_of_command(step.command, step.cwd or layout.workspace, layout.home)
    # Keystrokes may go to any program, in any folder.
    return NamedPaths(reach.named) if isinstance(action, Input) and action.text else reach


def reach_of_command(text: str, cwd: str, home: str) -> NamedPaths:
    commands = parse_commands(text)
    if is_read_only(text):
        # Even `git status` refreshes the index.
        folders = git_folders(cwd) if any(one.program == "git" for one in commands) else []
        return NamedPaths(
            tuple(f"{folder}/index" for folder in folders), bounded=True, writes=False
        )
    named, bounded = [], bool(commands) and not _COMPUTED.search(text)
    for command in commands:
        written = (one.target for one in command.redirects if one.writes)
        named += [resolve(target, command, cwd, home) for target in written]
        if command.program in _CHANGE_THEIR_OPERANDS and "/" not in command.argv[0]:
            named += paths_of(command, cwd, home)
            named += [resolve(word, command, cwd, home) for word in command.operands()]
            bounded &= not command.has_option("tb", "--target-directory", "--backup")
        else:
            bounded &= command.program != "git" and only_reads(SimpleCommand(command.argv))
    return NamedPaths(_resolved(named), bounded)


def _resolved(named: list[str]) -> tuple[str, ...]:
    """Each as the link that it may be, and as what that leads to."""
    found = []
    for path in named:
        if "\0" not in path:
            folder, name = os.path.split(path)
            found += [os.path.join(os.path.realpath(folder), name), os.path.realpath(path)]
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=64)
def _index(named: tuple[str, ...]) -> tuple[set[str], set[str], list[list[str]]]:
    above = {folder for path in named for folder in paths.ancestors(path)}
    return set(named), above, [path.split("/") for path in named if has_magic(path)]
