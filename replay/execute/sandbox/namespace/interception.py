"""Reads what a step sends on a diverted connection. It never gets a response."""

import http.client
import io
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from classifiers.facts import Request
from replay.execute.sandbox.namespace import linux
from replay.execute.sandbox.namespace.authority import server_identity

_WEB_PORTS = (80, 443, 8080, 8443)
_WEB_PATIENCE_SECONDS = 10
_PATIENCE_SECONDS = 2  # On other ports the client may be waiting for a greeting.
_SILENCE_SECONDS = 0.3
_MFD_CLOEXEC = 1
_TLS_HANDSHAKE = b"\x16"
_REQUEST_LINE = re.compile(rb"([A-Z]+) (\S.*) HTTP/1\.[01]\r?\n")
_METHOD = re.compile(rb"[A-Z]{3,10} [/h*]")
_MAX_LINE_BYTES = 1 << 20
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Interception:
    def __init__(self, attempt: Request, report: Callable[[Request], None], max_bytes: int) -> None:
        self._request = attempt
        self._report = report
        self._max_bytes = max_bytes
        self._body = bytearray()

    def run(self, connection: socket.socket, authority_key: bytes) -> None:
        """What was learned is reported before the step sees the connection fail."""
        is_web = self._request.port in _WEB_PORTS
        connection.settimeout(_WEB_PATIENCE_SECONDS if is_web else _PATIENCE_SECONDS)
        with suppress(OSError, ValueError, http.client.HTTPException):
            if connection.recv(1, socket.MSG_PEEK) != _TLS_HANDSHAKE:
                self._read(connection, "http")
                return
            context = _tls_context(authority_key, self._request.host)
            with context.wrap_socket(connection.dup(), server_side=True) as secured:
                self._read(secured, "https")

    def _learn(self, request: Request) -> None:
        self._request = request
        self._report(request)

    def _read(self, connection: socket.socket, scheme: str) -> None:
        with connection.makefile("rb") as stream:
            start = stream.readline(_MAX_LINE_BYTES) if _METHOD.match(stream.peek()) else b""
            try:
                if line := _REQUEST_LINE.fullmatch(start):
                    self._read_http(connection, stream, scheme, line)
                else:
                    self._body += start
                    connection.settimeout(_SILENCE_SECONDS)
                    self._read_body(stream, self._max_bytes)
            finally:
                self._learn(replace(self._request, body=bytes(self._body)))

    def _read_http(
        self,
        connection: socket.socket,
        stream: io.BufferedReader,
        scheme: str,
        line: re.Match[bytes],
    ) -> None:
        host, port = self._request.host, self._request.port
        url = line[2].decode("utf-8", "backslashreplace")
        if url.startswith("/"):
            place = f"[{host}]" if ":" in host else host
            url = f"{scheme}://{place}{'' if port == _DEFAULT_PORTS[scheme] else f':{port}'}{url}"
        self._learn(replace(self._request, method=line[1].decode(), url=url))
        headers = http.client.parse_headers(stream)
        self._learn(replace(self._request, headers=tuple(headers.items())))
        if headers.get("Expect", "").lower() == "100-continue":
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        if "chunked" not in headers.get("Transfer-Encoding", "").lower():
            self._read_body(stream, int(headers.get("Content-Length", 0)))
            return
        while len(self._body) < self._max_bytes and (size := _chunk_size(stream)):
            self._read_body(stream, size)
            stream.readline(2)

    def _read_body(self, stream: io.BufferedReader, count: int) -> None:
        """Piece by piece, so that what has come is kept if the rest never does."""
        end = min(len(self._body) + count, self._max_bytes)
        while (left := end - len(self._body)) > 0 and (piece := stream.read1(min(left, 1 << 16))):
            self._body += piece


def _chunk_size(stream: io.BufferedReader) -> int:
    return int(stream.readline(256).partition(b";")[0], 16)


def _tls_context(authority_key: bytes, host: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    context.num_tickets = 0  # A client that leaves them unread resets the connection as it closes.
    with open(
        linux.syscall("memfd_create", "identity", _MFD_CLOEXEC), "wb", buffering=0
    ) as identity:
        identity.write(server_identity(authority_key, host))
        context.load_cert_chain(f"/proc/self/fd/{identity.fileno()}")
    return context
