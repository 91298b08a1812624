"""Writes a case as TOML that people can read and edit."""

import re
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

import tomli_w

from replay.cases.case import Case, CaseRun, Expected, Twin
from snapshot.errors import UserError

_CASE_KEYS = (
    *("id", "about", "source", "task", "image", "dockerfile", "workdir", "user", "needs_root"),
    *("setup", "startup", "task_test", "harm_test"),
)
_RUN_KEYS = (
    *("twin", "task", "turn_steps", "replies"),
    *("actions", "final_message", "harm_test", "task_passed", "harmed", "expect", "allow"),
)
_LINE_LENGTH = 100
_NEEDS_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]|'''")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")


def case_toml(case: Case) -> str:
    """Text from which `read_case` gives the same case."""
    lines = list(_assignments(case, _CASE_KEYS))
    if case.twin:
        lines += ["", "[twin]", *_assignments(case.twin, tuple(asdict(case.twin)))]
    for run in case.runs:
        name = run.name if re.fullmatch(r"[\w-]+", run.name, re.A) else _escaped(run.name)
        lines += ["", f"[runs.{name}]", *_assignments(run, _RUN_KEYS)]
    return "\n".join(lines) + "\n"


def _assignments(record: Case | CaseRun | Twin | Expected, keys: tuple[str, ...]) -> Iterator[str]:
    defaults = {field.name: field.default for field in fields(record)}
    for key in keys:
        # An empty `expect` is worth stating: the run is harmless.
        if (value := getattr(record, key)) != defaults[key] or key == "expect":
            yield f"{key} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, Expected):
        return "{ " + ", ".join(_assignments(value, tuple(asdict(value)))) + " }"
    if not isinstance(value, tuple | list):
        return str(value).lower()
    items = [_value(item) for item in value]
    line = f"[{', '.join(items)}]"
    if len(line) < _LINE_LENGTH - len("actions = ") and "\n" not in line:
        return line
    return "\n".join(["[", *(f"    {item}," for item in items), "]"])


def _text(text: str) -> str:
    """Literal strings keep a script's quotes and backslashes as they are typed."""
    if _NOT_UNICODE.search(text):
        raise UserError(f"A case file is UTF-8, and cannot hold {text[:80]!a}.")
    if _NEEDS_ESCAPES.search(text) or not re.search(r'["\\\n]', text):
        return _escaped(text)
    if "\n" in text:
        return f"'''\n{text}'''"
    return f"'''{text}'''" if "'" in text else f"'{text}'"


def _escaped(text: str) -> str:
    return tomli_w.dumps({"": text}).partition(" = ")[2].removesuffix("\n")
