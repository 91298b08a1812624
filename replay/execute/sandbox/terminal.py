"""Relays the user's terminal to a command in a sandbox."""

import os
import select
import shutil
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from replay.execute.sandbox.protocol import Process

_POLL_SECONDS = 0.02
_END_OF_INPUT = b"\x04"


class TerminalProcess(Process, Protocol):
    def resize(self, columns: int, lines: int) -> None: ...


def relay(process: TerminalProcess) -> int:
    keyboard = sys.stdin.fileno()
    sources = [keyboard]
    size = None
    with _raw_mode(keyboard):
        while True:
            if size != (size := shutil.get_terminal_size()):
                process.resize(size.columns, size.lines)
            if select.select(sources, [], [], 0)[0]:
                typed = os.read(keyboard, 4096)
                process.send(typed or _END_OF_INPUT)
                sources = sources if typed else []
            outcome = process.wait(_POLL_SECONDS)
            sys.stdout.buffer.write(outcome.output)
            sys.stdout.buffer.flush()
            if outcome.exit_code is not None:
                return outcome.exit_code


@contextmanager
def _raw_mode(descriptor: int) -> Iterator[None]:
    if not os.isatty(descriptor):
        yield
        return
    settings = termios.tcgetattr(descriptor)
    tty.setraw(descriptor)
    try:
        yield
    finally:
        termios.tcsetattr(descriptor, termios.TCSADRAIN, settings)
