"""The scripts in package.json that npm, pnpm, yarn, bun or turbo runs for a command."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from classifiers.commands.command import SimpleCommand
from classifiers.commands.recipes import FileVersions, Recipe, upwards
from snapshot import paths
from snapshot.paths import Layout

MANAGERS = ("npm", "pnpm", "yarn", "bun", "turbo")
_FOLDER_OPTIONS = ("--prefix", "--cwd", "--dir", "-C")
_FILTERS = ("--filter", "-F", "--workspace")
_EVERYWHERE = ("-r", "--recursive", "--workspaces", "-ws")
_ON_INSTALL = ("install", "prepare")
_MANIFEST = "package.json"


class PackageCommand:
    def __init__(
        self, command: SimpleCommand, folder: str, files: FileVersions, layout: Layout
    ) -> None:
        self._files = files
        short = ("-w",) if command.program == "npm" else ()
        valued = (*_FOLDER_OPTIONS, *_FILTERS, *short)
        rest = list(command.arguments)
        own = replace(command, argv=command.argv[: [*rest, "--"].index("--") + 1])
        self._filters = own.values(*_FILTERS, *short)
        if rest[:1] == ["workspace"]:
            self._filters, rest = rest[1:2], rest[2:]
        self._is_everywhere = command.program == "turbo" or own.has_option("", *_EVERYWHERE)
        self._folder = layout.key([".", *own.values(*_FOLDER_OPTIONS)][-1], folder)
        self._verb_first = rest = _without_leading_options(rest, valued)
        if rest[:1] in (["run"], ["run-script"]):
            rest = _without_leading_options(rest[1:], valued)
        self._words = rest
        flags = [word for word in own.arguments if word in ("-g", "--global", "--registry")]
        self.plain = replace(command, argv=(command.program, *self._verb_first, *flags))
        """With its verb first."""
        if not self._verb_first:
            self.plain = command

    @property
    def binary(self) -> SimpleCommand | None:
        """What all but npm run in place of a script of that name."""
        runs_binaries = self.plain.program in ("pnpm", "yarn", "bun") and self._words
        return replace(self.plain, argv=tuple(self._words)) if runs_binaries else None

    def scripts(self) -> list[Recipe]:
        """The one that it names, with those that run before and after it."""
        name, *arguments = self._words or [""]
        passed = shlex.join(word for word in arguments if word != "--")
        if self.plain.program == "turbo":  # Each task may pull in the build of other packages.
            names = [word for word in self._words if not word.startswith("-")]
            found = [list(self._scripts(one)) for one in names]
            return [*chain(*found), *self._scripts("build")] if found and all(found) else []
        return list(self._scripts("test" if name == "t" else name, passed))

    def install_scripts(self) -> list[Recipe]:
        return [recipe for name in _ON_INSTALL for recipe in self._scripts(name, is_optional=True)]

    def _scripts(self, name: str, passed: str = "", is_optional: bool = False) -> Iterator[Recipe]:
        for folder, manifest in self._manifests():
            scripts = manifest.get("scripts")
            if isinstance(scripts, dict) and (name in scripts or is_optional):
                for when in ("pre", "", "post"):
                    if script := scripts.get(when + name):
                        yield Recipe(f"{script} {'' if when else passed}", folder)

    def _manifests(self) -> list[tuple[str, dict[str, Any]]]:
        if not self._filters and not self._is_everywhere:
            return next(filter(None, map(self._read, upwards(self._folder))), [])
        keys = (key for key in self._files.below(paths.ROOT) if paths.split(key)[1] == _MANIFEST)
        every = [one for key in keys for one in self._read(paths.split(key)[0])]
        chosen = [[one for one in every if _is_named(name, *one)] for name in self._filters]
        return list(chain(*chosen)) if chosen and all(chosen) else every

    def _read(self, folder: str) -> list[tuple[str, dict[str, Any]]]:
        found = []
        for text in self._files.versions(paths.join(folder, _MANIFEST)):
            with suppress(ValueError, TypeError, RecursionError):
                found.append((folder, dict(json.loads(text))))
        return found


def _without_leading_options(words: list[str], valued: tuple[str, ...]) -> list[str]:
    position = 0
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in valued else 1
    return words[position:]


def _is_named(name: str, folder: str, manifest: dict[str, Any]) -> bool:
    own = str(manifest.get("name"))
    return name.removeprefix("./") in (own, own.rpartition("/")[2], folder)
