"""The shell text behind a make target or a package script."""

import json
import re
from collections import defaultdict

from classifiers.commands import SimpleCommand

PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")

_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?![:=])([^\n;]*);?(.*(?:\n(?:\t.*|#.*|$))*)", re.M)
_VARIABLE = re.compile(r"^(\w+) *[:?]*= *(.*)", re.M)
_REFERENCE = re.compile(r"(?<!\$)\$[({](\w+)(?::[^=)}\n]*=%?([^)}\n]*))?[)}]")
_NESTING = 3
_LONGEST_VALUE = 500
_LONGEST_TEXT = 200_000


def make_recipes(makefile: str, command: SimpleCommand) -> str:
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
    lines: list[str] = []
    while targets:
        target = targets.pop()
        for needs, recipe in rules.pop(target, ()):
            targets += needs.split()
            lines += recipe.replace("$@", target).replace("$$", "$").split("\n")
    return "\n".join(line.lstrip("\t @+-") for line in lines)


def package_scripts(manifest: str, command: SimpleCommand) -> str:
    """The script that the command names, with those that run before and after it."""
    words = [word for word in command.operands(("--prefix",)) if word not in ("run", "run-script")]
    try:
        scripts = json.loads(manifest)["scripts"]
        found = [scripts.get(when + words[0]) for when in ("pre", "", "post")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    return "\n".join(script for script in found if isinstance(script, str))
