"""Results on standard output, progress on standard error."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any

import click

from replay.common.json_output import SCHEMA, dumps
from replay.common.progress import Advance
from replay.common.wording import one_line
from snapshot.errors import UserError

_SECONDS_BETWEEN_LINES = 20
_LINES_AT_ONCE = 100
_displays: list[Any] = []
"""The one that is on screen, which a bar within a bar has to share."""


def emit(lines: Iterable[str]) -> None:
    click.echo(_encodable("\n".join(lines)))


def page(lines: Iterable[str]) -> None:
    """As `emit`, but what would not fit on the terminal goes through the pager."""
    rest, height = iter(lines), shutil.get_terminal_size().lines
    first = list(islice(rest, height))
    is_long = "\n".join(first).count("\n") >= height - 1
    if is_long and sys.stdout.isatty():
        click.echo_via_pager(f"{_encodable(line)}\n" for line in chain(first, rest))
        return
    while first:
        emit(first)
        first = list(islice(rest, _LINES_AT_ONCE))


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def confirm(question: str, refusal: str) -> None:
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UserError(f"{refusal} --yes goes ahead without asking.")


def emit_document(data: bytes) -> None:
    """For a format that sets its own encoding, whatever the terminal's."""
    click.echo(data, nl=False)


def emit_json(document: object) -> None:
    click.echo(dumps(document))


def emit_result(fields: Mapping[str, object]) -> None:
    """As a JSON object that states its schema."""
    emit_json({"schema": SCHEMA, **fields})


def warn(text: str) -> None:
    click.echo(f"replay: {one_line(text)}", err=True)


@contextmanager
def progress(label: str) -> Iterator[Advance]:
    """A bar to tell how much of the whole is done. Off a terminal, a line now and then."""
    if not sys.stderr.isatty():
        yield _occasional_lines(label)
        return
    with ExitStack() as stack:
        bar = cache(lambda: stack.enter_context(_bar(label)))  # Often there is nothing to do.
        yield lambda done, total: bar()(done, total)


@contextmanager
def _bar(label: str) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    with ExitStack() as stack:
        if not _displays:
            columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
            display = Progress(*columns, console=Console(stderr=True), transient=True)
            _displays.append(stack.enter_context(display))
            stack.callback(_displays.clear)
        bar = _displays[0]
        task = bar.add_task(label, total=None)
        stack.callback(bar.remove_task, task)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _occasional_lines(label: str) -> Advance:
    last = time.monotonic()

    def tell(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            click.echo(f"{label}: {done:,} of {total:,}", err=True)

    return tell
