"""Small programs that take the place of those which a log's machine had and this one lacks."""

import re
import shlex
from contextlib import suppress
from importlib.resources import files

from replay.execute.editing.files import EditFailed, TextFiles
from replay.execute.editing.patch import apply_patch
from replay.execute.sandbox.protocol import Sandbox
from replay.run.dialect import Dialect

MISSING_PROGRAM = "the program `{}` is missing here; install it, or replay with --image"
_OWN = ("replay-lacks", "replay-install-scripts", "replay-fails", "apply_patch")
_BSD = ("sed", "stat", "date")
_IF_MISSING = ("rg", "md5", "zsh")
_ALIASES = {
    "python": 'exec python3 "$@"',
    "pip": 'exec python3 -m pip "$@"',
    "gsed": 'exec sed "$@"',
    "gtimeout": 'exec timeout "$@"',
    # A prefix that only shortens a command's output.
    "rtk": 'case $1 in proxy|test|err|summary) shift ;; read) shift; set -- cat "$@" ;; esac; '
    'exec "$@"',
    "pbcopy": "exec cat >/dev/null",
}
_BSD_FORM = re.compile(
    r"""\bsed\b[^\n|;]* -\w*[iI] +(?:''|""|['"]?\.\w+['"]? )|\bstat -f ?['"]?%|\bdate\b.* -v"""
)
_NAMED = re.compile(rf"\b(?:{'|'.join([*_OWN, *_IF_MISSING, *_ALIASES])})\b")


class StandIns:
    """Nothing is installed, and PATH is left alone, until a command needs one of them."""

    def __init__(self, sandbox: Sandbox, dialect: Dialect, home: str, is_mac: bool) -> None:
        self._sandbox = sandbox
        self._dialect = dialect
        self._home = home
        self._is_mac = is_mac
        self._first = f"{sandbox.scratch}/first"
        self._last = f"{sandbox.scratch}/last"
        self._installed: set[str] = set()

    def prepare(self, script: str) -> str:
        """Shell text that puts them on PATH, to go before `script`."""
        if self._is_mac or _BSD_FORM.search(script):
            self._install(self._first, _BSD)
        if self._is_mac or _NAMED.search(script):
            self._install(self._first, _OWN)
            self._install(self._last, (*_IF_MISSING, *_ALIASES))
        if not self._installed:
            return ""
        first, last = map(shlex.quote, (self._first, self._last))
        return f'case $PATH in *{first}*) ;; *) PATH={first}:"$PATH":{last} ;; esac; '

    def program(self, name: str) -> str:
        self._install(self._last, (name,))
        return f"{self._last}/{name}"

    def take_lacks(self) -> str:
        """What the last command went on without."""
        lines = self._take("lacking").splitlines()
        if programs := [line.split()[-1] for line in lines if line.startswith("packages -p ")]:
            return MISSING_PROGRAM.format(programs[0])
        if names := [line.removeprefix("packages ") for line in lines if line != "scripts"]:
            return (
                f"an install needs the network for {', '.join(names).replace(',', ', ')}; install "
                "the dependencies in the project first, or replay with --image"
            )
        return "the project's own install scripts were not run" if lines else ""

    def serve_patch(self) -> None:
        """Answer an `apply_patch` program that is waiting."""
        cwd, _, patch = self._take("patch").partition("\n")
        if not cwd:
            return
        answer = "Success. Updated the files.\n"
        try:
            texts = TextFiles(self._sandbox, cwd, self._home, self._dialect.new_file_mode)
            apply_patch(patch, texts, self._dialect)
        except (EditFailed, OSError) as error:
            answer = f"apply_patch failed: {error}\n"
        with suppress(OSError):
            self._sandbox.write_file(
                f"{self._sandbox.scratch}/answer", answer.encode(errors="replace")
            )

    def _take(self, name: str) -> str:
        path = f"{self._sandbox.scratch}/{name}"
        try:
            data = self._sandbox.read_file(path)
            self._sandbox.remove_file(path)
        except OSError:
            return ""
        return data.decode(errors="surrogateescape")

    def _install(self, folder: str, names: tuple[str, ...]) -> None:
        for name in (name for name in names if name not in self._installed):
            self._installed.add(name)
            if name in _ALIASES:
                text = f"#!/bin/sh\n{_ALIASES[name]}\n".encode()
            else:
                text = (files("replay.execute.replayer") / "programs" / f"{name}.sh").read_bytes()
            # A step may have spoilt the folder; its successors then diverge.
            with suppress(OSError):
                self._sandbox.write_file(f"{folder}/{name}", text, 0o755)
