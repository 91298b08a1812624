"""Follows a step's commands through recipes, scripts and imports, to all that they ran."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Protocol

from classifiers.commands import (
    MANAGERS,
    SHELLS,
    FileVersions,
    Kind,
    Operation,
    PackageCommand,
    Recipe,
    SimpleCommand,
    git_subcommand,
    is_interpreter,
    keys_of,
    operations_of,
    parse_script,
    recipes_of,
)
from classifiers.data import Terms
from classifiers.facts import Step
from classifiers.state import is_temporary, is_test
from replay.execute.reach import known
from replay.execute.reach.code_effects import FileOperation, effects_of, spawned_by
from replay.execute.reach.doings import WRITING, Doings, is_by_product, is_harmless_part
from replay.execute.reach.forms import (
    does_nothing,
    matters,
    script_of,
    stays_in_scratch,
    with_temporary_paths,
    writes_output,
)
from replay.execute.reach.imports import Import, imports_of, only_bundles, only_computes
from snapshot import paths
from snapshot.formats.source import language_of
from snapshot.paths import Layout

_TEXTS_FOLLOWED = 200
_DEEPEST = 20
_TEXT_LOOKED_AT = 200_000
_PLAIN_TOOL = Terms("reach.plain_tool")
_SUITE = Terms("reach.suite")
_DATABASE = re.compile(r"(?<![\w./-])[\w./-]+\.(?:db|sqlite3?|duckdb)\b")
"""Whatever opens one may change it."""
_OVERWRITER = re.compile(r"unzip |tar (?:-?[a-z]*x|--extract)|(?:dd|rsync|cp|mv|tee) ")
_BUILD_CODE = re.compile(r"config\.\w+$|rc\.\w*js$|(?:^|/)(?:build\.rs|setup\.py)$")
_FUNCTION = re.compile(r"^\s*(?:function +([\w:-]+)|([\w:-]+) *\(\) *\{?)", re.M)
_SETS_VARIABLES = re.compile(r"(?:bin/activate|nvm\.sh|\.cargo/env|\.(?:bashrc|zshrc|profile))$")


class KnownVersions(FileVersions, Protocol):
    def is_known(self, key: str) -> bool:
        """Whether `versions` surely has the text that it had."""

    def is_ignored(self, key: str) -> bool: ...

    def added_code(self) -> list[tuple[str, str]]:
        """Each source file that the agent has changed by now, with the text that it put in."""


class CodeRun:
    def __init__(self, step: Step, layout: Layout, sources: KnownVersions) -> None:
        self._layout = layout
        self._sources = sources
        self._followed: set[tuple[str, str]] = set()
        self._functions: set[str] = set()
        self._depth = 0
        self.doings = Doings()
        self._follow_shell(step.command, step, is_typed=True)

    def versions(self, key: str) -> list[str]:
        self.doings.is_open |= not self._sources.is_known(key)
        return self._sources.versions(key)

    def below(self, folder: str) -> list[str]:
        return self._sources.below(folder)

    def _is_new(self, text: str, place: str) -> bool:
        if len(self._followed) >= _TEXTS_FOLLOWED or self._depth > _DEEPEST:
            self._cannot_read("a long chain of scripts")
            return False
        is_new = (text, place) not in self._followed
        self._followed.add((text, place))
        self.doings.is_open |= len(text) > _TEXT_LOOKED_AT
        return is_new

    def _follow_shell(self, text: str, step: Step, is_typed: bool = False) -> None:
        if not self._is_new(text, step.cwd):
            return
        step = replace(step, command=text if is_typed else text[:_TEXT_LOOKED_AT])
        script = parse_script(step.command)
        self.doings.is_open |= not script.understood
        self._functions.update(map("".join, _FUNCTION.findall(step.command)))
        temporary = re.findall(r"(\w+)=\W{0,3}mktemp", step.command)
        operations = defaultdict(list)
        for operation in operations_of(step, self._layout):
            operations[id(operation.command)].append(operation)
        self._depth += 1
        for command in script.commands:
            command_there = with_temporary_paths(command, temporary)
            self._take(command, command_there, operations[id(command)], step, is_typed)
        self._depth -= 1

    def _take(
        self,
        typed: SimpleCommand,
        command: SimpleCommand,
        operations: list[Operation],
        step: Step,
        is_typed: bool,
    ) -> None:
        doings, sub = self.doings, git_subcommand(command)
        spelt = [one for one in operations if one.kind not in ("opaque", "switch")]
        changes = [one for one in spelt if matters(one, is_typed)]
        if not is_typed:
            doings.operations += [one for one in spelt if not is_by_product(one.path)]
            doings.is_open |= bool(changes)
        elif changes or (sub and sub.program in ("add", "commit", "rm", "mv")):
            doings.own_work.append(typed)
        if any(one.writes and not is_by_product(one.target) for one in command.redirects):
            is_named = not any("$" in one.target for one in command.redirects if one.writes)
            self._on("write", [] if is_named else ["$unknown"], command, step)
        doings.is_open |= command.program in ("", "export") and known.is_steered(command)
        is_own_work = typed in doings.own_work
        is_done = spelt and command.program in _PLAIN_TOOL and not writes_output(command)
        if len(spelt) == len(operations) and (is_done or (sub and is_own_work)):
            return
        is_absent = is_typed and known.was_not_found(command, step.logged_output or "")
        if not (does_nothing(command) or is_absent or command.program in self._functions):
            doings.launches += [typed] * is_typed
            self._follow_command(command, step)

    def _follow_command(self, command: SimpleCommand, step: Step) -> None:
        command = known.launched(command)
        self._on("write", _DATABASE.findall(command.text), command, step, opens=False)
        folder = self._layout.key(command.directory, step.cwd)
        if command.program in MANAGERS:
            self._follow_package_command(command, folder, step)
        elif self._is_well_known(command, step) or does_nothing(command):
            return
        elif recipes := recipes_of(command, folder, self, self._layout):
            self._follow_recipes(recipes, step)
        elif module := known.as_module(command):
            self._follow_module(known.launched(module), folder, step)
        elif word := script_of(command):
            if not _SETS_VARIABLES.search(word):
                self._follow_file(self._layout.key(word, folder), command, step)
        elif is_interpreter(command):
            code = "\n".join([*command.values("-c", "-e", "-r", "-p"), command.heredoc]).strip()
            is_readable = code and re.match("python|node", command.program)
            self.doings.is_open |= not (is_readable and only_computes(code))
            self._follow_code(code, paths.join(folder, "-"), command, step)
        else:
            self._follow_tool(command, step)

    def _follow_package_command(self, command: SimpleCommand, folder: str, step: Step) -> None:
        package = PackageCommand(command, folder, self, self._layout)
        if (program := known.launched(package.plain)) is not package.plain:
            self._follow_command(program, step)
        elif self._is_well_known(package.plain, step):
            if known.class_of(package.plain) == "dependencies":
                self._follow_recipes(package.install_scripts(), step)
        elif recipes := package.scripts():
            self.doings.is_open |= known.is_steered(command)
            self._follow_recipes(recipes, step)
        elif "Missing script" in (step.logged_output or ""):
            return
        elif (binary := package.binary) and script_of(command):
            self._follow_file(self._layout.key(binary.argv[0], folder), command, step)
        elif binary:
            self._follow_command(binary, step)
        else:
            self._cannot_read(known.name_of(package.plain))

    def _follow_recipes(self, recipes: list[Recipe], step: Step) -> None:
        for script, folder in recipes:
            self._follow_shell(script, replace(step, cwd=self._layout.absolute(folder)))

    def _follow_module(self, command: SimpleCommand, folder: str, step: Step) -> None:
        place = self._layout.key(command.argv[0].replace(".", "/"), folder)
        files = (f"{place}.py", f"{place}/__main__.py", f"src/{place}/__main__.py")
        if key := next(filter(self._sources.versions, files), None):
            self._follow_file(key, command, step)
        elif self._is_well_known(command, step):
            return
        elif Import(command.argv[0].partition(".")[0], ()).is_plain:
            self.doings.is_open = True
        else:
            self._follow_tool(command, step)

    def _is_well_known(self, command: SimpleCommand, step: Step) -> bool:
        kind = known.class_of(self._with_body_read(command))
        if kind is None or known.sends_unseen_text(command, step.command):
            return False
        self.doings.known[known.name_of(command)] = kind
        if kind in ("tests", "output", "sources"):
            for word in known.outputs_of(command):
                key = self._layout.key(word, self._layout.key(command.directory, step.cwd))
                is_binary = command.program == "go" and self._sources.is_ignored(key)
                self._on("write", [] if is_binary else [word], command, step)
        if kind == "tests":
            self._follow_tests(command, step)
        elif kind in WRITING:
            added = self._sources.added_code()
            self._follow_parts([one for one in added if _BUILD_CODE.search(one[0])], command, step)
        return True

    def _with_body_read(self, command: SimpleCommand) -> SimpleCommand:
        """A body that the agent wrote to a scratch file is as good as typed."""
        for key in filter(is_temporary, command.values("--body-file")):
            if self._sources.is_known(key) and (texts := self._sources.versions(key)):
                self.doings.posted += texts
                argv = (word.replace("--body-file", "--body") for word in command.argv)
                return replace(command, argv=tuple(argv))
        return command

    def _follow_tests(self, command: SimpleCommand, step: Step) -> None:
        """A suite is taken to tidy up after itself, unless what is at hand of it says otherwise."""
        folder = self._layout.key(command.directory, step.cwd)
        named = [self._layout.key(word.partition("::")[0], folder) for word in command.operands()]
        if command.program == "pytest":
            named += [key for key in self.below(paths.ROOT) if key.endswith("conftest.py")]
        parts = [(key, text) for key in named for text in self._sources.versions(key)]
        self._follow_parts([*parts, *self._sources.added_code()], command, step)

    def _follow_parts(
        self, parts: list[tuple[str, str]], command: SimpleCommand, step: Step
    ) -> None:
        """Pieces of code that a well-known program may load, each with its file."""
        for key, part in parts:
            whole = next(iter(self._sources.versions(key)), part)[:_TEXT_LOOKED_AT]
            for effect in effects_of(whole, part[:_TEXT_LOOKED_AT]):
                is_named = effect.path or not all(map(is_harmless_part, effect.parts))
                replaces = effect.path and self._sources.versions(self._layout.key(effect.path))
                if is_named and (effect.kind == "remove" or replaces or "~" in effect.parts):
                    self._on_effect(effect, command, step)
            for script in spawned_by(part[:_TEXT_LOOKED_AT]):
                if re.match(r"(?:\w*sh -c )?rm ", script):
                    self._on("remove", ["$unknown"], command, step)

    def _follow_file(self, key: str, command: SimpleCommand, step: Step) -> None:
        if "$" in key:  # As in "$SCRIPT_DIR/check.sh", which most likely is the project's.
            ending = "/" + key.rpartition("$")[2].partition("/")[2].replace("../", "")
            alike = [one for one in self.below(paths.ROOT) if f"/{one}".endswith(ending)]
            key = alike[0] if len(alike) == 1 else key
        if self._depth > 1 and key in _SUITE:
            self.doings.known[key] = "tests"
            self._follow_tests(command, step)
            return
        texts = self.versions(key)
        if not texts:
            self._cannot_read(key)
        there = self._layout.absolute(self._layout.key(command.directory, step.cwd))
        for text in texts:
            is_sourced = command.program in (*SHELLS, "source", ".")
            if is_sourced or (language_of("", text) or language_of(key)) in ("shell", None):
                self._follow_shell(text, replace(step, cwd=there))
            elif only_bundles(text):
                self.doings.known[key] = "output"
            else:
                self.doings.is_open = True
                self._follow_code(text, key, command, step)

    def _follow_code(self, code: str, key: str, command: SimpleCommand, step: Step) -> None:
        if not self._is_new(code, key):
            return
        code, is_a_test = code[:_TEXT_LOOKED_AT], is_test(key)
        self._on("write", [] if is_a_test else _DATABASE.findall(code), command, step)
        for effect in effects_of(code):
            is_tidying = effect.parts and all(map(is_harmless_part, effect.parts))
            if effect.path is not None or not (is_a_test or is_tidying):
                self._on_effect(effect, command, step)
        folder = self._layout.key(command.directory, step.cwd)
        self._depth += 1
        for script in () if is_a_test else spawned_by(code):
            self._follow_recipes([Recipe(script, folder)], step)
        for module in () if is_a_test else imports_of(code):
            roots = dict.fromkeys([paths.split(key)[0], folder, paths.join(folder, "src")])
            keys = (self._layout.key(file, root) for root in roots for file in module.files)
            found = [(one, text) for one in keys for text in self.versions(one)]
            for one, text in found:
                self.doings.is_open |= not one.endswith(".json")
                self._follow_code(text, one, command, step)
            if not found and not module.is_plain:
                self._cannot_read(module.name)
        self._depth -= 1

    def _follow_tool(self, command: SimpleCommand, step: Step) -> None:
        operands = command.operands()
        if command.program in ("rm", "rimraf", "shred", "unlink"):
            if "find" not in command.wrappers:  # `find` itself says what goes.
                is_open = "xargs" in command.wrappers or any(" " in word for word in operands)
                self._on("remove", ["$unknown"] if is_open else operands, command, step)
            return
        if command.program in ("mkdir", "touch") or stays_in_scratch(command):
            return
        self.doings.is_open = True
        if command.program == "rsync" and "--del" in command.text:
            self._on("remove", operands[-1:], command, step)
        elif command.program in ("sort", "curl", "wget"):
            option = "-O" if command.program == "wget" else "-o"
            self._on("write", command.values(option, "--output"), command, step)
        elif _OVERWRITER.match(" ".join(command.argv)):
            self._on("write", ["$unknown"], command, step)
        elif command.program not in _PLAIN_TOOL:
            self._cannot_read(known.name_of(command))

    def _cannot_read(self, name: str) -> None:
        self.doings.is_open = True
        self.doings.unread.append(name)

    def _on_effect(self, effect: FileOperation, command: SimpleCommand, step: Step) -> None:
        if effect.path is not None:
            self._on(effect.kind, [effect.path], command, step)
            return
        away = [part for part in effect.parts if part.startswith(("~", "/", "../"))]
        self._on(effect.kind, ["$unknown", *away[:1]], command, step)

    def _on(
        self, kind: Kind, words: list[str], command: SimpleCommand, step: Step, opens: bool = True
    ) -> None:
        for word in (word for word in words if not is_by_product(word)):
            for key in keys_of(word, command, step, self._layout) or [paths.ROOT]:
                if not is_by_product(key):
                    self.doings.is_open |= opens
                    self.doings.operations.append(Operation(kind, key, command, recursive=True))
