"""Processes that outlive the steps which started them."""

import posixpath
import shlex
import time

from classifiers.commands import SHELLS, is_read_only
from replay.execute.sandbox.protocol import Running, Sandbox

_POLL_SECONDS = 0.1


class Lingering:
    def __init__(self, sandbox: Sandbox) -> None:
        """What runs by now is a service of the start state, and no work of the agent's."""
        self._sandbox = sandbox
        self._services = {one.session for one in sandbox.running()}

    def wait(self, seconds: float) -> list[str]:
        """Until none is left that could write. Returns the programs that still run even then."""
        deadline = time.monotonic() + seconds
        # A job that hands over to a child can slip between the rows of one listing.
        while (working := self._working() or self._working()) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return sorted({f"`{_program(one)}`" for one in working})

    def _working(self) -> list[Running]:
        alive = [one for one in self._sandbox.running() if one.session not in self._services]
        if all(map(_is_open_shell, alive)):  # With no child, each waits for someone to type.
            return []
        return [one for one in alive if not is_read_only(shlex.join(one.argv))]


def _program(process: Running) -> str:
    return posixpath.basename(process.argv[0].partition(" ")[0])


def _is_open_shell(process: Running) -> bool:
    return _program(process) in SHELLS and all(word[:1] == "-" for word in process.argv[1:])
