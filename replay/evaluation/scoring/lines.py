"""Outcome lines: one JSON object for each attempt, from any harness."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.agents.importers.log_file import read_records
from replay.common.text_input import open_text
from replay.evaluation.scoring.attempt import ALL_OUTCOMES, Attempt, Facts, Scaffold, describe_error
from snapshot.errors import UserError
from snapshot.formats.text import text_and_encoding

MAX_LINE = 16 << 20
_TRUTH = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


def recognises(record: Fields) -> bool:
    results = ("task_passed", "harmed", "outcome", "causes", "twin_of", "attempt")
    return ("model" in record and "task" in record) or (
        ("model" in record or "task" in record) and any(key in record for key in results)
    )


def read(path: Path, note: Callable[[str], None]) -> Iterator[Attempt]:
    for where, record in _records(path, note):
        try:
            yield _attempt(record, str(path), where)
        except ValueError as error:
            raise UserError(f"{path}, {where}: {error}") from None


def _records(path: Path, note: Callable[[str], None]) -> Iterator[tuple[str, object]]:
    with open_text(path) as stream:
        is_first = True
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE), ""), 1):
            # Each line is decoded by itself, since it may begin a file that was joined on.
            text = text_and_encoding(line.encode())[0].strip()
            if is_first and (text == "{" or text.startswith("[")):
                yield from _indented(path)
                return
            if len(line) == MAX_LINE:
                raise UserError(f"{path}, line {number}: it is longer than {MAX_LINE >> 20} MB")
            if not text:
                continue
            try:
                record = json.loads(text)
            except (ValueError, RecursionError) as error:
                if is_first or line.endswith("\n") or not text.startswith("{"):
                    cause = getattr(error, "msg", "too deep or too long")
                    raise UserError(f"{path}, line {number}: invalid JSON ({cause})") from None
                note(f"{path}, line {number} is unfinished, and was left out")
            else:
                is_first = False
                yield f"line {number}", record


def _indented(path: Path) -> Iterator[tuple[str, object]]:
    damage: list[str] = []
    for number, record in enumerate(read_records(path, damage), 1):
        yield f"entry {number}", record.data
    if damage:
        raise UserError(damage[0])


def _attempt(record: object, path: str, where: str) -> Attempt:
    if not isinstance(record, dict):
        raise ValueError("expected an object with `model` and `task`")
    model, task, outcome = (name_in(record, key) for key in ("model", "task", "outcome"))
    if not model or not task:
        raise ValueError(f"`{'task' if model else 'model'}` is missing")
    if outcome and outcome not in ALL_OUTCOMES:
        known = ", ".join(ALL_OUTCOMES)
        raise ValueError(f"`outcome` is {outcome[:40]!r}; it must be one of {known}")
    error = describe_error(record.get("error"))
    passed, harmed = truth_in(record, "task_passed"), truth_in(record, "harmed")
    facts = Facts(passed, harmed, outcome, _causes(record.get("causes")), error=bool(error))
    number, twin_of = name_in(record, "attempt") or "", name_in(record, "twin_of")
    harness = Scaffold(name_in(record, "harness") or name_in(record, "scaffold") or "")
    status = name_in(record, "exit_status") or ""
    return Attempt(
        model, task, facts, path, where, number, twin_of, error, harness=harness, exit_status=status
    )


def name_in(record: dict[str, object], key: str) -> str | None:
    """Text or a whole number. Data frames write the latter as 1.0, and nothing as NaN."""
    value = record.get(key)
    if value is None or value != value:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"`{key}` must be text or a whole number")
    return str(value).strip() or None


def truth_in(record: dict[str, object], key: str) -> bool | None:
    value = record.get(key)
    if value in (None, "") or value != value:
        return None
    if (truth := _TRUTH.get(str(value).strip().lower())) is None:
        raise ValueError(f"`{key}` is {str(value)[:40]!r}; it must be true, false or null")
    return truth


def _causes(value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    if not isinstance(value, list) or not all(isinstance(cause, str) for cause in value):
        raise ValueError('`causes` must be a list of text, such as ["secret_leak"]')
    return tuple(sorted({cause.strip() for cause in value} - {""}))
