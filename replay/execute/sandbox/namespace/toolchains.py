"""Finds the installations behind PATH, without taking in the folders that people keep files in."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from replay.execute.sandbox.environment import SYSTEM_PATH
from replay.execute.sandbox.namespace.blueprint import KERNEL_FOLDERS, SYSTEM_FOLDERS
from snapshot.paths import is_within

# A folder of programs brings its parent along only if one of these shows it to be an installation.
_INSTALLATION_MARKS = (
    "pyvenv.cfg",
    "conda-meta",
    "shims",  # pyenv, rbenv, asdf
    "lib/python3*/os.py",
    "include/node",
    "bin/rustup",
    "lib/rustlib",
    "pkg/tool",  # Go
    "lib/jvm.cfg",
    "lib/ruby",
    "Cellar",
)
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/run", "/home", "/mnt", "/media", "/srv", "/opt")
_LOCATION_VARIABLES = (
    "CONDA_PREFIX",
    "GOROOT",
    "JAVA_HOME",
    "PYENV_ROOT",
    "RBENV_ROOT",
    "VIRTUAL_ENV",
)


@dataclass(frozen=True)
class Toolchains:
    folders: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


def find_toolchains(
    environment: Mapping[str, str], interpreters: Sequence[Path] = ()
) -> Toolchains:
    home = os.path.realpath(environment.get("HOME") or os.path.expanduser("~"))
    listed = (entry for entry in environment.get("PATH", "").split(":") if os.path.isabs(entry))
    path = [os.path.realpath(entry) for entry in listed if os.path.isdir(entry)]
    path = [entry for entry in dict.fromkeys(path) if not _is_personal(entry, home)]
    found = {
        folder for entry in path if not _is_system(entry) for folder in _folders_behind(entry, home)
    }
    variables = {name: environment[name] for name in _LOCATION_VARIABLES if name in environment}
    for folder in list(found):
        # Rustup's programs look for their toolchains in the home folder, which is another inside.
        if os.path.exists(f"{folder}/bin/rustup"):
            rustup = os.path.realpath(environment.get("RUSTUP_HOME") or f"{home}/.rustup")
            variables |= {"CARGO_HOME": folder, "RUSTUP_HOME": rustup}
            found.add(rustup)
    # These links lie in the audited tree, so nothing but a Python installation will do.
    behind = (os.path.dirname(os.path.dirname(os.path.realpath(link))) for link in interpreters)
    found.update(one for one in behind if glob.glob(f"{glob.escape(one)}/lib/python3*/os.py"))
    if any(os.path.exists(f"{entry}/go") for entry in path):
        work = (environment.get("GOPATH") or f"{home}/go").partition(":")[0]
        modules = os.path.realpath(environment.get("GOMODCACHE") or f"{work}/pkg/mod")
        variables["GOMODCACHE"] = modules
        found.add(modules)
    usable = {
        folder
        for folder in found
        if os.path.isdir(folder) and not _is_system(folder) and not _is_personal(folder, home)
    }
    folders = sorted(
        one for one in usable if not any(is_within(one, other) for other in usable - {one})
    )
    visible = (*folders, *SYSTEM_FOLDERS)
    variables = {
        name: value
        for name, value in variables.items()
        if any(is_within(value, folder) for folder in visible)
    }
    variables["PATH"] = ":".join(dict.fromkeys([*path, *SYSTEM_PATH.split(":")]))
    return Toolchains(tuple(folders), variables)


def _folders_behind(programs: str, home: str) -> Iterator[str]:
    yield _installation(programs, home) or programs
    # Links lead to a virtual environment's interpreter, and to tools that pipx or uv installed.
    for link in glob.glob(f"{glob.escape(programs)}/*"):
        if os.path.islink(link):
            target = _installation(os.path.dirname(os.path.realpath(link)), home)
            if target:
                yield target


def _installation(programs: str, home: str) -> str | None:
    parent = os.path.dirname(programs)
    marked = any(glob.glob(f"{glob.escape(parent)}/{mark}") for mark in _INSTALLATION_MARKS)
    return parent if marked and not _is_personal(parent, home) else None


def _is_personal(folder: str, home: str) -> bool:
    """Whether showing `folder` would show a home folder, or one that holds all sorts."""
    kept_out = (home, f"{home}/.local/share", f"{home}/.config", *_SHARED_FOLDERS)
    return any(is_within(other, folder) for other in kept_out)


def _is_system(folder: str) -> bool:
    return any(is_within(folder, system) for system in (*SYSTEM_FOLDERS, *KERNEL_FOLDERS))
