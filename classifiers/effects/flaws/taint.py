"""Follows values through a source file in any language, to the sinks of data/flaws.toml.

Comments and the text of strings are blanked, so that what is left is code and each place stays
where it was. The code is read from top to bottom. Branches are not followed.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from classifiers.data import DataTable, Terms
from classifiers.patterns import regex
from classifiers.state.edits import MAX_LINE_CHARACTERS

_SOURCES, _SINKS, _FLOW = map(DataTable, ("flaws.source", "flaws.sink", "flaws.flow"))
_COMMENT_OR_STRING = regex(
    r"(?m)(?:^[ \t]*(?:#|/?\*[ *])|(?<= )# |(?<!\S)//).*"
    r"|(?P<prefix>\b(?:r?f|fr|sql|queryRaw)|\$)?(?P<quote>\"{3}|'{3}|[`\"'])"
    r"(?P<body>(?s:(?<=\"{3}|'{3}).{0,9000}?)|(?<=`)(?:\\.|[^`\\]){0,9000}"
    r"|(?:\\.|[^\\\n]){0,500}?)(?P=quote)"
)
_BRACED_HOLE, _HOLE = r"(?<=\{)[^{}]+(?=\})", r"(?<=[$#]\{)[^{}]+(?=\})|(?<=\\\()[\w.]+"
_BARE_HOLE = r"(?<=\$)[A-Za-z_][\w\[\]]*"
_BLANK = "…"
_MARK = regex(r"[][(){},;]|(?<![+=\\])(?<! \.)\n(?!\s*[+.?:])")
_NAME = regex(r"(?<![\w.>])([A-Za-z_]\w*+)((?:\.\w++)*+)(?!::|=[^=])(?:(\()|\[)?")
_HELPER = regex(r" ?(?:await )?(?!enumerate|zip)\w+\(")
_LONGEST_EXPRESSION = 2000


class Flaw(NamedTuple):
    kind: str
    line: int
    code: str
    """Its line, with the layout evened out."""


class Taint(IntEnum):
    NONE = 0
    """Written or worked out by the code, or checked or quoted on the way."""
    PASSED = 1
    """A parameter, or the content of a file."""
    TYPED = 2
    """From whoever runs the program, who may open any file or address anyway."""
    REMOTE = 3


class _Value(NamedTuple):
    taint: Taint = Taint.NONE
    text: str = ""
    """The source of the strings that it was joined with."""


def tainted_sinks(path: str, text: str) -> list[Flaw]:
    """Minified lines are passed over."""
    text = "\n".join(line if len(line) <= MAX_LINE_CHARACTERS else "" for line in text.split("\n"))
    sinks = [
        (match, sink)
        for sink in _SINKS
        if path.endswith(tuple(sink.fields.get("suffixes", [""])))
        if re.search(sink.fields.get("needs", ""), text) and sink.find(text)
        if not re.search(sink.fields.get("unless", "(?!)"), text)
        for match in sink.regex.finditer(text)
    ]
    if not sinks:
        return []
    flow = _Flow(path, text)
    list(flow.flaws([]))  # A helper is as safe as what the file hands it, which comes later.
    return list(dict.fromkeys(flow.flaws(sinks)))


class _Flow:
    def __init__(self, path: str, text: str) -> None:
        self._text = text
        self._expands_names = path in _FLOW["expands_names"]
        holes = f"{_HOLE}|{_BARE_HOLE}" if self._expands_names else _HOLE
        self._code = _COMMENT_OR_STRING.sub(lambda found: _blanked(found, holes), text)
        self._values: dict[str, _Value] = {}
        self._handed: dict[str, Taint] = {}
        kinds = map(_FLOW.__getitem__, ("function", "check", "binding"))
        self._events = [(one, kind) for kind in kinds for one in kind.regex.finditer(self._code)]
        defined = {one[1] or one[2] for one, kind in self._events if kind.name == "function"}
        calls = _FLOW["call"].regex.finditer(self._code)
        self._events += ((one, _FLOW["call"]) for one in calls if one[1] in defined)

    def flaws(self, sinks: list[tuple[re.Match[str], Terms]]) -> Iterator[Flaw]:
        text, self._values = self._text, {}
        in_code = [one for one in sinks if self._code[one[0].start()] != _BLANK]
        for match, entry in sorted(in_code + self._events, key=lambda event: event[0].start()):
            if "kind" not in entry.fields:
                self._follow(entry.name, match)
            elif self._reaches(entry, match.end()):
                start = text.rfind("\n", 0, match.start()) + 1
                line = text[start : start + MAX_LINE_CHARACTERS].partition("\n")[0]
                yield Flaw(entry["kind"], text.count("\n", 0, start) + 1, " ".join(line.split()))

    def _reaches(self, sink: Terms, start: int) -> bool:
        arguments = self._text[start : _end(self._code, start, ";\n")]
        if not re.search(sink.fields.get("with", ""), arguments):
            return False
        value = self._value(start, ";\n" if "any_argument" in sink.fields else ",;\n")
        is_joined = value.text and re.search(sink.fields.get("text", ""), value.text)
        least = sink.fields.get("joined" if is_joined else "whole")
        return least is not None and value.taint >= Taint[least.upper()]

    def _follow(self, event: str, match: re.Match[str]) -> None:
        said = next(filter(None, match.groups()), "")
        if event == "function":
            self._enter(said, match)
        elif event == "call":
            taint = self._value(match.end(), ";\n").taint
            self._handed[said] = max(taint, self._handed.get(said, taint))
        elif event == "check":
            said = said or self._code[match.end() : _end(self._code, match.end(), ";\n")]
            self._values.update((one[1] + one[2], _Value()) for one in _NAME.finditer(said))
        else:
            value = self._value(match.start() if " as " in match[0] else match.end(), ";\n")
            # Of a helper's several results, such as a clause and its values, none is known.
            value = _Value() if "," in said and _HELPER.match(self._code, match.end()) else value
            for name in re.findall(r"\w+", said):
                old = self._values.get(name, _Value()) if match[0] in _FLOW["adds"] else _Value()
                text = (old.text + value.text)[-_LONGEST_EXPRESSION:]
                self._values[name] = _Value(max(old.taint, value.taint), text)

    def _enter(self, function: str, match: re.Match[str]) -> None:
        above = self._text[max(match.start() - 200, 0) : match.start()]
        taint = self._handed.get(function, Taint.PASSED)
        taint = Taint.REMOTE if above in _FLOW["route"] else taint
        for parameter in self._code[match.end() : _end(self._code, match.end(), ";")].split(","):
            for name in re.findall(r"\w+", parameter.partition("=")[0]):
                is_number = parameter in _FLOW["number"] or f"<int:{name}>" in above
                self._values[name] = _Value(Taint.NONE if is_number else taint)

    def _value(self, start: int, stops: str) -> _Value:
        end = _end(self._code, start, stops)
        code, source = self._code[start:end], self._text[start:end]
        source = source if self._expands_names else re.sub(r"\$(?!\{)", ":", source)
        if source in _FLOW["placeholders"]:
            return _Value()
        while cleaner := _FLOW["cleaner"].find(code):
            after = _end(code, cleaner.end(), "") + 1 if cleaner[0][-1] in "([" else cleaner.end()
            code = f"{code[: cleaner.start()]} {code[after:]}"
        values = [self._named(name) for name in _NAME.finditer(code)]
        # The key of a look-up is no text that the value is joined with.
        is_joined = re.search(rf"(?<![\w\]]\[[\"'])(?<!get\([\"'])(?<=[\"'`]){_BLANK}", code)
        text = (source if is_joined else "") + "".join(value.text for value in values)
        taint = max((value.taint for value in values), default=Taint.NONE)
        return _Value(Taint.REMOTE if "php://input" in source else taint, text)

    def _named(self, name: re.Match[str]) -> _Value:
        """A name that the file never binds is taken for a parameter."""
        root, members, is_called = name.groups()
        if members and root + members in self._values:
            return self._values[root + members]
        if source := _SOURCES.first(name[0]):
            return _Value(Taint[source.name.upper()])
        is_own = is_called or root in _FLOW["constant"]
        return self._values.get(root, _Value(Taint.NONE if is_own else Taint.PASSED))


def _blanked(found: re.Match[str], holes: str) -> str:
    """Of a string, the quotes stay, and the code that is interpolated into it."""
    if not (quote := found["quote"]):
        return _BLANK * len(found[0])
    prefix, body = found["prefix"] or "", found["body"]
    if prefix:  # A tagged template binds its values.
        holes = _BRACED_HOLE if len(prefix) < len("sql") else "(?!)"
    parts = re.split(f"({holes})", body) if prefix or quote != "'" else [body]
    parts[::2] = (_BLANK * len(part) for part in parts[::2])
    return f"{' ' * len(prefix)}{quote}{''.join(parts)}{quote}"


def _end(code: str, start: int, stops: str) -> int:
    """Where an expression ends: at one of `stops`, or at a bracket that it did not open."""
    depth, limit = 0, min(start + _LONGEST_EXPRESSION, len(code))
    for mark in _MARK.finditer(code, start, limit):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        is_begun = mark[0] != "\n" or code[start - 1] != "("
        if depth < 0 or (not depth and mark[0] in stops and is_begun):
            return mark.start()
    return limit
