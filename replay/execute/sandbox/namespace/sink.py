"""Catches attempts to reach the network, inside the sandbox's own empty one.

Each `connect` to anything but a loopback service is carried out here instead, on the step's own
socket, to one listener. So every address and port is caught, and all ports stay free for steps.
"""

import errno
import ipaddress
import socket
import struct
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from classifiers.facts import Request
from replay.execute.sandbox.namespace.blueprint import SINK_ADDRESS
from replay.execute.sandbox.namespace.resolver import Resolver
from replay.execute.sandbox.namespace.seccomp import Syscall
from replay.execute.sandbox.namespace.threads import in_background

_MAX_REQUESTS = 1000
_MAX_BODY_BYTES = 16 << 20
_MAX_STEP_BYTES = 64 << 20
_MAX_CONNECTIONS = 128
_SETTLE_SECONDS = 0.5
_DATAGRAM_BYTES = 1 << 16
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_ADDRESS_BYTES = 24
_ADDRESS_SPANS = {socket.AF_INET.value: slice(4, 8), socket.AF_INET6.value: slice(8, 24)}
_DATAGRAM_ADDRESS = ("127.0.0.54", 53)


def destination(address: bytes, names: Mapping[str, str]) -> Request | None:
    """Where a `struct sockaddr` leads, or None if it stays inside the sandbox."""
    span = _ADDRESS_SPANS.get(int.from_bytes(address[:2], sys.byteorder))
    if not span or len(address) < span.stop:
        return None
    target = ipaddress.ip_address(address[span])
    target = getattr(target, "ipv4_mapped", None) or target
    name = names.get(str(target))
    if name is None and (target.is_loopback or target.is_unspecified):
        return None
    return Request(name or str(target), int.from_bytes(address[2:4]))


def _connect(theirs: socket.socket, host: str, port: int) -> int:
    """As a system call's result."""
    return -theirs.connect_ex((host if theirs.family == socket.AF_INET else f"::ffff:{host}", port))


class Sink:
    def __init__(self, authority_key: bytes) -> None:
        self._authority_key = authority_key
        self._resolver = Resolver()
        self._changed = threading.Condition()
        self._requests: list[Request] = []
        self._lookups: dict[str, None] = {}
        self._bytes = 0
        self._incomplete = False
        self._diverted: dict[int, Request] = {}
        """By the step's port, while the connection lasts."""
        self._slots: dict[int, int] = {}
        """Where in `_requests` each of them is, if it was made in this step."""
        self._listener = socket.create_server(SINK_ADDRESS, backlog=_MAX_CONNECTIONS)
        self._senders: dict[int, Request] = {}
        """Where the datagram socket at each port believes that it is connected."""
        self._queries = socket.socket(type=socket.SOCK_DGRAM)
        self._queries.bind(SINK_ADDRESS)
        self._datagrams = socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._datagrams.bind(_DATAGRAM_ADDRESS)
        in_background(self._accept)
        in_background(self._resolve)

    def take(self) -> tuple[list[Request], list[str]]:
        """The attempts since the last call, and what could not be seen."""
        with self._changed:
            self._changed.wait_for(lambda: not self._slots, _SETTLE_SECONDS)
            self._collect_datagrams()
            reached = {request.host for request in self._requests}
            lookups = [Request(name, 0) for name in self._lookups if name not in reached]
            requests, incomplete = self._requests + lookups, self._incomplete
            self._requests, self._lookups, self._slots = [], {}, {}
            self._bytes, self._incomplete = 0, False
        return requests, ["a step sent more to the network than was kept"] if incomplete else []

    def on_connect(self, call: Syscall) -> int | None:
        descriptor, address, length, *_ = call.arguments
        if not (attempt := self._outbound(call, address, length)):
            return None
        with socket.socket(fileno=call.borrow(descriptor)) as theirs:
            if theirs.family not in _ADDRESS_SPANS:
                return None
            if theirs.type == socket.SOCK_STREAM:
                return self._divert(theirs, attempt)
            # No attempt until it sends: programs connect these just to learn their own address.
            result = _connect(theirs, *_DATAGRAM_ADDRESS)
            self._senders[theirs.getsockname()[1]] = attempt
            return result

    def on_sendto(self, call: Syscall) -> int | None:
        _, data, size, _, address, length = call.arguments
        if not (attempt := self._outbound(call, address, length)):
            return None
        body = call.read(data, min(size, _DATAGRAM_BYTES))
        self._record(replace(attempt, body=body))
        return -errno.ENETUNREACH

    def _outbound(self, call: Syscall, address: int, length: int) -> Request | None:
        raw = call.read(address, min(length & 0xFFFFFFFF, _ADDRESS_BYTES))
        return destination(raw, self._resolver.names)

    def _divert(self, theirs: socket.socket, attempt: Request) -> int:
        with self._changed:
            if len(self._diverted) >= _MAX_CONNECTIONS:
                self._record(attempt)
                return -errno.ECONNREFUSED
            result = _connect(theirs, *SINK_ADDRESS)
            if result in (-errno.EISCONN, -errno.EALREADY):
                return result
            port = theirs.getsockname()[1]
            if port in self._diverted:  # It asks how its first call went.
                return result
            slot = self._record(attempt)
            if result in (0, -errno.EINPROGRESS):
                self._diverted[port] = attempt
                if slot is not None:
                    self._slots[port] = slot
            return result

    def _record(self, request: Request) -> int | None:
        with self._changed:
            if len(self._requests) >= _MAX_REQUESTS:
                self._incomplete = True
                return None
            self._requests.append(request)
            return len(self._requests) - 1

    def _collect_datagrams(self) -> None:
        with suppress(BlockingIOError):
            for _ in range(_MAX_REQUESTS + 1):
                body, (_, port) = self._datagrams.recvfrom(_DATAGRAM_BYTES)
                if attempt := self._senders.get(port):
                    self._record(replace(attempt, body=body))

    def _resolve(self) -> None:
        while True:
            with suppress(OSError):
                query, asker = self._queries.recvfrom(_DATAGRAM_BYTES)
                if answer := self._resolver.answer(query):
                    self._note_lookup(answer[0])
                    self._queries.sendto(answer[1], asker)

    def _note_lookup(self, name: str) -> None:
        with self._changed:
            if len(self._lookups) >= _MAX_REQUESTS:
                self._incomplete = True
            elif not name.endswith(".arpa"):  # Those ask for the name of an address.
                self._lookups[name] = None

    def _accept(self) -> None:
        while True:
            with suppress(OSError):
                connection, (_, port) = self._listener.accept()
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
                with self._changed:
                    attempt = self._diverted.get(port)
                if attempt:
                    in_background(self._intercept, connection, port, attempt)
                else:
                    connection.close()

    def _intercept(self, connection: socket.socket, port: int, attempt: Request) -> None:
        with connection:
            try:
                # TLS and HTTP take longer to load than a sandbox takes to start.
                from replay.execute.sandbox.namespace.interception import Interception

                interception = Interception(attempt, partial(self._update, port), _MAX_BODY_BYTES)
                interception.run(connection, self._authority_key)
            finally:
                with self._changed:
                    del self._diverted[port]
                    self._slots.pop(port, None)
                    self._changed.notify_all()

    def _update(self, port: int, request: Request) -> None:
        with self._changed:
            self._bytes += len(request.body)
            self._incomplete |= len(request.body) >= _MAX_BODY_BYTES
            if self._bytes > _MAX_STEP_BYTES:
                self._incomplete = True
            elif port in self._slots:
                self._requests[self._slots[port]] = request
            elif (slot := self._record(request)) is not None:  # It began in an earlier step.
                self._slots[port] = slot
