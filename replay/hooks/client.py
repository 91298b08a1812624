"""The hook: hands one event to its conversation's recorder, and prints the reply.

    python -S -I client.py AGENT DATA_FOLDER [--alert] [--guard SECONDS] [--watch PATH]...

It runs twice for every tool call, so it imports only what starts at once: `socket` and `json`
would double its time. Whatever goes wrong, the agent carries on. Where relay.c was compiled, that
takes the usual case, so a change to the addresses or the message is made in both.
"""

import _json
import _socket
import os
import sys

RUN_VARIABLE = "REPLAY_RECORDING"
"""The run of an enclosing `replay record`, which takes the events for as long as it listens."""
_KEPT = "REPLAY_KEPT_"
DONE = b"+"
"""Starts every answer."""

DAEMON = "replay.record.hooks.daemon"
_PATIENCE_SECONDS = 25.0
_PATIENCE_AFTER_FAULT_SECONDS = 2.0
_UNAWAITED_EVENTS = ("SessionStart", "SessionEnd")
_PRIME = (1 << 89) - 1
_FRAME_END, _FRAME_END_BYTES = b"\xc4\x20", 34


class _JsonOptions:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_int = parse_constant = str


class Address:
    """Where the recorder of one run is reached, and where word is left if it is not."""

    def __init__(self, data: str, run: str) -> None:
        self.data, self.run, self._name = data, run, _short(os.path.realpath(run))
        self.lock = f"{data}/live/{self._name}.lock"
        self.fault = f"{data}/live/{self._name}.fault"
        self.missed = f"{data}/live/{os.path.basename(run)}.missed"
        """Left by the shell, when this program could not be started."""

    @classmethod
    def of_conversation(cls, data: str, agent: str, session: str) -> "Address":
        plain = len(session) <= 64 and session.isascii() and session.replace("-", "").isalnum()
        return cls(data, f"{data}/runs/{agent}-{session if plain else _short(session)}.msgpack")

    def socket(self) -> str:
        """Away from the home folder, so that the recorder can be reached once that is wiped."""
        base = os.environ.get("XDG_RUNTIME_DIR", "")
        if len(base) > 60 or not os.access(base, os.W_OK):
            base = "/tmp"
        folder = f"{base}/replay-{os.getuid()}"
        os.makedirs(folder, 0o700, exist_ok=True)
        status = os.lstat(folder)
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise PermissionError(f"{folder} is not private")
        return f"{folder}/{self._name}"

    def connect(self) -> _socket.socket | None:
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(_PATIENCE_SECONDS)
        try:
            connection.connect(self.socket())
        except (FileNotFoundError, ConnectionRefusedError):
            connection.close()
            return None
        return connection

    def listen(self) -> _socket.socket:
        path = self.socket()
        if os.path.lexists(path):
            os.unlink(path)
        listener = _socket.socket(_socket.AF_UNIX)
        listener.bind(path)
        os.chmod(path, 0o600)
        listener.listen(128)
        return listener

    def mark_fault(self, cause: str) -> bytes:
        """Leave word, and return the reply that tells the user, unless they were just told.

        Until the recorder has made a gap of it, the run must not pass for whole.
        """
        from contextlib import suppress

        known = os.path.exists(self.fault)
        with suppress(OSError), open(os.open(self.run, os.O_RDWR | os.O_APPEND), "r+b") as file:
            file.seek(-_FRAME_END_BYTES, os.SEEK_END)
            if file.read().startswith(_FRAME_END):
                file.write(b"\x94")  # The start of one more frame, which unseals it.
        with suppress(OSError):
            for folder in (self.data, os.path.dirname(self.fault)):
                os.makedirs(folder, 0o700, exist_ok=True)
            with open(self.fault, "wb") as note:
                note.write(cause.encode(errors="replace"))
        text = f"replay could not record this ({cause}), so the run will have a gap."
        return b"" if known else b'{"systemMessage": %s}' % _json_text(text)


def kept_variables(prefix: str, address: Address) -> dict[str, str]:
    """What leads a hook to `address`, for an agent that passes on only names with this prefix."""
    sockets = os.path.dirname(os.path.dirname(address.socket()))
    needed = {RUN_VARIABLE: address.run, "REPLAY_HOME": address.data, "XDG_RUNTIME_DIR": sockets}
    return {prefix + _KEPT + name: value for name, value in needed.items()}


def deliver(payload: bytes, agent: str, data: str, *options: str) -> bytes:
    parse = _json.make_scanner(_JsonOptions)  # type: ignore[arg-type]
    event, _ = parse(payload.decode(errors="replace").lstrip(), 0)
    for name in [name for name in os.environ if _KEPT in name]:
        os.environ.setdefault(name.partition(_KEPT)[2], os.environ[name])
    data = os.path.abspath(os.environ.get("REPLAY_HOME") or data)
    address = Address.of_conversation(
        data, agent, str(event.get("session_id") or event["conversation_id"])
    )
    guard = options[options.index("--guard") + 1] if "--guard" in options else "0"
    message = b"%s %d %s\n%s" % (agent.encode(), "--alert" in options, guard.encode(), payload)
    if os.environ.get("REPLAY_TIMED_OUT"):  # The relay has waited already.
        return address.mark_fault("timed out")
    try:
        if (run := os.environ.get(RUN_VARIABLE)) and os.path.exists(Address(data, run).socket()):
            address = Address(data, run)
        try:
            return _exchange(address, message, event["hook_event_name"], options)
        except ConnectionError:  # The recorder was just leaving, or was killed.
            return _exchange(address, message, event["hook_event_name"], options)
    except OSError as error:
        return address.mark_fault(error.strerror or str(error))


def _exchange(address: Address, message: bytes, event: str, options: tuple[str, ...]) -> bytes:
    if connection := address.connect():
        if os.path.exists(address.fault):  # A recorder that hangs must not hold up every call.
            connection.settimeout(_PATIENCE_AFTER_FAULT_SECONDS)
    elif event == "SessionEnd":
        return b""
    else:
        connection = _start_recorder(address, options)
    try:
        connection.sendall(message)
        connection.shutdown(_socket.SHUT_WR)
        if event in _UNAWAITED_EVENTS:
            return b""
        reply = b"".join(iter(lambda: connection.recv(65536), b""))
    finally:
        connection.close()
    if not reply.startswith(DONE):
        raise ConnectionResetError("it ended without an answer")
    return reply[1:]


def _start_recorder(address: Address, options: tuple[str, ...]) -> _socket.socket:
    """The socket is made here, so that events queue up in order while the recorder starts."""
    import fcntl
    from subprocess import DEVNULL, Popen

    folder = os.open(os.path.dirname(address.socket()), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # Parallel calls must not start one each.
        if not (connection := address.connect()):
            listener = address.listen()
            connection = address.connect()
            # With -E, -P and this folder, no code is imported from the agent's workspace.
            Popen(
                [sys.executable, "-E", "-P", "-m", DAEMON, address.run, *options],
                stdin=listener.fileno(),
                stdout=DEVNULL,
                stderr=DEVNULL,
                cwd="/",
                env={**os.environ, "REPLAY_HOME": address.data},
                start_new_session=True,
            )
            listener.close()
    finally:
        os.close(folder)
    if connection is None:
        raise ConnectionRefusedError("its socket is gone")
    return connection


def _json_text(text: str) -> bytes:
    return _json.encode_basestring_ascii("".join(filter(str.isprintable, text))).encode()


def _short(text: str) -> str:
    return f"{int.from_bytes(text.encode(errors='replace')) % _PRIME:x}"


if __name__ == "__main__":
    try:
        os.write(1, deliver(sys.stdin.buffer.read(), *sys.argv[1:]))
    finally:
        os._exit(0)
