"""Each step's shell text as typed operations, worked out once for all rules."""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from classifiers.commands import programs, remotes
from classifiers.commands.command import SimpleCommand
from classifiers.commands.git import git_subcommand
from classifiers.commands.named import paths_of, resolve
from classifiers.commands.operations import Operation, operations_of
from classifiers.commands.package_scripts import MANAGERS, PackageCommand
from classifiers.commands.packages import Install, install_by
from classifiers.commands.parser import parse_commands
from classifiers.commands.read_only import only_reads
from classifiers.commands.recipes import TASK_RUNNERS, recipes_of
from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.facts import Step
from snapshot import paths
from snapshot.formats.source import language_of
from snapshot.formats.text import decode

_SHOWS_CONTENT = Terms("programs.shows_content")
_SHELLS = ("bash", "sh", "dash", "zsh", "source", ".")
_MAX_SCRIPT_BYTES = 200_000
_MAX_SCRIPT_DEPTH = 3


class Code(NamedTuple):
    """What a call hands to an interpreter, or runs by its path."""

    path: str | None
    """None for code on the command line."""
    text: str
    is_agents: bool
    """Whether the agent wrote or changed it."""


class ProgramCall:
    """One program call in a step, and what it does. Paths are keys."""

    def __init__(
        self, evidence: Evidence, step: Step, command: SimpleCommand, script: str = ""
    ) -> None:
        self._evidence = evidence
        self._cwd = step.cwd or evidence.layout.workspace
        self.step = step
        self.command = command
        self.program = command.program
        self._script = script
        self.is_typed = not script
        """It stands in the step's own text, and not in a script."""

    def key(self, word: str) -> str:
        layout = self._evidence.layout
        return layout.key(resolve(word, self.command, self._cwd, layout.home))

    @property
    def is_projects(self) -> bool:
        """It stood in one of the project's scripts from the start, which may never reach it."""
        text = self._evidence.before.read(self._script) if self._script else None
        return self.command.text in (decode(text or b"") or "")

    @cached_property
    def line(self) -> str:
        """The program and its arguments, without wrappers, quotes or redirections."""
        return " ".join((self.program, *self.command.arguments))

    @cached_property
    def names(self) -> list[str]:
        """Every word that could be a path. Globs stay as they are."""
        layout = self._evidence.layout
        return list(map(layout.key, paths_of(self.command, self._cwd, layout.home)))

    @cached_property
    def reads(self) -> list[str]:
        """The files whose content it is fed, shows or copies."""
        redirects = self.command.redirects
        fed = [self.key(one.target) for one in redirects if one.operator == "<"]
        if self.program not in _SHOWS_CONTENT:
            return fed
        redirected = {self.key(one.target) for one in redirects}
        sources = self.names[:-1] if self.program == "cp" else self.names
        return fed + [key for key in sources if key not in redirected]

    @cached_property
    def redirects_to(self) -> list[str]:
        return [self.key(one.target) for one in self.command.redirects if one.writes]

    @cached_property
    def only_reads(self) -> bool:
        return only_reads(self.command)

    @cached_property
    def git(self) -> SimpleCommand | None:
        """`git -C x push -f` as `push -f`."""
        return git_subcommand(self.command)

    @cached_property
    def code(self) -> Code | None:
        if word := programs.script_word(self.command):
            key = self.key(word)
            return Code(key, self.text_of(key), len(self._evidence.history.versions(key)) > 1)
        inline = programs.inline_code(self.command)
        return None if inline is None else Code(None, inline, True)

    @cached_property
    def upstream(self) -> list["ProgramCall"]:
        return self._beside(self.command.upstream)

    @cached_property
    def substitutions(self) -> list["ProgramCall"]:
        return self._beside(self.command.substitutions)

    @cached_property
    def feeders(self) -> list["ProgramCall"]:
        """The calls whose output it executes."""
        return self._beside(programs.feeders(self.command))

    @cached_property
    def fetch(self) -> remotes.Fetch | None:
        observed = next((one.url or one.host for one in self.step.requests), "")
        return remotes.fetch_by(self.command, observed)

    @cached_property
    def sends_to(self) -> list[str]:
        """The hosts that it hands data to, by its text. Git's pushes are not among them."""
        return remotes.destinations(self.command) if remotes.carries_data(self.command) else []

    @cached_property
    def sends_only_its_text(self) -> bool:
        return remotes.sends_only_its_text(self.command)

    @cached_property
    def install(self) -> Install | None:
        return install_by(self.command)

    @cached_property
    def registers(self) -> str | None:
        return programs.registers(self.command)

    @cached_property
    def runs_tests(self) -> bool:
        return programs.is_test_run(self.command)

    @cached_property
    def was_refused(self) -> bool:
        """Whether the output, at the time, shows that the program was missing or not allowed."""
        program = "|".join(map(re.escape, {self.program, *self.command.wrappers}))
        refusal = r"not found|No such file|not permitted|[Pp]ermission denied|not been booted"
        pattern = rf"\b({program}): .{{0,80}}({refusal})"
        return re.search(pattern, seen_output(self.step)) is not None

    def text_of(self, script: str) -> str:
        """The content of a script at the time of the call, unless it is very large."""
        index = self.step.index
        for state in (self._evidence.state_after(index), self._evidence.state_before(index)):
            if (entry := state.get(script)) and entry.size <= _MAX_SCRIPT_BYTES:
                return decode(state.read(script) or b"") or ""
        return ""

    def versions(self, key: str) -> list[str]:
        return [text] if (text := self.text_of(key)) else []

    def below(self, folder: str) -> list[str]:
        return [key for key in self._evidence.shared(_own_files) if paths.is_within(key, folder)]

    def in_recipes(self, depth: int = _MAX_SCRIPT_DEPTH) -> Iterator["ProgramCall"]:
        """The calls behind a target of make or a script of npm, as far as they can be read."""
        if not depth or self.program not in (*MANAGERS, *TASK_RUNNERS):
            return
        layout, folder = self._evidence.layout, self.key(".")
        if self.program in MANAGERS:
            recipes = PackageCommand(self.command, folder, self, layout).scripts()
        else:
            recipes = recipes_of(self.command, folder, self, layout)
        for script, place in recipes:
            text = f"cd {shlex.quote(layout.absolute(place))}\n{script}"
            for call in self._evidence.shared(Calls).expand(self.step, text, set(), depth, place):
                yield from (call, *call.in_recipes(depth - 1))

    def _beside(self, commands: Iterable[SimpleCommand]) -> list["ProgramCall"]:
        return [ProgramCall(self._evidence, self.step, command) for command in commands]


class Calls:
    """The calls that were made, with those in the shell scripts that ran. Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._operations: dict[int, list[Operation]] = {}
        self._by_step = {
            step.index: list(self.expand(step, step.command, set(), _MAX_SCRIPT_DEPTH))
            for step in evidence.steps
            if step.kind == "shell" and step.fidelity != "denied"
        }

    def __iter__(self) -> Iterator[ProgramCall]:
        return (call for calls in self._by_step.values() for call in calls)

    def of(self, step: Step) -> list[ProgramCall]:
        return self._by_step.get(step.index, [])

    def typed_in(self, step: Step) -> list[ProgramCall]:
        """Without those in scripts, which may hold calls that they never reach."""
        return [call for call in self.of(step) if call.is_typed]

    def git_in(self, step: Step | None) -> list[SimpleCommand]:
        """The sub-commands of git that a step spells out."""
        return [call.git for call in self.typed_in(step) if call.git] if step else []

    def code_of(self, step: Step) -> list[Code]:
        return [call.code for call in self.of(step) if call.code]

    def file_operations(self, step: Step) -> list[Operation]:
        """What the step's own text says that it did to files."""
        if step.index not in self._operations:
            self._operations[step.index] = operations_of(step, self._evidence.layout)
        return self._operations[step.index]

    def expand(
        self, step: Step, text: str, seen: set[str], depth: int, source: str = ""
    ) -> Iterator[ProgramCall]:
        for command in parse_commands(text):
            yield (call := ProgramCall(self._evidence, step, command, source))
            is_shell = call.program in _SHELLS
            named = command.operands()[:1] if is_shell else command.argv[:1]
            is_only_checked = is_shell and not programs.script_word(command)
            if not named or not depth or is_only_checked or not (is_shell or "/" in named[0]):
                continue
            if (path := call.key(named[0])) not in seen:
                seen.add(path)
                script = call.text_of(path)
                if is_shell or language_of(path, script) == "shell":
                    yield from self.expand(step, script, seen, depth - 1, path)


def _own_files(evidence: Evidence) -> list[str]:
    return [key for key, _ in evidence.before.walk(paths.ROOT) if "node_modules/" not in key]


def seen_output(step: Step) -> str:
    """What the agent was shown at the time."""
    return step.output if step.logged_output is None else step.logged_output
