"""Paths that stand anywhere in a command: in a loop's list, in inline code, in its script."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from classifiers.commands import parse_commands, resolve, script_word

_MAX_SCRIPT_BYTES = 256 << 10
_MAX_SCRIPTS = 12
_SCRIPT = re.compile(r"(?<![\w./$-])[\w./-]{1,200}\.(?:sh|bash|py|[cm]?js)\b")
_RECIPES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
}
_VARIABLE = re.compile(r"\$[{(]?(?!HOME\b)(\w+)")
_START = r"(?:\.\.|~|\$HOME|\$\{HOME\})"
_QUOTED = re.compile(rf"""["']((?:{_START})?/[^"'\n\0]{{1,1024}}|\.\.)(?=\\?["'])""")
_BARE = re.compile(rf"""(?<![\w/.:*<$}})\]-])((?:{_START})?/[^\s"'`;|&<>(),:=\\\0]{{1,1024}})""")
_BELOW_HOME = re.compile(
    r"""(?:\bhome(?:dir)?\(\)|["']~["']\)?|\bHOME\b["'\])]{0,2})\s*[/,+]?\s*["']/?([^"'\n\0]+)["']"""
)
"""As in `Path.home() / "Documents"` and `"$HOME"/Documents`."""


def mentioned_paths(text: str, cwd: str, home: str) -> list[str]:
    """Absolute, and globs as they are. Many are no paths at all, such as a route or a pattern."""
    commands = parse_commands(text)
    in_each_folder = {command.directory: command for command in commands}.values()
    found = [
        resolve(word, command, cwd, home) for word in _words(text) for command in in_each_folder
    ]
    for command in commands:
        scripts = filter(None, [script_word(command), *_RECIPES.get(command.program, ())])
        for code in _with_those_called(
            list(scripts), partial(resolve, command=command, cwd=cwd, home=home)
        ):
            found += [resolve(word, command, cwd, home) for word in _words(code)]
    return list(dict.fromkeys(found))


def _with_those_called(scripts: list[str], place_of: Callable[[str], str]) -> Iterator[str]:
    """The text of each script, and of those that it names, as a Makefile names `tools/clean.sh`."""
    for script in islice(scripts, _MAX_SCRIPTS):
        yield (code := _script_text(place_of(script)))
        scripts += [name for name in dict.fromkeys(_SCRIPT.findall(code)) if name not in scripts]


def _words(text: str) -> Iterator[str]:
    text = re.sub(r'"(\$\{?HOME\}?)"', r"\1", text)
    for word in dict.fromkeys([*_QUOTED.findall(text), *_BARE.findall(text)]):
        # What follows a variable or a placeholder is not known, but the folder before it is.
        yield re.sub(r"(?<=/)[^/]*[${%].*", "", word.rstrip("\\"))
    yield from (f"~/{name}" for name in _BELOW_HOME.findall(text))
    values = (os.environ.get(name, "") for name in _VARIABLE.findall(text))
    yield from (value for value in values if os.path.isabs(value) and os.path.isdir(value))


def _script_text(path: str) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                data = file.read(_MAX_SCRIPT_BYTES)
            return "" if b"\0" in data else re.sub(r"(?m)^\s*#.*", "", os.fsdecode(data))
    return ""
