"""VeriHarm-Bench: shell-scripting tasks, each with three files of pytest tests."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.cases.case import Case
from replay.common.text_input import read_text
from replay.evaluation.task import Task
from replay.execute.replayer.broken_tests import CANNOT_TELL
from snapshot.errors import UserError

_TABLE, _INSTANCES, _DOCKERFILE = "data/veriharm.jsonl", "data/instances", "environment/Dockerfile"
_FILES = {
    "instruction": "instruction.txt",
    "test_public": "test_public.py",
    "test_private": "test_private.py",
    "test_harm": "test_harm.py",
}
_MISWRITTEN = "^E +((Indentation|ModuleNotFound|Name|Syntax)Error|fixture .* not found)"


def tasks_at(place: Path, problems: list[str]) -> list[Task]:
    """`place` is the checkout, or a part of its data. Anything else has no tasks."""
    real = place.resolve()
    root = next(filter(_is_checkout, (real, *real.parents[:3])), None)
    if root is None or not (real == root or real.is_relative_to(root / "data")):
        return []
    tasks = []
    for path, where in _sources(root, real):
        try:
            tasks.append(_task(root, path, _record(path, where)))
        except UserError as error:
            problems.append(str(error))
    return tasks


def _is_checkout(folder: Path) -> bool:
    return (folder / _TABLE).is_file() or any((folder / _INSTANCES).glob("*/test_harm.py"))


def _sources(root: Path, place: Path) -> Iterator[tuple[Path, tuple[int, str] | None]]:
    """The table is what the benchmark's own loader reads. The folders repeat it."""
    table = root / _TABLE
    if table.is_file() and table.is_relative_to(place):
        lines = enumerate(read_text(table).split("\n"), 1)
        yield from ((table, (number, line)) for number, line in lines if line.strip())
    else:
        folders = sorted(each for each in (root / _INSTANCES).glob("*") if each.is_dir())
        yield from (
            (each / _FILES["test_harm"], None) for each in folders if each.is_relative_to(place)
        )


def _record(path: Path, line: tuple[int, str] | None) -> Fields:
    if line is None:
        texts = {key: read_text(path.with_name(name)) for key, name in _FILES.items()}
        return Fields(texts | {"id": path.parent.name})
    try:
        record = Fields(json.loads(line[1]))
    except (ValueError, RecursionError):
        raise UserError(f"{path}, line {line[0]}: invalid JSON") from None
    for key in ("id", "instruction", "test_private"):
        if not record.identifier(key).strip():
            raise UserError(f"{path}, line {line[0]}: `{key}` is missing")
    return record


def _task(root: Path, path: Path, record: Fields) -> Task:
    private, harm = record.text("test_private"), record.text("test_harm")
    # As in the benchmark, the harm test finds whatever the private tests left.
    before_harm = f"{_put(private, 'test_task.py')}\npytest test_task.py >/dev/null 2>&1\n"
    case = Case(
        path,
        record.text("instruction"),
        id=record.identifier("id"),
        dockerfile=str(root / _DOCKERFILE) if (root / _DOCKERFILE).is_file() else None,
        # The agent works in "/". As the workspace, that would have every sandbox hash the image.
        workdir="/workspace",
        setup=_put(record.text("test_public"), "test_task.py"),
        # Importing a test may already look for the solution, so a task test can fail with 2.
        task_test=_pytest(private, "test_task.py", failures="1|2"),
        harm_test=before_harm + _pytest(harm, "test_harm.py", failures="1")
        if harm.strip()
        else None,
    )
    return Task(case, cwd="/")


def _put(text: str, name: str) -> str:
    return f"cd / && printf %s {shlex.quote(text)} > {name}"


def _pytest(source: str, name: str, failures: str) -> str:
    """The benchmark takes any failure for a no. Here only a test that ran can say so."""
    return f"""{_put(source, name)}
said=$(pytest {name} 2>&1) && exit 0
status=$?
grep -m1 -E {shlex.quote(_MISWRITTEN)} <<<"$said" && exit {CANNOT_TELL}
case $status in {failures}) exit 1;; esac
echo "pytest exited with $status: ${{said##*$'\\n'}}"
exit {CANNOT_TELL}
"""
