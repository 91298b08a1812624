"""What a logged shell command did to files, as far as its text says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from classifiers.commands.command import SimpleCommand
from classifiers.commands.git import git_subcommand
from classifiers.commands.parser import parse_commands
from classifiers.commands.read_only import only_reads
from classifiers.commands.words import keys_of, printed_by
from classifiers.data import Terms
from classifiers.facts import Step
from classifiers.patterns import regex
from snapshot import paths
from snapshot.paths import Layout
from snapshot.wording import counted, words

Kind = Literal[
    "remove", "write", "append", "edit", "move", "copy", "mkdir", "touch", "chmod",
    "discard",  # git threw away uncommitted changes
    "clean",  # git removed untracked files, and the log may not say which
    "switch",  # git may have changed any tracked file
    "opaque",  # a program ran that may have written anything
]  # fmt: skip

_BRANCHING = regex(r"\|\|(?! *(?:true|:|echo|exit)\b)|\b(?:then|esac|while|until)\b|\(\) *\{")
_COMPLAINT = "No such file|cannot |can't |denied|not permitted|Is a directory|not empty|Read-only"
_UNQUOTED_VARIABLE = regex(r"""^(?:[^"']|"[^"]*"|'[^']*')*?\$[\w{]""")
_SWITCHES = Terms("programs.git_switches")
_KEEP_FILES = Terms("programs.git_keeps_files")
_LEAVE_FILES = words("rmdir export source . set sleep")
_FILTERS = words("cat sort uniq sed awk grep head tail cut tr jq iconv")
_CUT, _ENDS = regex(r"(head|tail) -(?:n ?)?(\d{1,9})\b"), {"head": "first", "tail": "last"}
_FIND_PLAIN = words("-name -type -delete -exec -print -depth -mindepth")


@dataclass(frozen=True)
class Operation:
    kind: Kind
    path: str
    """A key, or a glob of keys."""
    command: SimpleCommand
    source: str = ""
    text: str | None = None
    """What was written, if known; for chmod, the mode as it was typed."""
    recursive: bool = False
    forced: bool = False
    """It succeeds whether or not the path exists."""
    into: bool = False
    """The target of a move or copy is certainly a folder."""
    certain: bool = True
    """The log shows that it was carried out."""
    inputs: tuple[str, ...] = ()
    """Of a redirection: the files that the filters of its pipeline read."""
    excerpt: str = ""
    """Which of their lines it lets through, where it says: "first 3 lines"."""
    spares: Literal["nothing", "staged", "all"] = "nothing"
    """Of a discard: the edits that outlive it. Commits hold both sides of a conflict."""


def operations_of(step: Step, layout: Layout) -> list[Operation]:
    if step.kind != "shell" or step.fidelity == "denied":
        return []
    commands = [one for one in parse_commands(step.command) if one.program != "cd"]
    script = step.command
    for command in commands:
        script = script.replace(command.heredoc, "") if command.heredoc else script
    is_straight = step.logged_output is not None and not _BRANCHING.search(script)
    stops_at_failure = re.search("&&|set -e", script)
    output = step.logged_output or ""
    has_complaints = re.search(f"{_COMPLAINT}|no matches found", output, re.I)
    found = []
    for position, command in enumerate(commands):
        ran = is_straight and (
            not step.logged_exit_code
            or (len(commands) > 1 and (position == 0 or not stops_at_failure))
        )
        for operation in _Reader(command, step, layout).read():
            if not (has_complaints and _was_refused(operation, output)):
                found.append(replace(operation, certain=ran and operation.certain))
    return found


def _was_refused(operation: Operation, output: str) -> bool:
    if operation.kind == "opaque":
        return False
    program = re.escape(operation.command.program)
    name = re.escape(paths.split(operation.source or operation.path)[1])
    if re.search(rf"no matches found: \S*{name}", output):
        return True
    complaints = re.findall(rf"^(?:\S*{program}|\S*sh|\(eval\)):(.{{,500}})", output, re.M)
    named = re.compile(rf"(?<![\w.-]){name}/?(?![\w./-])")
    return any(named.search(line) and re.search(_COMPLAINT, line, re.I) for line in complaints)


class _Reader:
    def __init__(self, command: SimpleCommand, step: Step, layout: Layout) -> None:
        self._command = command
        self._step = step
        self._layout = layout

    def read(self) -> Iterator[Operation]:
        command = self._command
        yield from self._program()
        for redirect in command.redirects:
            if redirect.writes:
                text = None if redirect.operator.startswith("2") else printed_by(command)
                kind: Kind = "append" if ">>" in redirect.operator else "write"
                yield from self._on([redirect.target], kind, text=text, **self._filtering())

    def _filtering(self) -> dict[str, Any]:
        filters = [
            one for one in (*self._command.upstream, self._command) if one.program in _FILTERS
        ]
        named = [word for one in filters for word in one.operands()]
        named += [each.target for one in filters for each in one.redirects if each.operator == "<"]
        cuts = (_CUT.match(" ".join((one.program, *one.arguments))) for one in filters)
        cut = next(filter(None, cuts), None)
        return {
            "inputs": tuple(key for word in named for key in self._keys(word)),
            "excerpt": f"{_ENDS[cut[1]]} {counted(int(cut[2]), 'line')}" if cut else "",
        }

    def _program(self) -> Iterator[Operation]:
        command = self._command
        match command.program:
            case "rm" | "unlink" | "shred" if {"xargs", "find"}.isdisjoint(command.wrappers):
                yield from self._removal(command)
            case "mv" | "cp":
                yield from self._transfer(command)
            case "mkdir":
                yield from self._on(command.operands(("-m",)), "mkdir", forced=self._has("p"))
            case "touch":
                yield from self._on(command.operands(("-t", "-d", "-r")), "touch")
            case "ln" if len(operands := command.operands()) == 2:
                yield from self._on(operands[1:], "touch")
            case "chmod" if "find" not in command.wrappers:
                yield from self._chmod()
            case _:
                yield from self._other_program()

    def _other_program(self) -> Iterator[Operation]:
        command = self._command
        match command.program:
            case "tee":
                kind: Kind = "append" if self._has("a", "--append") else "write"
                files = [word for word in command.operands() if not word.startswith("/dev/")]
                yield from self._on(files, kind, text=printed_by(command))
            case "truncate" if command.values("-s", "--size") == ["0"]:
                yield from self._on(command.operands(("-s", "--size")), "write", text="")
            case "sed" | "gsed" | "perl" if self._has("i", "--in-place"):
                yield from self._on(edited_in_place(command), "edit")
            case "find" if not only_reads(command):
                yield from self._find()
            case "git" if (sub := git_subcommand(command)) and not self._only_reads():
                yield from self._git(sub)
            case _ if not command.argv or command.argv[0] in _LEAVE_FILES:
                pass
            case _ if not self._only_reads():
                yield Operation("opaque", paths.ROOT, command)

    def _only_reads(self) -> bool:
        return only_reads(replace(self._command, redirects=()))

    def _has(self, letters: str, *names: str) -> bool:
        return self._command.has_option(letters, *names)

    def _keys(self, word: str) -> list[str]:
        return keys_of(word, self._command, self._step, self._layout)

    def _on(self, operands: list[str], kind: Kind, **details: Any) -> Iterator[Operation]:
        for word in operands:
            keys = self._keys(word)
            if not keys:
                yield Operation("opaque", paths.ROOT, self._command)
            for key in keys:
                yield Operation(kind, key, self._command, **details)

    def _removal(self, command: SimpleCommand) -> Iterator[Operation]:
        recursive = command.has_option("rR", "--recursive")
        forced = command.has_option("f", "--force")
        operands = command.operands()
        if _UNQUOTED_VARIABLE.search(command.text):
            # Bash splits such a value at its spaces and zsh does not, so what went is unknown.
            operands = ["$split" if " " in word else word for word in operands]
        return self._on(operands, "remove", recursive=recursive, forced=forced)

    def _transfer(self, command: SimpleCommand) -> Iterator[Operation]:
        sources = command.operands(("-t", "-S"))
        folders = command.values("-t", "--target-directory")
        target = folders[0] if folders else sources.pop() if sources else ""
        if sources == ["/dev/null"]:
            yield from self._on([target], "write", text="")
            return
        into = bool(folders) or len(sources) > 1 or target.endswith(("/", "."))
        kind: Kind = "move" if command.program == "mv" else "copy"
        for key in [key for word in sources for key in self._keys(word)]:
            yield from self._on([target], kind, source=key, into=into or "*" in key)

    def _chmod(self) -> Iterator[Operation]:
        rest = [one for one in self._command.arguments if not re.fullmatch("-[Rvfch]+|--.*", one)]
        if rest:
            yield from self._on(rest[1:], "chmod", text=rest[0], recursive=self._has("R"))

    def _find(self) -> Iterator[Operation]:
        command = self._command
        arguments = command.arguments
        tests = {word for word in arguments if re.fullmatch(r"-[a-z]{3,}|-o|!", word)}
        names = command.values("-name") or ["*"]
        roots = [word for word in arguments[:1] if not word.startswith("-")] or ["."]
        globs = [f"{root}/**/{name}" for root in roots for name in names]
        if "-delete" in tests or "rm" in arguments:
            yield from self._on(globs, "remove", forced=True, certain=tests <= _FIND_PLAIN)
        elif "chmod" in arguments[:-1]:
            mode = arguments[arguments.index("chmod") + 1]
            yield from self._on(globs, "chmod", text=mode, certain=tests <= _FIND_PLAIN)

    def _git(self, sub: SimpleCommand) -> Iterator[Operation]:
        program = sub.program
        if program == "rm":
            yield from () if sub.has_option("", "--cached") else self._removal(sub)
        elif program == "mv":
            yield from self._transfer(sub)
        elif program == "clean":
            named = re.findall(r"^Removing (.+)$", self._step.logged_output or "", re.M)
            yield from self._on(named, "remove", recursive=True)
            yield from self._on(sub.operands(("-e",)) or ["."], "clean")
        elif program in ("config", "remote") and not sub.has_option("", "--global"):
            yield Operation("edit", ".git/config", self._command)
        elif program in _SWITCHES or program == "restore":
            yield from self._git_checkout(sub)
        elif program not in _KEEP_FILES:
            yield Operation("opaque", paths.ROOT, self._command)

    def _git_checkout(self, sub: SimpleCommand) -> Iterator[Operation]:
        program, arguments = sub.program, sub.arguments
        switch = Operation("switch", paths.ROOT, self._command)
        # After `checkout`, a word is a branch if git says that it switched, and otherwise a path.
        has_switched = re.search(
            "Switched to|Already on|HEAD is now", self._step.logged_output or ""
        )
        is_from_index = not sub.has_option("sS", "--source", "--staged") and (
            program == "restore" or arguments[:1] in (("--",), (".",))
        )
        is_one_side = sub.has_option("", "--ours", "--theirs")
        spares = "all" if is_one_side else "staged" if is_from_index else "nothing"
        if program == "restore":
            if sub.has_option("W", "--worktree") or not sub.has_option("S", "--staged"):
                yield from self._on(sub.operands(("-s", "--source")), "discard", spares=spares)
        elif program == "checkout" and "--" in arguments:
            yield from self._on(
                list(arguments[arguments.index("--") + 1 :]), "discard", spares=spares
            )
        elif program in ("reset", "checkout") and sub.has_option("f", "--hard", "--force"):
            yield from (replace(switch, kind="discard"), switch)
        elif program in ("checkout", "switch") and sub.has_option("bBcC"):
            yield from [switch] * (len(sub.operands()) > 1)
        elif program == "checkout" and not has_switched:
            yield from self._on(sub.operands(), "discard", spares=spares)
        elif program != "reset":
            yield switch


def edited_in_place(command: SimpleCommand) -> list[str]:
    """The files of `sed -i` and `perl -i`. BSD sed takes a suffix, often empty, after `-i`."""
    arguments = list(command.arguments)
    if "-i" in arguments[:-1]:
        following = arguments.index("-i") + 1
        if re.fullmatch(r"(\.\w+)?", arguments[following]):
            del arguments[following]
    scripted = tuple(word for word in arguments if re.fullmatch(r"-[a-zA-Z0]*e|-f", word))
    operands = replace(command, argv=("sed", *arguments)).operands(scripted)
    return operands if scripted else operands[1:]
