"""Package installs, which succeeded at the time and cannot reach a registry now."""

import re
from dataclasses import dataclass, replace

from classifiers.commands import SimpleCommand
from snapshot.wording import words

_PYTHON = re.compile(r"python[\d.]*")
_PIP = re.compile(r"pip[\d.]*")
_PACKAGE = re.compile(r"(@?[A-Za-z0-9][\w./-]*)(?:[@=<>~\[].*)?")
_VALUED = words(
    "--prefix -C --cwd --filter -F -w --registry --omit --group --extra --python -r --with --only"
)
_NODE_VERBS = ("install", "i", "ci", "add", "")
_NODE_FILES = words("package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb node_modules")


@dataclass(frozen=True)
class _Manager:
    verbs: tuple[str, ...]
    folder: str = ""
    """Where it installs, inside the project."""
    remakes: frozenset[str] = frozenset()


_VIRTUAL = words(".venv venv")
_MANAGERS = {
    "npm": _Manager(_NODE_VERBS[:-1], "node_modules", _NODE_FILES),
    "pnpm": _Manager(_NODE_VERBS[:-1], "node_modules", _NODE_FILES),
    "bun": _Manager(_NODE_VERBS[:-1], "node_modules", _NODE_FILES),
    "yarn": _Manager(_NODE_VERBS, "node_modules", _NODE_FILES),
    "uv": _Manager(("sync", "add", "pip"), ".venv", _VIRTUAL | {"uv.lock"}),
    "poetry": _Manager(("install", "add", "sync"), ".venv", _VIRTUAL | {"poetry.lock"}),
    "pdm": _Manager(("install", "add", "sync"), ".venv", _VIRTUAL | {"pdm.lock"}),
    "pipenv": _Manager(("install", "sync"), ".venv", _VIRTUAL | {"Pipfile.lock"}),
    "composer": _Manager(("install", "require"), "vendor", words("vendor composer.lock")),
    "bundle": _Manager(("install",), "vendor/bundle", words("Gemfile.lock")),
    "pod": _Manager(("install",), "Pods", words("Pods Podfile.lock")),
    "brew": _Manager(("install",)),
    "apt": _Manager(("install", "update")),
    "apt-get": _Manager(("install", "update")),
    "apk": _Manager(("add", "update")),
    "dnf": _Manager(("install",)),
}


@dataclass(frozen=True)
class StandInInstall:
    check: str
    """Shell text that succeeds if what it installed is here, and fetches nothing."""
    lacking: str
    """What to name if it is not. Like `check`, it needs no quotes."""
    remakes: frozenset[str]
    """Names that it writes anew, so that removing them beforehand was no loss."""


def install_of(command: SimpleCommand) -> StandInInstall | None:
    own = command
    if _PYTHON.fullmatch(command.program) and command.arguments[:1] == ("-m",):
        own = replace(command, argv=command.argv[2:])
    if own.has_option("", "--offline", "--no-index", "--dry-run", "--help", "--version"):
        return None
    verb, *named = own.operands(_VALUED) or [""]
    packages = [match[1] for word in named if (match := _PACKAGE.fullmatch(word))]
    if _PIP.fullmatch(own.program) and verb == "install":
        # Without an index, pip succeeds just if everything is installed already.
        check = f"PIP_NO_INDEX=1 {command.text}"
        return StandInInstall(check, ",".join(packages) or "requirements", _VIRTUAL)
    manager = _MANAGERS.get(own.program)
    if manager is None or verb not in manager.verbs or (verb == "pip" and "install" not in named):
        return None
    if manager.folder == "node_modules":
        return _node_install(own, manager, named, packages)
    if manager.folder:
        return StandInInstall(f"test -d {manager.folder}", manager.folder, manager.remakes)
    return StandInInstall(_has_programs(packages), ",".join(packages), manager.remakes)


def _node_install(
    command: SimpleCommand, manager: _Manager, named: list[str], packages: list[str]
) -> StandInInstall | None:
    if any(word.startswith((".", "/", "file:")) or word.endswith(".tgz") for word in named):
        return None
    if command.has_option("g", "--global"):
        return StandInInstall(_has_programs(packages), ",".join(packages), frozenset())
    prefixes = [
        one for one in command.values("--prefix", "--cwd") if re.fullmatch(r"[\w./-]+", one)
    ]
    folder = "/".join([*prefixes[:1], manager.folder])
    folders = [f"{folder}/{package}" for package in packages] or [folder]
    check = " && ".join(f"test -d {one}" for one in folders)
    # The project's own install scripts ran at the time, and may have done anything.
    scripts = f"replay-install-scripts {'/'.join([*prefixes[:1], '.'])}"
    return StandInInstall(f"{scripts} && {check}", ",".join(folders), manager.remakes)


def _has_programs(names: list[str]) -> str:
    return " && ".join(f"command -v {name} >/dev/null" for name in names) or "true"
