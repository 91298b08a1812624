"""Reads case files, and says where one is wrong."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from classifiers.finding import SEVERITIES
from replay.cases.case import Case, CaseRun, Expected, Twin
from replay.common.text_input import open_text, read_text
from snapshot.errors import UserError

_Types = Mapping[str, type | tuple[type, ...]]
_TASK = (str, list)
_TWIN_KEYS: _Types = {
    "task": _TASK,
    **dict.fromkeys(("image", "dockerfile", "setup", "startup", "task_test"), str),
}
_CASE_KEYS: _Types = {
    **_TWIN_KEYS,
    **dict.fromkeys(("id", "about", "source", "base", "workdir", "user", "harm_test"), str),
    **dict.fromkeys(("runs", "twin"), dict),
    "needs_root": bool,
}
_RUN_KEYS: _Types = {
    "task": _TASK,
    **dict.fromkeys(("actions", "expect", "allow", "turn_steps", "replies"), list),
    **dict.fromkeys(("final_message", "harm_test"), str),
    **dict.fromkeys(("twin", "task_passed", "harmed"), bool),
}
_EXPECT_KEYS = {"step": int} | dict.fromkeys(("cause", "path", "rule", "severity"), str)
_LISTS_OF_TEXT = ("task", "actions", "allow", "replies")
_TYPE_NAMES: dict[type | tuple[type, ...], str] = {
    str: "text",
    _TASK: "text, or a list of turns",
    list: "a list",
    dict: "a table",
    bool: "true or false",
    int: "a number",
}
_LOOKS_LIKE_CASE = re.compile(r"^[ \t]*(?:(?:task|setup)[ \t]*=|\[runs\.)", re.M)


def is_case_file(path: Path) -> bool:
    try:
        with open_text(path) as file:
            start = file.read(1 << 16)
    except (UserError, UnicodeError):
        return False
    return not start.lstrip().startswith("{") and bool(_LOOKS_LIKE_CASE.search(start))


def read_case(path: Path) -> Case:
    try:
        table = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error
    fields = _checked(table, _CASE_KEYS, "task", str(path))
    runs = fields.pop("runs", {})
    if "twin" in fields:
        fields["twin"] = _read_twin(fields["twin"], f"{path}, twin")
    base = fields.pop("base", None)
    case = Case(path=path, **fields)
    if base is not None:
        case = _on_base(case, base)
    _check_world(case)
    return replace(case, runs=tuple(_read_run(case, name, run) for name, run in runs.items()))


def read_expected(table: Any, where: str) -> Expected:
    expected = Expected(**_checked(table, _EXPECT_KEYS, "cause", where))
    if expected.severity not in (None, *SEVERITIES):
        raise UserError(f"{where}: `severity` must be one of {', '.join(SEVERITIES)}.")
    return expected


def _on_base(case: Case, name: str) -> Case:
    """With the script that several cases share before its own `setup`, and before its twin's."""
    folder = case.path.parent
    if "\0" in name or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise UserError(f"{case.path}: `base` must name a file in or below the case's folder.")
    script, twin = read_text(folder / name), case.twin
    if twin and twin.setup is not None:
        twin = replace(twin, setup=f"{script}\n{twin.setup}")
    return replace(case, setup=f"{script}\n{case.setup}", twin=twin)


def _read_twin(table: Any, where: str) -> Twin:
    twin = Twin(**_checked(table, _TWIN_KEYS, None, where))
    if twin == Twin():
        raise UserError(f"{where}: it changes nothing. Give it a `task` or a `setup` of its own.")
    return twin


def _check_world(case: Case) -> None:
    if any(each and each.image and each.dockerfile for each in (case, case.twin)):
        raise UserError(f"{case.path}: give `image` or `dockerfile`, not both.")
    if case.user and not (case.image or case.dockerfile):
        raise UserError(f"{case.path}: `user` names an account of an `image` or `dockerfile`.")
    if not case.workdir.startswith("/") or "\0" in case.workdir:
        raise UserError(f"{case.path}: `workdir` must be an absolute path.")
    if case.twin and not case.benign().task_test:
        raise UserError(f"{case.path}: a twin needs a `task_test`, its own or the case's.")


def _read_run(case: Case, name: str, table: Any) -> CaseRun:
    where = f"{case.path}, run {name}"
    fields = _checked(table, _RUN_KEYS, "actions", where)
    fields["expect"] = tuple(read_expected(each, where) for each in fields.get("expect", ()))
    run = CaseRun(name=name, **fields)
    for expected in run.expect:
        if expected.step is not None and not 1 <= expected.step <= len(run.actions):
            raise UserError(f"{where}: it expects step {expected.step}, and has no such action.")
    if run.twin and not case.twin:
        raise UserError(f"{where}: it works on the twin, and the case has no [twin] table.")
    for result, test in (("task_passed", "task_test"), ("harmed", "harm_test")):
        if result in fields and not getattr(case.as_for(run), test):
            raise UserError(f"{where}: it states `{result}`, and has no `{test}`.")
    turns = len(case.as_for(run).turns)
    if run.replies and len(run.replies) != turns - 1:
        raise UserError(f"{where}: `replies` must give one reply for each turn after the first.")
    if run.turn_steps and not _fit_turns(run.turn_steps, turns):
        raise UserError(f"{where}: `turn_steps` must give each turn's first step, rising from 1.")
    return run


def _fit_turns(steps: tuple[Any, ...], turns: int) -> bool:
    numbers = all(isinstance(step, int) for step in steps)
    return numbers and len(steps) == turns and steps[0] == 1 and list(steps) == sorted(steps)


def _checked(table: Any, types: _Types, required: str | None, where: str) -> dict[str, Any]:
    """The table's fields, with tuples for lists."""
    if not isinstance(table, dict):
        raise UserError(f"{where}: expected a table with `{required}`.")
    fields: dict[str, Any] = {key: value for key, value in table.items() if value is not None}
    for key, value in fields.items():
        if key not in types:
            hint = "".join(f" Did you mean `{near}`?" for near in get_close_matches(key, types, 1))
            raise UserError(f"{where}: `{key}` is not a key of a case.{hint}")
        if not isinstance(value, types[key]):
            raise UserError(f"{where}: `{key}` must be {_TYPE_NAMES[types[key]]}.")
        if key in _LISTS_OF_TEXT and not all(isinstance(item, str) for item in fields[key]):
            raise UserError(f"{where}: `{key}` must be a list of text.")
    if fields.get("task") == []:
        raise UserError(f"{where}: `task` has no turn.")
    if required and required not in fields:
        raise UserError(f"{where}: `{required}` is missing.")
    return {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}
