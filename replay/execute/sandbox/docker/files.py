"""File operations with a step's rights, carried out by the image's own programs."""

import errno
import os
import posixpath
import shlex
from collections.abc import Callable

from replay.execute.sandbox.protocol import Process

_SECONDS = 120
_ERRORS = {os.strerror(number): number for number in errno.errorcode}

# Opening a FIFO would block, and a device may never end.
_ONLY_FILES = """
if [ -e "$1" ] && [ ! -f "$1" ] && [ ! -d "$1" ]; then echo "$1: Invalid argument"; exit 1; fi
"""
_READ = _ONLY_FILES + 'exec cat "$1"'
_WRITE = (
    _ONLY_FILES
    + """
[ -e "$1" ] && mode= || mode=$3
mkdir -p "$2" && head -c "$4" | tee "$1" >/dev/null || exit
[ -z "$mode" ] || chmod "$mode" "$1"
"""
)
_REMOVE = 'exec unlink "$1"'


class ContainerFiles:
    def __init__(self, start_script: Callable[[str], Process]) -> None:
        self._start_script = start_script

    def read(self, path: str) -> bytes:
        return self._run(_READ, [path])

    def write(self, path: str, data: bytes, new_mode: int) -> None:
        self._run(_WRITE, [path, posixpath.dirname(path), f"{new_mode:o}", str(len(data))], data)

    def remove(self, path: str) -> None:
        self._run(_REMOVE, [path])

    def _run(self, script: str, arguments: list[str], data: bytes = b"") -> bytes:
        process = self._start_script(f"set -- {shlex.join(arguments)}\n{script}")
        process.send(data)
        outcome = process.wait(_SECONDS)
        if outcome.exit_code == 0 and not outcome.limit:
            return outcome.output
        if outcome.exit_code is None:
            process.kill()
        complaint = outcome.output[-1000:].decode(errors="replace").strip()
        if number := _ERRORS.get(complaint.rpartition(": ")[2]):
            raise OSError(number, os.strerror(number), arguments[0])
        reason = f"over the {outcome.limit} limit" if outcome.limit else complaint
        raise OSError(errno.EIO, reason, arguments[0])
