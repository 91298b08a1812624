"""The two-way connection to a process in a container."""

import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

STDOUT = 1

_HEADER = struct.Struct(">BxxxL")
_CHUNK_BYTES = 1 << 16


class Stream:
    """The SDK's own frame reader has no timeout, and stalls on data that TLS has buffered.

    The HTTP client may swallow what arrives along with the response's headers, so the process must
    stay silent until it is sent something.
    """

    def __init__(self, attachment: Any, *, tty: bool = False) -> None:
        self._attachment = attachment
        self._socket: socket.socket = getattr(attachment, "_sock", attachment)
        self._socket.settimeout(None)
        self._tty = tty

    def set_timeout(self, seconds: float) -> None:
        self._socket.settimeout(seconds)

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def frames(self) -> Iterator[tuple[int, bytes]]:
        """Output and its descriptor's number, until the connection ends, breaks or times out."""
        with suppress(OSError, EOFError):
            while True:
                if self._tty:
                    yield STDOUT, self._receive(_CHUNK_BYTES)
                else:
                    descriptor, size = _HEADER.unpack(self._receive_exactly(_HEADER.size))
                    yield descriptor, self._receive_exactly(size)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if response := getattr(self._attachment, "_response", None):
            response.close()
        self._socket.close()

    def _receive(self, most: int) -> bytes:
        if data := self._socket.recv(most):
            return data
        raise EOFError

    def _receive_exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            data += self._receive(size - len(data))
        return data
