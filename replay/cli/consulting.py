"""Takes the values of `options.consent`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from replay.cli.terminal import progress
from replay.judges import choose_judge
from replay.report.inquiry import Inquiry
from replay.run.file import is_run_file
from snapshot.errors import UserError


def open_inquiry(
    questions: Path | None,
    answers: Path | None,
    judge_name: str | None,
    judge_command: str | None,
    judge_timeout: float,
) -> Inquiry | None:
    judge = choose_judge(judge_name, judge_command, judge_timeout)
    if questions and (is_run_file(questions) or questions.resolve() in _other_paths()):
        raise UserError(f"--questions would overwrite {questions}. Name another file.")
    return Inquiry(questions, answers, judge, progress) if questions or answers or judge else None


def _other_paths() -> Iterator[Path]:
    for name, value in click.get_current_context().params.items():
        for each in value if isinstance(value, tuple) else (value,):
            if name != "questions" and isinstance(each, Path):
                with suppress(OSError, RuntimeError):
                    yield each.resolve()
