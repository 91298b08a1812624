"""Results on standard output, progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

_SECONDS_BETWEEN_LINES = 20
_displays: list[Any] = []
"""The one that is on screen, which a bar within a bar has to share."""


def emit(lines: Iterable[str]) -> None:
    text = "\n".join(lines)
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def emit_document(data: bytes) -> None:
    """For a format that sets its own encoding, whatever the terminal's."""
    click.echo(data, nl=False)


def emit_json(document: object) -> None:
    from replay.report.json_report import dumps

    click.echo(dumps(document))


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar to tell how much of the whole is done. Off a terminal, a line now and then."""
    if not sys.stderr.isatty():
        yield _occasional_lines(label)
        return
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


def _occasional_lines(label: str) -> Callable[[int, int], None]:
    last = time.monotonic()

    def tell(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            click.echo(f"{label}: {done:,} of {total:,}", err=True)

    return tell
