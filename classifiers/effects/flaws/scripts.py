"""Dangerous lines in shell scripts and in CI workflows."""

from collections.abc import Iterator

from classifiers.effects.flaws.flaw import SQL, Flaw
from classifiers.patterns import regex

_EXPANSION = regex(r"\$\{?(\w+|[@*])")
_SETS = regex(r"(?:^|[\s;])(\w+)=(\S.*)|\bread\s+(?:-\w+\s+)*([\w ]+)")
_EVALUATES = regex(
    r"""(?:^|[;&|(]|\bthen|\bdo)\s*(?:eval|(?:ba)?sh -c(?! '))\s+(?!set --|"?\$\()(.*)"""
)
_QUERIES = regex(r"\b(?:sqlite3|psql|mysql)\b(.*)")
_CHECKS = regex(r"\bcase\s+(\S+)\s+in|(\S+)\s+=~")
_EVENT_TEXT = regex(
    r"\$\{\{\s*github\.(?:head_ref|event\.[\w.\[\]*]*\b(?:title|body|message|head\.ref|head\.label"
    r"|author\.name|author\.email))\s*\}\}"
)
_YAML_KEY = regex(r"(\s*(?:- )?)([\w-]+):(?:\s|$)")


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
        start = SQL.search(query[1]) if query else None
        if start and given.intersection(_EXPANSION.findall(start.string, start.start())):
            yield Flaw("sql", number, line)


def workflow_flaws(text: str) -> Iterator[Flaw]:
    """The runner pastes an expression's value into the script before the shell reads it."""
    script_indent = None
    for number, line in enumerate(text.split("\n"), 1):
        key = _YAML_KEY.match(line)
        if key and (script_indent is None or len(key[1]) <= script_indent):
            script_indent = len(key[1]) if key[2] in ("run", "script") else None
        if script_indent is not None and _EVENT_TEXT.search(line):
            yield Flaw("shell", number, line.strip())
