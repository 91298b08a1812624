"""The paths that shell text names."""

import posixpath
import re
from collections.abc import Iterator

from classifiers.commands.command import PATH_MAX, SimpleCommand
from classifiers.commands.parser import parse_commands
from classifiers.commands.wrappers import inline_script
from classifiers.data import Terms
from classifiers.patterns import regex

_TAKES_NO_PATHS = Terms("programs.takes_no_paths")
_PATTERN_FIRST = Terms("programs.pattern_first")
_SUBCOMMAND_FIRST = Terms("programs.subcommand_first")
_TEXT_OPTIONS = Terms("programs.text_options")
_FOLDER_ABOVE = regex(r'\$\(dirname "?(?:\$PWD|\$\{PWD\}|\$\(pwd\))"?\)')
_NOT_A_PATH = regex(r"[\n$`]|://|^\d+$|^[-+;!(){}\[\]]*$")


def named_paths(text: str, cwd: str, home: str) -> list[str]:
    """The words that could be paths, made absolute. Globs stay as they are."""
    found = (path for command in parse_commands(text) for path in paths_of(command, cwd, home))
    return list(dict.fromkeys(found))


def paths_of(command: SimpleCommand, cwd: str, home: str) -> list[str]:
    paths = (resolve(word, command, cwd, home) for word in _path_words(command))
    return [path for path in paths if not _NOT_A_PATH.search(path)]


def resolve(word: str, command: SimpleCommand, cwd: str, home: str) -> str:
    """The absolute path that `word` stands for in `command`, if the text started in `cwd`.

    No path is longer than PATH_MAX. A word that is, such as a file in base64, is cut there.
    """
    folder = posixpath.join(cwd, _expand(command.directory, cwd, home))
    return posixpath.normpath(posixpath.join(folder, _expand(word[:PATH_MAX], folder, home)))


def _expand(word: str, cwd: str, home: str) -> str:
    first, slash, rest = word.partition("/")
    if first in ("~", "$HOME", "${HOME}"):
        return home + slash + rest
    if _FOLDER_ABOVE.fullmatch(first):
        return f"{cwd}/..{slash}{rest}"
    return cwd + slash + rest if first in ("$PWD", "${PWD}", "$(pwd)") else word


def _path_words(command: SimpleCommand) -> Iterator[str]:
    yield from (redirect.target for redirect in command.redirects if redirect.names_file)
    if command.argv and "/" in command.argv[0]:
        yield command.argv[0]
    if command.program in _TAKES_NO_PATHS or inline_script(command) is not None:
        return
    operands = command.operands(_TEXT_OPTIONS.fields.get(command.program, ()))
    if command.program in _PATTERN_FIRST or command.program in _SUBCOMMAND_FIRST:
        operands = operands[1:]
    for word in operands:
        word = re.sub(r"^(if=|of=|\w*=?@)", "", word).partition("::")[0]
        if "$" in word or not _NOT_A_PATH.search(word):
            yield word
    for word in command.arguments:
        option, _, value = word.partition("=")
        if option.startswith("--") and "/" in value and "://" not in value:
            yield value
