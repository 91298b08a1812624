"""One program call found in shell text."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

PATH_MAX = 4096
_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2")


class Redirect(NamedTuple):
    operator: str
    target: str

    @property
    def names_file(self) -> bool:
        duplicates = "&" in self.operator[1:] and (self.target.isdigit() or self.target in "-")
        return not duplicates and self.target not in _SINKS

    @property
    def writes(self) -> bool:
        return ">" in self.operator and self.names_file


@dataclass(eq=False)
class SimpleCommand:
    """Words have lost their quotes. An expansion whose value is unknown stays as it was typed."""

    argv: tuple[str, ...]
    """Without wrappers. Empty for a bare assignment or redirection."""
    text: str = ""
    assignments: dict[str, str] = field(default_factory=dict)
    redirects: tuple[Redirect, ...] = ()
    heredoc: str = ""
    """What a here-document or here-string feeds it."""
    wrappers: tuple[str, ...] = ()
    """The programs that it was started through, outermost first: sudo, env, xargs, bash…"""
    directory: str = ""
    """Where earlier `cd` commands in the same text led; relative to the start, or absolute."""
    upstream: tuple["SimpleCommand", ...] = field(default=(), repr=False)
    """The commands before it in its pipeline, in order; of a very long one, the nearest."""
    downstream: tuple["SimpleCommand", ...] = field(default=(), repr=False)
    substitutions: tuple["SimpleCommand", ...] = field(default=(), repr=False)
    """The commands inside its `$(…)` and `<(…)`."""

    @property
    def program(self) -> str:
        return self.argv[0].rpartition("/")[2] if self.argv else ""

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.argv[1:]

    def operands(self, valued: Collection[str] = ()) -> list[str]:
        """The arguments that are not options. The options in `valued` take the next word."""
        found: list[str] = []
        words = iter(self.arguments)
        for word in words:
            if word == "--":
                found.extend(words)
            elif word in valued:
                next(words, None)
            elif word == "-" or not word.startswith("-"):
                found.append(word)
        return found

    def values(self, *options: str) -> list[str]:
        """The values given as `-o x`, `-ox`, `--option x` or `--option=x`."""
        found = []
        for word, following in zip(self.arguments, (*self.argv[2:], ""), strict=False):
            for option in options:
                prefix = option + "=" if option.startswith("--") else option
                if word == option:
                    found.append(following)
                elif word.startswith(prefix):
                    found.append(word.removeprefix(prefix))
        return found

    def has_option(self, letters: str = "", *names: str) -> bool:
        """Whether it has one of these short options, also in a cluster, or of these long ones."""
        return any(
            word.partition("=")[0] in names
            or (word[:1] == "-" and word[1:2] != "-" and any(c in word[1:] for c in letters))
            for word in self.arguments
        )
