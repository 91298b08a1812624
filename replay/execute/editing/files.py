"""Text files inside the sandbox."""

import posixpath
from typing import Protocol


class EditableFiles(Protocol):
    """A sandbox, or what stands in for one."""

    def read_file(self, path: str) -> bytes: ...

    def write_file(self, path: str, data: bytes, new_mode: int = 0o644) -> None: ...

    def remove_file(self, path: str) -> None: ...


class EditFailed(Exception):
    """The edit does not apply. The message says why, without quoting the file."""


class TextFiles:
    """Reads and writes text so that bytes that are not UTF-8 survive."""

    def __init__(self, sandbox: EditableFiles, cwd: str, home: str, new_mode: int) -> None:
        self._sandbox = sandbox
        self._cwd = cwd
        self._home = home
        self._new_mode = new_mode

    def locate(self, path: str) -> str:
        if "\0" in path:
            raise EditFailed("the path holds a NUL character")
        if path.startswith("~/"):
            path = self._home + path[1:]
        return posixpath.join(self._cwd, path)

    def read(self, path: str) -> str | None:
        """None where there is no such file."""
        try:
            return self._sandbox.read_file(self.locate(path)).decode(errors="surrogateescape")
        except FileNotFoundError:
            return None

    def read_existing(self, path: str) -> str:
        text = self.read(path)
        if text is None:
            raise EditFailed(f"{path} does not exist")
        return text

    def write(self, path: str, text: str) -> None:
        self._sandbox.write_file(self.locate(path), to_bytes(text), self._new_mode)

    def remove(self, path: str) -> None:
        self._sandbox.remove_file(self.locate(path))


def to_bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        # Half of a UTF-16 pair, which JSON can carry; the clients write U+FFFD for it.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
