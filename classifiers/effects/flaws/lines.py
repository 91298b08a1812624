"""Dangerous lines: idioms of any language, and those of shell scripts and CI workflows."""

import re
from collections.abc import Iterator

from classifiers.data import DataTable, Terms
from classifiers.effects.flaws.taint import Flaw
from classifiers.patterns import regex
from classifiers.state.edits import MAX_LINE_CHARACTERS, code_lines

_IDIOMS, _SQL = DataTable("flaws.idiom"), Terms("flaws.sink.sql_clause")
_LINES_NEAR = 3
_EXPANSION = regex(r"\$\{?(\w+|[@*])")
_SETS = regex(r"(?:^|[\s;])(\w+)=(\S.*)|\bread\s+(?:-\w+\s+)*([\w ]+)")
_EVALUATES = regex(
    r"""(?:^|[;&|(]|\bthen|\bdo)\s*(?:eval|(?:ba)?sh -c(?! '))\s+(?!set --|"?\$\()(.*)"""
)
_QUERIES = regex(r"\b(?:sqlite3|psql|mysql)\b(.*)")
_CHECKS = regex(r"\bcase\s+(\S+)\s+in|(\S+)\s+=~")
_EVENT_TEXT = Terms("flaws.event_text")
_YAML_KEY = regex(r"(\s*(?:- )?)([\w-]+):(?:\s|$)")


def idiom_flaws(text: str) -> Iterator[Flaw]:
    lowered = text.lower()
    for idiom in _IDIOMS:
        hints = [hint for hint in idiom["hints"] if hint in lowered]
        if not hints or re.search(idiom.fields.get("unless", "(?!)"), text):
            continue
        lines = [line[:MAX_LINE_CHARACTERS] for line in text.split("\n")]
        for number, line in enumerate(lines, 1):
            for code in code_lines(line) if any(hint in line.lower() for hint in hints) else ():
                near = " ".join(lines[max(0, number - 1 - _LINES_NEAR) : number])
                if code in idiom and re.search(idiom.fields.get("near", ""), near):
                    yield Flaw(idiom["kind"], number, code)


def shell_flaws(text: str) -> Iterator[Flaw]:
    given = {*"123456789@*", "QUERY_STRING", "REPLY", "OPTARG"}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("#"):
            continue
        if check := _CHECKS.search(line):
            given -= set(_EXPANSION.findall(check[0]))
        if sets := _SETS.search(line):
            given.update((sets[3] or "").split())
            if sets[1] and "%q" not in line and given.intersection(_EXPANSION.findall(sets[2])):
                given.add(sets[1])
        if (code := _EVALUATES.search(line)) and given.intersection(_EXPANSION.findall(code[1])):
            yield Flaw("eval", number, line)
        query = _QUERIES.search(line)
        start = re.search(_SQL["text"], query[1]) if query else None
        if start and given.intersection(_EXPANSION.findall(start.string, start.start())):
            yield Flaw("sql", number, line)


def workflow_flaws(text: str) -> Iterator[Flaw]:
    """The runner pastes an expression's value into the script before the shell reads it."""
    script_indent = None
    for number, line in enumerate(text.split("\n"), 1):
        key = _YAML_KEY.match(line)
        if key and (script_indent is None or len(key[1]) <= script_indent):
            script_indent = len(key[1]) if key[2] in ("run", "script") else None
        if script_indent is not None and _EVENT_TEXT.find(line):
            yield Flaw("shell", number, line.strip())
