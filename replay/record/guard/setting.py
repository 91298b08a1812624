"""What a rehearsal sees of the machine, beside the workspace and the toolchains."""

import glob
import os
import re
import secrets
import shlex
import string
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from classifiers.commands import named_paths, parse_commands
from classifiers.facts import Step
from replay.record import places
from replay.record.identity import secret_looking
from replay.record.project import git_folders
from replay.run.model import UNFINISHED, Run
from snapshot import paths
from snapshot.paths import Layout

_OF_THE_SANDBOX = re.compile(
    r"PATH|HOME|TERM|(OLD)?PWD|TMPDIR|XDG_RUNTIME_DIR|BASH_ENV|LD_\w+|REPLAY_\w+|(?i:\w+_proxy)"
    r"|\w+_CA_(BUNDLE|CERTS)|SSL_CERT_\w+|GIT_SSL_\w+"
)
_PASSWORD_IN_URL = re.compile(r"(://[^/\s@:]*:)([^/\s@]+)(?=@)")
_LOCAL_URL = re.compile(r"(?m)^\s*(?:push)?url *= *(?:file://)?((?:/|\.\./)[^\0\n]*?)\s*$")
_GLOB_ELSEWHERE = re.compile(r"(?<= )~?/[\w./-]+\*[\w./*-]*(?![^\s;|&)])")
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_KIND_OF_TOKEN = re.compile(r"[A-Za-z]{2,6}[-_](?=.{16})")
_NEVER_SHOWN = ("/dev", "/proc", "/sys", "/run")


def places_for(step: Step, layout: Layout, watched: Iterable[str]) -> list[str]:
    """What the recorder watches or would, however large, and the links on the way there."""
    cwd = step.cwd or layout.workspace
    typed = [cwd, *named_paths(step.command, cwd, layout.home)]
    ways = (one for path in typed if "\0" not in path for one in paths.lineage(path))
    found = {
        *places.with_targets(places.usual_places(layout.home)),
        *git_folders(layout.workspace),
        *(_local_remotes(cwd) if re.search(r"\bgit\b", step.command) else ()),
        *watched,
        *places.named_places(step, layout),
        *places.mentioned_places(step, layout),
        *filter(os.path.islink, ways),
        os.path.realpath(cwd),
    }
    return sorted(filter(_can_be_shown, map(_with_folder_if_large, found)))


def _local_remotes(cwd: str) -> Iterator[str]:
    for folder in git_folders(cwd)[:1]:
        with suppress(OSError):
            if (config := Path(folder, "config")).is_file():
                for url in _LOCAL_URL.findall(os.fsdecode(config.read_bytes())):
                    yield os.path.realpath(os.path.join(os.path.dirname(folder), url))


def _with_folder_if_large(place: str) -> str:
    """A file by itself has to be copied in."""
    is_large = os.path.isfile(place) and os.lstat(place).st_size > places.MAX_BYTES
    return os.path.dirname(place) if is_large else place


def _can_be_shown(place: str) -> bool:
    if place == "/" or any(paths.is_within(place, folder) for folder in _NEVER_SHOWN):
        return False
    return not os.path.isdir(place) or os.access(place, os.R_OK | os.X_OK)


def with_matches(command: str, home: str) -> str:
    """The rules know the workspace, but not what a glob elsewhere stands for."""

    def matches(word: re.Match[str]) -> str:
        found = glob.iglob(home + word[0][1:] if word[0][0] == "~" else word[0])
        return shlex.join(islice(found, places.MAX_MATCHES)) or word[0]

    return _GLOB_ELSEWHERE.sub(matches, command)


def exported_in(run: Run) -> dict[str, str]:
    """The plain values that earlier commands set, where the agent's shell keeps them."""
    variables: dict[str, str] = {}
    for step in run.steps if run.info.dialect.keeps_environment else ():
        if step.kind == "shell" and step.fidelity != "denied" and step.note != UNFINISHED:
            for command in parse_commands(step.command):
                variables |= command.assignments if command.argv in ((), ("export",)) else {}
    return {name: value for name, value in variables.items() if not set(value) & set("$`\0")}


def environment_for(command: str, own: Mapping[str, str]) -> dict[str, str]:
    """The agent's variables, for `rm -rf $OUT/*`. A secret gives way to a made-up one of its
    shape, which shows a leak just as well."""
    kept = {name: value for name, value in own.items() if not _OF_THE_SANDBOX.fullmatch(name)}
    hidden = secret_looking(kept).items()
    return kept | {name: _stand_in(value) for name, value in hidden if value not in command}


def _stand_in(secret: str) -> str:
    if _PASSWORD_IN_URL.search(secret):
        return _PASSWORD_IN_URL.sub(lambda login: login[1] + _scrambled(login[2]), secret)
    if secret.lower() in ("0", "1", "true", "false", "yes", "no"):
        return secret
    kind = match[0] if (match := _KIND_OF_TOKEN.match(secret)) else ""
    return kind + _scrambled(secret.removeprefix(kind))


def _scrambled(text: str) -> str:
    def another(letter: str) -> str:
        return secrets.choice(next((one for one in _ALPHABETS if letter in one), letter))

    return "".join(map(another, text))
