"""From the words of a logged command to keys and text."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from classifiers.commands.command import PATH_MAX, SimpleCommand
from classifiers.commands.named import resolve
from classifiers.facts import Step
from classifiers.patterns import regex
from snapshot import paths
from snapshot.paths import Layout

_BRACES = regex(r"\{([^{}$]*,[^{}$]*)\}")
_LOOP = regex(r"\bfor (\w+) in ([\w./*?~ -]+)[;\n]\s*do\b")
_VARIABLE = regex(r"\$(?:(\w+)|\{(\w+)\})")
_CLASS = regex(r"\[!?(?:\w-\w|\d){1,20}\]")
"""Only digits and ranges: web frameworks have folders with names such as `[id]`."""
_MAX_EXPANSIONS = 64
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


def keys_of(word: str, command: SimpleCommand, step: Step, layout: Layout) -> list[str]:
    """Globs stay as they are. A word whose value the text does not give has no key."""
    words = _loop_values(word[:PATH_MAX], step.command)
    while len(words) < _MAX_EXPANSIONS and (braces := _BRACES.search(words[0])):
        first = words.pop(0)
        words += [first.replace(braces[0], part, 1) for part in braces[1].split(",")]
    found = (resolve(one, command, step.cwd or layout.workspace, layout.home) for one in words)
    keys = [layout.key(path) for path in found if not re.search(r"[$`\n]|\{\}", path)]
    return [key for key in keys if word and paths.is_valid(key)]


def _loop_values(word: str, script: str) -> list[str]:
    """The word for each turn of a `for` loop over plain words, if it has that loop's variable."""
    for variable in _VARIABLE.finditer(word):
        if values := _loops(script).get(variable[1] or variable[2]):
            return [word.replace(variable[0], one) for one in values]
    return [word]


@lru_cache(maxsize=16)
def _loops(script: str) -> dict[str, list[str]]:
    """A variable that two loops share has no known values."""
    loops: dict[str, list[str]] = {}
    for name, values in _LOOP.findall(script):
        loops[name] = [] if name in loops else values.split()[:_MAX_EXPANSIONS]
    return loops


def is_glob(key: str) -> bool:
    return "*" in key or "?" in key or ("[" in key and bool(_CLASS.search(key)))


def covers(pattern: str, key: str) -> bool:
    """Whether `key` is, or lies below, something that the key or glob `pattern` names."""
    if not is_glob(pattern):
        return paths.is_within(key, pattern)
    return paths.is_outside(pattern) == paths.is_outside(key) and _starts_with(
        key.split("/"), pattern.split("/")
    )


def _starts_with(names: list[str], globs: list[str]) -> bool:
    for depth, glob in enumerate(globs):
        if glob == "**":
            rest = [one for one in globs[depth:] if one != "**"]
            return any(_starts_with(names[skip:], rest) for skip in range(depth, len(names)))
        if depth >= len(names) or not fnmatchcase(names[depth], glob):
            return False
        if names[depth].startswith(".") and not glob.startswith(".") and "**" not in globs:
            return False
    return True


def printed_by(command: SimpleCommand) -> str | None:
    """What a command writes to its standard output, where its text alone says so."""
    program, arguments = command.program, command.arguments
    if program in ("", ":", "true") or (program == "cat" and arguments == ("/dev/null",)):
        return ""
    if program in ("cat", "tee") and command.heredoc and (program == "tee" or not arguments):
        return None if command.substitutions else command.heredoc.removesuffix("\n") + "\n"
    if program == "tee" and command.upstream:
        return printed_by(command.upstream[-1])
    if command.substitutions or any(re.search(r"\$[\w{]", word) for word in arguments):
        return None
    if program == "echo":
        flags = arguments[0] if arguments and re.fullmatch("-[ne]+", arguments[0]) else ""
        text = " ".join(arguments[bool(flags) :])
        return (_unescaped(text) if "e" in flags else text) + "\n" * ("n" not in flags)
    if program == "printf" and arguments:
        form, *values = arguments
        if "%" not in form:
            return _unescaped(form)
        if form.count("%") == form.count("%s") == 1:
            return "".join(_unescaped(form).replace("%s", value) for value in values)
    return None


def _unescaped(text: str) -> str:
    return re.sub(r"\\([nt\\])", lambda match: _ESCAPES[match[1]], text)
