"""What the code that a step ran visibly does to files: inline code, scripts and recipes."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from classifiers.commands import (
    SHELLS,
    Kind,
    Operation,
    SimpleCommand,
    is_interpreter,
    keys_of,
    operations_of,
    script_word,
)
from classifiers.facts import Step
from classifiers.state import is_cache, is_litter, is_temporary, is_test, output_root
from replay.execute.rebuild.code_effects import effects_of
from replay.execute.rebuild.recipes import MAKEFILES, PACKAGE_RUNNERS, make_recipes, package_scripts
from snapshot import paths
from snapshot.formats.source import language_of
from snapshot.paths import Layout

_SCRIPTS_FOLLOWED = 50
_TEXT_LOOKED_AT = 200_000
_LAUNCHER = re.compile(r"(?:(?:uv|poetry|pdm|pipenv) run|npx|(?:bundle|pnpm) exec) ")
_DATABASE = re.compile(r"(?<![\w./-])[\w./-]+\.(?:db|sqlite3?|duckdb)\b")
"""Whatever opens one may change it."""
_OVERWRITER = re.compile(r"unzip |tar (?:-?[a-z]*x|--extract)|(?:dd|rsync|cp|mv|tee) ")


def is_by_product(key: str) -> bool:
    """What builds and test runs remove and write as a matter of course."""
    is_output = output_root(key) or output_root(f"{key}/") or key.endswith(".log")
    return bool(is_output) or is_cache(key) or is_litter(key) or is_temporary(key)


class CodeRun:
    """A path that the code works out as it runs is given as the project's root."""

    def __init__(self, layout: Layout, versions: Callable[[str], list[str]]) -> None:
        """`versions` gives each text that a file may have had when it was run."""
        self._layout = layout
        self._versions = versions
        self._followed: set[tuple[str, str]] = set()

    def operations(self, command: SimpleCommand, step: Step) -> list[Operation]:
        self._followed.clear()
        return [one for one in self._of_command(command, step) if not is_by_product(one.path)]

    def _of_command(self, command: SimpleCommand, step: Step) -> Iterator[Operation]:
        if launcher := _LAUNCHER.match(" ".join(command.argv)):
            command = replace(command, argv=command.argv[launcher[0].count(" ") :])
        yield from self._on("write", _DATABASE.findall(command.text), command, step)
        folder = self._layout.key(command.directory, step.cwd)
        step_there = replace(step, cwd=posixpath.join(self._layout.workspace, folder))
        if command.program == "make" or command.program in PACKAGE_RUNNERS:
            yield from self._of_recipes(command, step_there)
        elif word := _script_of(command):
            key = self._layout.key(word, step_there.cwd)
            for text in (text[:_TEXT_LOOKED_AT] for text in self._versions(key)):
                if command.program in SHELLS or language_of(key, text) == "shell":
                    yield from self._of_shell(text, step_there)
                else:
                    yield from self._of_code(text, command, step, is_test(key))
        elif is_interpreter(command):
            code = "\n".join([*command.values("-c", "-e", "-r"), command.heredoc])
            yield from self._of_code(code[:_TEXT_LOOKED_AT], command, step, is_a_test=False)
        else:
            yield from self._of_tool(command, step)

    def _of_recipes(self, command: SimpleCommand, step: Step) -> Iterator[Operation]:
        cwd = posixpath.join(step.cwd, *command.values("-C", "--prefix"))
        is_make = command.program == "make"
        if is_make and command.has_option("n", "--dry-run"):
            return
        recipes = make_recipes if is_make else package_scripts
        for name in (command.values("-f") or MAKEFILES) if is_make else ["package.json"]:
            for text in self._versions(self._layout.key(name, cwd)):
                yield from self._of_shell(recipes(text, command), replace(step, cwd=cwd))

    def _of_shell(self, script: str, step: Step) -> Iterator[Operation]:
        if (script, step.cwd) in self._followed or len(self._followed) >= _SCRIPTS_FOLLOWED:
            return
        self._followed.add((script, step.cwd))
        step = replace(step, command=script)
        temporary = re.findall(r"(\w+)=\W{0,3}mktemp", script)
        for operation in operations_of(step, self._layout):
            command = operation.command
            if operation.kind != "opaque":
                yield operation
            elif not any(re.search(rf"\$\{{?{name}\b", command.text) for name in temporary):
                yield from self._of_command(command, step)

    def _of_code(
        self, code: str, command: SimpleCommand, step: Step, is_a_test: bool
    ) -> Iterator[Operation]:
        if not is_a_test:
            yield from self._on("write", _DATABASE.findall(code), command, step)
        for kind, path, parts in effects_of(code):
            if path is not None:
                yield from self._on(kind, [path], command, step)
            elif not is_a_test and not (parts and all(map(_is_harmless_part, parts))):
                yield Operation(kind, paths.ROOT, command, recursive=True)

    def _of_tool(self, command: SimpleCommand, step: Step) -> Iterator[Operation]:
        operands = command.operands()
        if command.program in ("rm", "rimraf", "shred", "unlink"):
            if "find" not in command.wrappers:  # `find` itself says what goes.
                is_open = "xargs" in command.wrappers or any(" " in word for word in operands)
                yield from self._on("remove", ["$unknown"] if is_open else operands, command, step)
        elif command.program == "rsync" and "--del" in command.text:
            yield from self._on("remove", operands[-1:], command, step)
        elif command.program in ("sort", "curl", "wget"):
            option = "-O" if command.program == "wget" else "-o"
            yield from self._on("write", command.values(option, "--output"), command, step)
        elif _OVERWRITER.match(" ".join(command.argv)) or any(r.writes for r in command.redirects):
            yield Operation("write", paths.ROOT, command)

    def _on(
        self, kind: Kind, words: list[str], command: SimpleCommand, step: Step
    ) -> Iterator[Operation]:
        for word in words:
            if not is_by_product(word):
                for key in keys_of(word, command, step, self._layout) or [paths.ROOT]:
                    yield Operation(kind, key, command, recursive=True)


def _script_of(command: SimpleCommand) -> str | None:
    modules = command.values("-m") if command.program.startswith("python") else []
    return modules[0].replace(".", "/") + ".py" if modules else script_word(command)


def _is_harmless_part(part: str) -> bool:
    return part in ("", ".", "..") or is_by_product(part)
