"""The modules that Python and JavaScript code loads."""

import posixpath
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.data import Terms
from replay.execute.reach.doings import is_by_product

_PLAIN = Terms("reach.plain_library")
_COMPUTING = Terms("reach.computing_library")
_PYTHON = re.compile(
    r"(?:^|;)[ \t]*(?:from ([\w.]+) import \(?([\w, ]*)|import ([\w., ]+)(?=[;#]|$))", re.M
)
_SCRIPT = re.compile(
    r"""(?:\b(?:require|import)\(|\bfrom |^import )['"](?:node:)?([^'"\n]+)['"]""", re.M
)
_SCRIPT_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", "/index.js", "/index.ts")
_ONLY_READING = re.compile(
    r"""\b(?:require\(['"](?:node:)?fs['"]\)|fs)\.(?:readFileSync|existsSync)\b"""
    r"""|\bfs *= *require\(['"](?:node:)?fs['"]\)|\brequire\(['"][^'"]+\.json['"]\)"""
    r"""|\bopen\((?:['"][^'"\n]*['"]|[\w.\[\]]+)(?:, *['"]rb?['"])?\)"""
)
_CLEARING = re.compile(r"""\b(?:require\(['"](?:node:)?fs['"]\)|fs)\.rmSync\(['"]([\w-]+)['"],""")
_BEYOND_COMPUTING = re.compile(
    r"\b(?:open|exec|eval|__\w+__|getattr|modules|fs|fetch|process\.(?!std|argv|exit)|Bun|Deno)\b"
    r"|\b(?:require|import)\((?!['\"])"
)
_BUNDLER = re.compile(r"""\b(?:require\(|import\(|import [\w *{},]+ from )['"]esbuild['"]""")


class Import(NamedTuple):
    name: str
    files: tuple[str, ...]
    """Where the project would have it, relative to the code or to the folder that it runs in."""

    @property
    def is_plain(self) -> bool:
        """Whether it removes nothing but what the code that calls it names."""
        return self.name in sys.stdlib_module_names or self.name in _PLAIN


def imports_of(code: str) -> Iterator[Import]:
    for package, members, modules in _PYTHON.findall(code):
        for name in [package] if package else _names(modules):
            dots = len(name) - len(name.lstrip("."))
            place = posixpath.join("../" * (dots - 1), name[dots:].replace(".", "/")) or "."
            inside = (f"{place}/{member}.py" for member in ("__init__", *_names(members)))
            yield Import(name.partition(".")[0] or name, (f"{place}.py", *inside))
    for name in _SCRIPT.findall(code):
        if name.startswith("."):
            stems = dict.fromkeys([name, name.removesuffix(".js")])
            yield Import(name, tuple(stem + end for stem in stems for end in _SCRIPT_ENDINGS))
        else:
            yield Import(name if name.startswith("@") else name.partition("/")[0], ())


def only_computes(code: str) -> bool:
    """Whether it can do nothing but read, print and clear build output."""
    rest = _CLEARING.sub(lambda call: "" if is_by_product(call[1]) else call[0], code)
    rest = _ONLY_READING.sub("", rest)
    imports = list(imports_of(rest))
    is_understood = len(re.findall(r"\b(?:import|require)\b", rest)) <= len(imports)
    is_confined = is_understood and all(one.name in _COMPUTING for one in imports)
    return is_confined and not _BEYOND_COMPUTING.search(rest)


def only_bundles(code: str) -> bool:
    """Whether it only hands settings to esbuild, which writes where they say: to build output."""
    rest, count = _BUNDLER.subn("", code)
    places = re.findall(r"""\bout(?:file|dir)\b(?:: *['"]([^'"]+)['"])?""", code)
    is_output = bool(places) and all(place and is_by_product(place) for place in places)
    return bool(count) and is_output and only_computes(rest)


def _names(listed: str) -> list[str]:
    return [part.split()[0] for part in listed.split(",") if part.strip()]
