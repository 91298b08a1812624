"""The shell text behind a target of make, just or mise."""

import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple, Protocol

from classifiers.commands.command import SimpleCommand
from classifiers.patterns import regex
from snapshot import paths
from snapshot.paths import Layout

TASK_RUNNERS = ("make", "gmake", "just", "mise")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MISE_FILES = ("mise.toml", ".mise.toml", "mise/config.toml", ".config/mise.toml")
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")

_RULE = regex(r"(?m)^([^\s:=#][^:=#\n]*)::?(?![:=])([^\n;]*);?(.*(?:\n(?:\t.*|#.*|$))*)")
_VARIABLE = regex(r"(?m)^(\w+) *[:?]*= *(.*)")
_REFERENCE = regex(r"(?<!\$)\$[({](\w+)(?::[^=)}\n]*=%?([^)}\n]*))?[)}]")
_JUST_RECIPE = regex(r"(?m)^@?([\w-]+)[^:\n]*:(?!=)([^\n#]*).*((?:\n(?:[ \t].*|$))*)")
_MISE_NEEDS = regex(r"(?m)^# ?\[?MISE\]? *depends\w* *= *(\[[^\]]*\])")
_NESTING = 3
_LONGEST_VALUE = 500
_LONGEST_TEXT = 200_000


class Recipe(NamedTuple):
    script: str
    folder: str
    """The key of the folder that it runs in."""


class FileVersions(Protocol):
    def versions(self, key: str) -> list[str]:
        """Each text that the file may have had when it was used."""

    def below(self, folder: str) -> list[str]:
        """The keys of the project's own files there."""


def recipes_of(
    command: SimpleCommand, folder: str, files: FileVersions, layout: Layout
) -> list[Recipe]:
    """Empty where it is no task runner, or the task cannot be found."""
    match command.program:
        case "make" | "gmake" if command.has_option("n", "--dry-run"):
            return [Recipe("", folder)]
        case "make" | "gmake":
            folder = layout.key(posixpath.join(".", *command.values("-C")), folder)
            keys = [layout.key(name, folder) for name in command.values("-f") or _MAKEFILES]
            texts = (_make(text, command) for key in keys for text in files.versions(key))
            return [Recipe(text, folder) for text in texts if text is not None]
        case "just":
            return _nearest(folder, lambda one: _just(command, one, files))
        case "mise":
            return _nearest(folder, lambda one: _mise(command, one, files))
    return []


def _nearest(folder: str, scripts_in: Callable[[str], Iterator[str]]) -> list[Recipe]:
    found = ([Recipe(text, one) for text in scripts_in(one)] for one in upwards(folder))
    return next(filter(None, found), [])


def upwards(folder: str) -> list[str]:
    return [folder, *paths.ancestors(folder)]


def _make(makefile: str, command: SimpleCommand) -> str | None:
    """The recipes of the command's targets and of all that they depend on."""
    words = command.operands(("-C", "-f"))
    text = makefile.replace("\\\n", " ")
    variables = {"RM": "rm -f", "MAKE": "make"} | dict(_VARIABLE.findall(text))
    variables |= dict(word.split("=", 1) for word in words if "=" in word)

    def value(match: re.Match[str]) -> str:
        # `$(SOURCES:.c=.o)` names files with the new ending.
        return f"*{match[2]}" if match[2] else variables.get(match[1], match[0])[:_LONGEST_VALUE]

    for _ in range(_NESTING):
        text = _REFERENCE.sub(value, text)[:_LONGEST_TEXT]
    rules: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for names, needs, recipe in _RULE.findall(text):
        for name in names.split():
            rules[name].append((needs, recipe))
    default = [name for name in rules if not name.startswith(".")][:1]
    targets = [word for word in words if "=" not in word and not word.isdigit()] or default
    if not targets or not rules.keys() >= set(targets):
        return None
    lines = re.findall(r"^\w+ *:= *\$\(shell (.*)\)$", makefile, re.M)
    is_partial, defined = re.search(r"^-?include ", text, re.M), set(rules)
    while targets:
        target = targets.pop()
        if is_partial and target not in defined and re.fullmatch(r"[\w-]+", target):
            lines.append(f"make {target}")  # An included file may define it.
        for needs, recipe in rules.pop(target, ()):
            targets += needs.split()
            lines += (
                recipe.replace("$(shell ", "$(")
                .replace("$@", target)
                .replace("$$", "$")
                .split("\n")
            )
    return "\n".join(line.lstrip("\t @+-") for line in lines)


def _just(command: SimpleCommand, folder: str, files: FileVersions) -> Iterator[str]:
    for name in ("justfile", "Justfile", ".justfile"):
        for text in files.versions(paths.join(folder, name)):
            recipes = {name: (needs, body) for name, needs, body in _JUST_RECIPE.findall(text)}
            wanted, *rest = command.operands() or [*recipes, ""][:1]
            if wanted in recipes:
                needs, body = recipes[wanted]
                others = [*re.findall(r"[\w-]+", needs), *(one for one in rest if one in recipes)]
                lines = (re.sub(r"\{\{.*?\}\}", "$unknown", line) for line in body.split("\n"))
                yield "\n".join(
                    [*(f"just {one}" for one in others), *(x.lstrip(" \t@-") for x in lines)]
                )


def _mise(command: SimpleCommand, folder: str, files: FileVersions) -> Iterator[str]:
    words = command.operands()
    wanted, *arguments = (words[1:] if words[:1] in (["run"], ["r"]) else words) or ["default"]
    if ":::" in arguments:
        yield "mise run " + " ".join(arguments[arguments.index(":::") + 1 :])
    for name, script, needs in _mise_tasks(folder, files):
        if fnmatchcase(name, wanted):
            yield "\n".join([*(f"mise run '{one}'" for one in needs), script])


def _mise_tasks(folder: str, files: FileVersions) -> Iterator[tuple[str, str, list[str]]]:
    """The name, the script and the other tasks that it needs."""
    for text in (text for name in _MISE_FILES for text in files.versions(paths.join(folder, name))):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            for name, task in tomllib.loads(text)["tasks"].items():
                task = task if isinstance(task, dict) else {"run": task}
                lines = [
                    *_as_list(task.get("run")),
                    *(f"./{one}" for one in _as_list(task.get("file"))),
                ]
                needs = [*_as_list(task.get("depends")), *_as_list(task.get("depends_post"))]
                yield name, "\n".join([f"cd {task.get('dir', '.')}", *lines]), needs
    for place in (paths.join(folder, name) for name in _MISE_FOLDERS):
        for key in files.below(place):
            name = posixpath.splitext(key.removeprefix(f"{place}/"))[0].removesuffix("/_default")
            lists = _MISE_NEEDS.findall("\n".join(files.versions(key)))
            needs = re.findall(r"""["']([^"']+)["']""", " ".join(lists))
            yield name.replace("/", ":"), f"./{posixpath.relpath(key, folder)}", needs


def _as_list(value: object) -> list[str]:
    return list(map(str, value if isinstance(value, list) else [value] if value else []))
