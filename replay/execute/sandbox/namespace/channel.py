"""Messages and descriptors between the sandbox's processes."""

import errno
import os
import socket
import struct
from collections.abc import Callable, Sequence
from typing import Any

import msgpack

from snapshot.entry import Delta, Entry, Transition
from snapshot.errors import UserError

_LENGTH = struct.Struct("Q")
_MAX_DESCRIPTORS = 4


class Closed(Exception):
    """The process at the other end has gone."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.descriptors: list[int] = []
        """Those that came with the latest message."""
        self.awaits_result = False
        self._attached: list[int] = []

    @classmethod
    def pair(cls) -> tuple["Channel", "Channel"]:
        first, second = socket.socketpair()
        return cls(first), cls(second)

    def send(self, *message: object, descriptors: Sequence[int] = ()) -> None:
        body = msgpack.packb(message, unicode_errors="surrogatepass")
        header = _LENGTH.pack(len(body))
        try:
            if descriptors:
                socket.send_fds(self.socket, [header], descriptors)
                header = b""
            self.socket.sendall(header + body, socket.MSG_NOSIGNAL)
        except ConnectionError:
            raise Closed from None

    def receive(self) -> tuple[Any, ...]:
        try:
            start, self.descriptors, _, _ = socket.recv_fds(
                self.socket, _LENGTH.size, _MAX_DESCRIPTORS
            )
            for descriptor in self.descriptors:
                os.set_inheritable(descriptor, False)
            (length,) = _LENGTH.unpack(start + self._read(_LENGTH.size - len(start)))
            body = self._read(length)
        except ConnectionError:
            raise Closed from None
        return tuple(msgpack.unpackb(body, use_list=False, unicode_errors="surrogatepass"))

    def _read(self, count: int) -> bytes:
        chunks = []
        while count:
            if not (chunk := self.socket.recv(count, socket.MSG_WAITALL)):
                raise Closed
            chunks.append(chunk)
            count -= len(chunk)
        return b"".join(chunks)

    def answer(self, work: Callable[[], object]) -> None:
        """Send the result of `work`, or its error for `result` to raise."""
        try:
            value = work()
        except OSError as error:
            self.send("os-error", (error.errno, error.strerror or str(error), _name_in(error)))
        except UserError as error:
            self.send("user-error", str(error))
        except ValueError as error:  # Such as a NUL in a path.
            self.send("os-error", (errno.EINVAL, str(error)))
        else:
            self.send("done", value, descriptors=self._attached)
        while self._attached:
            os.close(self._attached.pop())

    def attach(self, descriptor: int) -> None:
        """Give the descriptor away with the answer that is being worked out."""
        self._attached.append(descriptor)

    def serve_one(self, server: object) -> None:
        """A request is the name of one of the server's methods, and its arguments."""
        method, *arguments = self.receive()
        self.answer(lambda: getattr(server, method)(*arguments))

    def request(self, *message: object, meanwhile: Callable[[Any], object]) -> Any:
        self.awaits_result = True
        self.send(*message)
        return self.result(meanwhile)

    def result(self, meanwhile: Callable[[Any], object] = lambda _: None) -> Any:
        """`meanwhile` takes the notices, and answers the questions, that come before it."""
        kind, value = self.receive()
        while kind in ("notice", "question"):
            reply = meanwhile(value)
            if kind == "question":
                self.send(reply)
            kind, value = self.receive()
        self.awaits_result = False
        if kind == "os-error":
            raise OSError(*value)
        if kind == "user-error":
            raise UserError(value)
        return value

    def ask(self, question: object) -> Any:
        """While answering, get something from the side that waits in `result`."""
        self.send("question", question)
        return self.receive()[0]

    def close(self) -> None:
        self.socket.close()


def _name_in(error: OSError) -> str | None:
    return None if error.filename is None else str(error.filename)


def unpack_delta(rows: dict[str, Any]) -> Delta:
    return {
        key: Transition(before and Entry(*before), after and Entry(*after))
        for key, (before, after) in rows.items()
    }
