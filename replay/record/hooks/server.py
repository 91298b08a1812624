"""Answers hook clients, one event at a time."""

import os
import select
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from replay.agents.hook_contracts import AGENTS
from replay.agents.hook_events import Event
from replay.common.wording import one_line
from replay.hooks.client import DONE, Address
from replay.record.hooks.conversation import LiveConversation
from replay.record.hooks.installation import has_own_hook
from replay.record.locking import identity_of
from replay.record.recording import Recording
from snapshot.errors import UserError

if TYPE_CHECKING:
    from replay.record.hooks.alerts import Alerts
    from replay.record.hooks.guarding import Guarding

_READ_SECONDS = 5
_LINUX_CREDENTIALS = struct.Struct("iII")
_BSD_CREDENTIALS = struct.Struct("II")
_SOL_LOCAL, _LOCAL_PEERCRED = 0, 1


class Server:
    """`open_recording` is called for the first event, and again for as long as it fails."""

    def __init__(
        self,
        address: Address,
        listener: socket.socket,
        open_recording: Callable[[Event], Recording],
    ) -> None:
        self.conversation: LiveConversation | None = None
        self.recording: Recording | None = None
        self.agent_left = False
        self._address = address
        self._listener = listener
        self._path = address.socket()
        self._identity = identity_of(self._path)
        self._open_recording = open_recording
        self._alerts: Alerts | None = None
        self._alerts_failed = False
        self._guarding: Guarding | None = None

    def is_reachable(self) -> bool:
        return self._identity is not None and identity_of(self._path) == self._identity

    def answer_next(self, seconds: float) -> bool:
        """Wait that long for an event. Says whether one came."""
        if not select.select([self._listener], [], [], seconds)[0]:
            return False
        with suppress(OSError), self._listener.accept()[0] as connection:
            if peer_uid(connection) == os.getuid():
                connection.settimeout(_READ_SECONDS)
                # An agent that is leaving may kill a hook before it has said anything.
                if message := b"".join(iter(lambda: connection.recv(1 << 20), b"")):
                    connection.sendall(self._answer(message))
        return True

    def tick(self) -> None:
        """Call it between events."""
        if self.conversation:
            with suppress(UserError, OSError):  # The next event meets the fault again, and tells.
                self.admit_faults()
                self.conversation.look_around()

    def close(self) -> None:
        """Take no new clients, and answer those that are waiting."""
        if self.is_reachable():
            os.unlink(self._path)
        while self.answer_next(0):
            pass
        self._listener.close()

    def _answer(self, message: bytes) -> bytes:
        try:
            heading, _, payload = message.partition(b"\n")
            agent, alerting, *guard = heading.decode().split()
            event, seconds = Event(AGENTS[agent], payload), float(next(iter(guard), 0))
            return DONE + self._take(event, alerting == "1", seconds)
        except Exception as error:  # Whatever it is, the agent must go on.
            cause = str(error) if isinstance(error, UserError | OSError) else repr(error)
            return DONE + self._address.mark_fault(cause)

    def _take(self, event: Event, alerting: bool, guard_seconds: float) -> bytes:
        if not event.name:
            raise UserError("an event was cut short")
        self.agent_left = event.moment == "close" or (self.agent_left and event.moment == "halt")
        if event.is_borrowed and has_own_hook(event.agent, event.folders):
            return b""
        if self.recording is None or self.conversation is None:
            self.recording = self._open_recording(event)
            self.conversation = LiveConversation(self.recording, event.agent)
        self.recording.follow(event.folders)
        self.admit_faults()
        index = self.conversation.take(event)
        if guard_seconds:
            from replay.record.hooks.guarding import Guarding

            # Loaded at the first event, which nobody waits for.
            self._guarding = self._guarding or Guarding(self.recording, self.conversation)
            if index and (answer := self._guarding.answer(event, index, guard_seconds)):
                return answer
        if self.recording.fault:
            raise UserError(self.recording.fault)
        ended = index if event.moment == "after" else None
        return self._alert(self.recording, event, ended) if alerting else b""

    def admit_faults(self) -> None:
        """Make a gap of what a client could not have recorded."""
        for note in map(Path, (self._address.fault, self._address.missed)):
            if self.recording and note.exists():
                cause = note.read_text(errors="replace") or "the cause is not known"
                self.recording.agent_stopped = False
                if self._guarding:
                    self._guarding.doubt_approvals()
                self.recording.add_gap(f"the recorder missed some of the agent's events: {cause}")
                if not self.recording.fault:
                    note.unlink(missing_ok=True)

    def _alert(self, recording: Recording, event: Event, ended: int | None) -> bytes:
        from replay.record.hooks.alerts import Alerts

        try:
            # Loaded at the first event, which nobody waits for.
            self._alerts = self._alerts or Alerts(recording.run)
            alert = self._alerts.about(ended) if ended else None
        except UserError as error:  # Such as a broken policy. The recording itself is whole.
            told, self._alerts_failed = self._alerts_failed, True
            return b"" if told else event.reply(f"replay cannot alert: {one_line(str(error))}")
        return event.reply(*alert) if alert else b""


def peer_uid(connection: socket.socket) -> int:
    if sys.platform == "linux":
        form, option = _LINUX_CREDENTIALS, (socket.SOL_SOCKET, socket.SO_PEERCRED)
    else:
        form, option = _BSD_CREDENTIALS, (_SOL_LOCAL, _LOCAL_PEERCRED)
    uid: int = form.unpack_from(connection.getsockopt(*option, 128))[1]
    return uid
