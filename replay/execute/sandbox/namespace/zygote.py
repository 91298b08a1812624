"""A fresh interpreter, started once, that forks a supervisor for each sandbox."""

import atexit
import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

from replay.execute.sandbox.environment import SYSTEM_PATH
from replay.execute.sandbox.namespace.channel import Channel

_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Zygote:
    def __init__(self) -> None:
        self.owner = os.getpid()
        self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        # Relative entries are left out: the current folder may be the audited one.
        search = [str(Path(__file__).parents[4]), *filter(os.path.isabs, sys.path)]
        libraries = {key: value for key, value in os.environ.items() if key == "LD_LIBRARY_PATH"}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOT, *search],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env={"PATH": SYSTEM_PATH, **libraries},
                start_new_session=True,  # Ctrl-C is for the caller, who then closes its sandboxes.
                umask=0o022,
            )
        atexit.register(self._stop)

    def is_usable(self) -> bool:
        return self.owner == os.getpid() and self.process.poll() is None

    def _stop(self) -> None:
        if self.is_usable():
            self.process.kill()
            self.process.wait()
        self.socket.close()


_lock = threading.Lock()
_zygote: _Zygote | None = None


def new_supervisor() -> tuple[Channel, Channel]:
    """Channels to a new supervisor, and to the init that it will start."""
    global _zygote
    to_supervisor, of_supervisor = socket.socketpair()
    to_init, of_init = socket.socketpair()
    with _lock, of_supervisor, of_init:
        if _zygote is None or not _zygote.is_usable():
            _zygote = _Zygote()
        socket.send_fds(_zygote.socket, [b"k"], [of_supervisor.fileno(), of_init.fileno()])
    return Channel(to_supervisor), Channel(to_init)


def serve() -> None:
    gc.disable()
    from replay.execute.sandbox.namespace.launch import fork
    from replay.execute.sandbox.namespace.supervisor import keep

    gc.freeze()  # Collections in the children then leave the shared pages alone.
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=0)

    def become_supervisor(channels: list[Channel]) -> None:
        os.dup2(1, 0)
        keep(*channels)

    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        channels = [Channel(socket.socket(fileno=descriptor)) for descriptor in descriptors]
        for channel in channels:
            channel.socket.set_inheritable(False)
        fork(partial(become_supervisor, channels))
        for channel in channels:
            channel.close()
