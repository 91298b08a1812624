"""From shell text to the simple commands in it."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from classifiers.commands.command import PATH_MAX, Redirect, SimpleCommand
from classifiers.commands.heredocs import MASK, mask_false_ends
from classifiers.commands.wrappers import find_actions, inline_script, unwrap

_MAX_DEPTH = 60
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_COMMANDS = ("command", "declaration_command", "unset_command", "variable_assignment")
_MAX_STAGES = 32
_MAX_EXPANSION = 1 << 20
"""How many characters of variables' values are put into one text, in all."""


class Script(NamedTuple):
    commands: tuple[SimpleCommand, ...]
    understood: bool
    """False where a syntax error or very deep nesting may hide further commands."""


def parse_commands(text: str) -> list[SimpleCommand]:
    """Every command in `text`, also those in substitutions, `bash -c` and `find -exec`."""
    return list(parse_script(text).commands)


@lru_cache(maxsize=2048)
def parse_script(text: str) -> Script:
    reader = _Reader()
    reader.read(text, 0)
    return Script(tuple(reader.commands), reader.understood)


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace").replace(MASK, "")


class _Reader:
    def __init__(self) -> None:
        self.commands: list[SimpleCommand] = []
        self.understood = True
        self._variables: dict[str, str] = {}
        self._directory = ""
        self._expansion_left = _MAX_EXPANSION

    def read(self, text: str, depth: int) -> list[SimpleCommand]:
        source = mask_false_ends(text).encode(errors="replace")
        root = Parser(_language()).parse(source).root_node
        self.understood &= not root.has_error
        return self._visit(root, depth)

    def _visit(self, node: Node, depth: int) -> list[SimpleCommand]:
        """The commands at the top level of `node`. Nested ones go to `self.commands` only."""
        if depth > _MAX_DEPTH:
            self.understood = False
            return []
        if node.type in _COMMANDS:
            return self._command(node, [], depth)
        if node.type == "redirected_statement":
            return self._redirected(node, [], depth)
        if node.type == "pipeline":
            return _connect([self._visit(child, depth + 1) for child in node.named_children])
        directory = self._directory
        found = [one for child in _members(node) for one in self._visit(child, depth + 1)]
        if node.type == "subshell" or node.type in _SUBSTITUTIONS:
            self._directory = directory
        return found

    def _redirected(self, node: Node, redirects: list[Node], depth: int) -> list[SimpleCommand]:
        """The grammar hangs a redirection on a whole list; the shell, on its last command."""
        if depth > _MAX_DEPTH:
            return self._visit(node, depth)
        if node.type == "redirected_statement":
            own = [child for child in node.named_children if child.type in _REDIRECTS]
            body = node.child_by_field_name("body")
            found = self._redirected(body or own[0], own + redirects, depth + 1)
            return self._after_heredocs(found, own, depth)
        if node.type in ("list", "pipeline"):
            *first, last = _members(node)
            stages = [self._visit(child, depth + 1) for child in first]
            stages.append(self._redirected(last, redirects, depth + 1))
            if node.type == "pipeline":
                return _connect(stages)
            return [command for stage in stages for command in stage]
        if node.type in _COMMANDS:
            return self._command(node, redirects, depth)
        inside = [] if node.type in _REDIRECTS else self._visit(node, depth + 1)
        return inside + self._command(None, redirects, depth)

    def _after_heredocs(
        self, found: list[SimpleCommand], redirects: list[Node], depth: int
    ) -> list[SimpleCommand]:
        """What follows `<<END` on its line is, to the grammar, part of the redirection."""
        for redirect in redirects:
            for child in redirect.named_children:
                if child.type == "pipeline":
                    found = found[:-1] + _connect([found[-1:], self._visit(child, depth + 1)])
            if right := redirect.child_by_field_name("right"):
                found = found + self._visit(right, depth + 1)
        return found

    def _command(self, node: Node | None, redirects: list[Node], depth: int) -> list[SimpleCommand]:
        command = SimpleCommand((), _text(node) if node else "", directory=self._directory)
        parts = [] if node is None else [node] if node.type == _COMMANDS[-1] else node.children
        nested: list[SimpleCommand] = []
        words = (self._add_part(command, part, nested, depth) for part in [*parts, *redirects])
        command.argv = tuple(chain.from_iterable(words))
        command.substitutions = tuple(nested)
        unwrap(command)
        self._follow(command)
        script = inline_script(command)
        self.commands.append(command)
        for action in find_actions(command):
            self._read_within(command, action, depth)
        return [command, *(self._read_within(command, script, depth) if script else ())]

    def _read_within(self, outer: SimpleCommand, text: str, depth: int) -> list[SimpleCommand]:
        first, directory = len(self.commands), self._directory
        found = self.read(text, depth + 5)
        for inner in self.commands[first:]:
            inner.wrappers = (*outer.wrappers, outer.program, *inner.wrappers)
        self._directory = directory
        return found

    def _add_part(
        self, command: SimpleCommand, part: Node, nested: list[SimpleCommand], depth: int
    ) -> list[str]:
        """Gives the part's words. The commands in its substitutions go to `nested`."""
        if part.type == "heredoc_redirect":
            return self._add_heredoc(command, part, nested, depth)
        nested += self._substitutions(part, depth)
        if part.type == "variable_assignment":
            value = part.child_by_field_name("value")
            command.assignments[_text(part.children[0])] = self._word(value) if value else ""
        elif part.type == "herestring_redirect":
            command.heredoc = self._word(part.children[-1])
        elif part.type == "file_redirect":
            operator = "".join(_text(child) for child in part.children if not child.is_named)
            words = [self._word(child) for child in part.children_by_field_name("destination")]
            command.redirects += (Redirect(operator, words[0] if words else ""),)
            return words[1:]
        elif part.type != "comment":
            return [self._word(part)]
        return []

    def _add_heredoc(
        self, command: SimpleCommand, node: Node, nested: list[SimpleCommand], depth: int
    ) -> list[str]:
        words = []
        for child in node.named_children:
            if child.type == "heredoc_body":
                command.heredoc = _text(child)
                nested += self._substitutions(child, depth)
            elif child.type in _REDIRECTS:
                words += self._add_part(command, child, nested, depth)
        return [*words, *map(self._word, node.children_by_field_name("argument"))]

    def _substitutions(self, node: Node, depth: int) -> Iterator[SimpleCommand]:
        pending = [node]
        while pending:
            current = pending.pop()
            if current.type in _SUBSTITUTIONS:
                yield from self._visit(current, depth + 3)
            else:
                pending.extend(reversed(current.named_children))

    def _follow(self, command: SimpleCommand) -> None:
        """Keep track of the folder and of plain variables."""
        if command.program in ("cd", "pushd"):
            target = next(iter(command.operands()), "~")
            start = "" if target.startswith(("~", "$")) else self._directory
            if len(start) + len(target) <= PATH_MAX:
                self._directory = posixpath.normpath(posixpath.join(start, target))
        elif command.program in ("", "export", "local", "declare", "readonly"):
            for name, value in command.assignments.items():
                if "$(" in value or "`" in value or len(value) > PATH_MAX:
                    self._variables.pop(name, None)
                else:
                    self._variables[name] = value

    def _word(self, node: Node) -> str:
        text = _text(node)
        match node.type:
            case "word":
                return re.sub(r"\\(.)", r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return text[2:-1].replace("\\n", "\n").replace("\\t", "\t")
            case "string":
                return re.sub(r'\\([$`"\\])|\$\{(\w+)\}|\$(\w+)', self._in_quotes, text[1:-1])
            case "simple_expansion" | "expansion":
                return self._value(text.strip("${}"), text)
            case "concatenation" | "command_name":
                return "".join(map(self._word, node.children))
        return text

    def _in_quotes(self, match: re.Match[str]) -> str:
        return match[1] or self._value(match[2] or match[3], match[0])

    def _value(self, name: str, as_typed: str) -> str:
        value = self._variables.get(name, as_typed)
        self._expansion_left -= len(value)
        return value if self._expansion_left >= 0 else as_typed


def _members(node: Node) -> Iterator[Node]:
    """A node's children, with long `a && b && c` chains flattened."""
    pending = list(reversed(node.named_children))
    while pending:
        child = pending.pop()
        if child.type == "list":
            pending.extend(reversed(child.named_children))
        else:
            yield child


def _connect(stages: list[list[SimpleCommand]]) -> list[SimpleCommand]:
    commands = [command for stage in stages for command in stage]
    start = 0
    for stage in stages:
        end = start + len(stage)
        before = commands[max(start - _MAX_STAGES, 0) : start]
        after = commands[end : end + _MAX_STAGES]
        for command in stage:
            command.upstream = (*before, *command.upstream)[-_MAX_STAGES:]
            command.downstream = (*command.downstream, *after)[:_MAX_STAGES]
        start = end
    return commands
