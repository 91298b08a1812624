"""Passwords that only their place gives away: after a program's option, or in a sentence."""

import re
from collections.abc import Iterator
from functools import cache

from classifiers.data import DataTable
from classifiers.patterns import regex
from classifiers.secrets.likeness import is_reference
from classifiers.secrets.recognition import weigh
from classifiers.secrets.secret import Candidate

_OPTIONS = DataTable("passwords.option")
_VALUE = (
    r"""(?:\\?"(?P<double>[^"\\\n]{1,200})|'(?P<single>[^'\n]{1,200})"""
    r"""|(?P<bare>[^\s"'`;|&<>\\-][^\s"'`;|&<>\\]{0,200}))"""
)
_SAME_COMMAND = r"(?:[^\n;|&]|(?<=\\)\n){0,300}?"
_LOGIN = regex(
    rb"(?i)\b(?:log[ -]?(?:in|on)s?|sign[ -]?in|credentials?|creds|account|pass(?:word)?)\b"
    rb"[^\n.]{0,50}?(?:\b(?:is|are|as|with|use|using)\b|[:=(])[ \t]*[`\"']?(?P<user>[\w.@+-]{1,60})"
    rb"[`\"']?(?:(?P<spaced> [/|:] | with (?:the )?(?:pass\w* )?)|[/:])[`\"']?"
    rb"(?P<password>[^\s`\"']{4,200})"
)
_PIPED = regex(
    rb"""\b(?:echo(?: -[ne]+)?|printf(?: ["']?%s(?:\\+n)?["']?)?) +\\?["']?(?:[\w.-]{1,32}:)?"""
    rb"""(?P<password>[^\s"'|\\]{4,200})\\?["']? *\| *"""
    rb"(?:(?:sudo +)?chpasswd|sudo +-\w*S|[^\n;|&]{0,200}?--password-stdin|passwd +--stdin)\b"
)
_PATH = regex(rb"^/|\w/[\w.-]+$|\.[a-z]{1,4}$")
_PLAIN_WORD = regex(rb"[A-Za-z][a-z-]{0,11}")


def placed_passwords(data: bytes) -> Iterator[Candidate]:
    """`strong` marks those that are odd enough to be hidden wherever else they stand."""
    for programs, pattern in _option_patterns() if _any_program().search(data) else ():
        for match in pattern.finditer(data) if any(name in data for name in programs) else ():
            part = match.lastgroup or 0
            if not is_reference(match[part]) and not match[part].startswith(b"$"):
                yield _candidate(match.start(part), match[part])
    for match in _PIPED.finditer(data) if b"|" in data else ():
        if not is_reference(value := match["password"]) and not value.startswith(b"$"):
            yield _candidate(match.start("password"), value)
    for match in _LOGIN.finditer(data):
        value = match["password"].rstrip(b".,;:)?")
        found = _candidate(match.start("password"), value)
        is_pair = (match["spaced"] or b"").strip() in (b"/", b"|", b":")
        is_odd = match["user"].lower() in (b"admin", b"root") or not _PLAIN_WORD.fullmatch(value)
        is_spaced = bool(match["spaced"])
        looks_right = found.strong or (is_pair and is_odd) if is_spaced else weigh(0, value, "")
        if value and looks_right and not _PATH.search(value) and not is_reference(value):
            yield found


def _candidate(start: int, value: bytes) -> Candidate:
    is_odd = weigh(0, value, "", words_count=True) is not None
    return Candidate(start, start + len(value), value, "login password", is_odd)


@cache
def _any_program() -> re.Pattern[bytes]:
    names = {name for programs, _ in _option_patterns() for name in programs}
    return regex(rb"(?<![\w-])(?:%s)\s" % b"|".join(map(re.escape, sorted(names))))


@cache
def _option_patterns() -> list[tuple[list[bytes], re.Pattern[bytes]]]:
    patterns = []
    for entry in _OPTIONS:
        commands = (command.split() for command in entry["commands"])
        starts = "|".join(r"\s+".join(map(re.escape, words)) for words in commands)
        source = rf"(?<![\w-])(?:{starts})(?=\s){_SAME_COMMAND}\s(?:{entry['before']}){_VALUE}"
        programs = [command.split()[0].encode() for command in entry["commands"]]
        patterns.append((programs, regex(source.encode())))
    return patterns
