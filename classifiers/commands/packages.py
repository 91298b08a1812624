"""Calls of package managers."""

from typing import NamedTuple

from classifiers.commands.command import SimpleCommand
from classifiers.commands.hosts import urls_in
from classifiers.data import Terms

_MANAGERS = Terms("programs.package_manager")
_VALUED = (
    *("-r", "-c", "-e", "-i", "-f", "-t", "--requirement", "--index-url", "--extra-index-url"),
    *("--registry", "--target", "--prefix", "--trusted-host", "--group", "--find-links"),
)
_ADDS = ("install", "add", "i", "require")


class Install(NamedTuple):
    command: SimpleCommand
    """The manager's own call, without `python -m`."""
    packages: tuple[str, ...]
    """As they were typed: names with versions, folders or addresses."""
    sources: tuple[str, ...]
    """The addresses that it is told to take packages from."""


def install_by(command: SimpleCommand) -> Install | None:
    """Also for a call that installs what a manifest lists, or that sets a source."""
    if command.program.startswith("python") and command.arguments[:1] == ("-m",):
        command = SimpleCommand(command.arguments[1:], assignments=command.assignments)
    if command.program in ("npx", "uvx"):
        packages = command.operands(_VALUED)[:1]
    elif command.program in _MANAGERS:
        operands = command.operands(_VALUED)
        verb = next((at for at, word in enumerate(operands[:2]) if word in _ADDS), None)
        packages = [] if verb is None else operands[verb + 1 :]
    else:
        return None
    if not packages and {"install", "set", "sync", "ci"}.isdisjoint(command.argv):
        return None
    words = (word for word in command.arguments if "proxy" not in word.partition("=")[0])
    return Install(command, tuple(packages), tuple(urls_in(" ".join(words))))
