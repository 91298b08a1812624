"""The recorder of one conversation. A hook client starts it, with the socket as standard input."""

import argparse
import os
import signal
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from replay.agents.hook_events import Event
from replay.common import home
from replay.record.database_settings import chosen_for
from replay.record.hooks.server import Server
from replay.record.identity import describe_run
from replay.record.locking import address_of, sole_recorder
from replay.record.project import project_root
from replay.record.recording import Recording
from replay.run.file import DamagedRun
from snapshot import paths
from snapshot.errors import UserError

IDLE_SECONDS = 600.0
_BUSY_FACTOR = 12
"""With a call or a job under way it stays this much longer."""
_TICK_SECONDS = 0.2
_HANDOVER_SECONDS = 20


def serve(
    run: Path, listener: socket.socket, watch: Sequence[str], idle_seconds: float = IDLE_SECONDS
) -> None:
    address = address_of(run)
    server = Server(address, listener, partial(_open_recording, run, watch))
    with sole_recorder(address, _HANDOVER_SECONDS):
        try:
            _answer_until_idle(server, idle_seconds)
        finally:
            server.close()
            if server.recording:
                _leave(server.recording)


def _answer_until_idle(server: Server, idle_seconds: float) -> None:
    last_event = time.monotonic()
    while server.is_reachable():
        recording, patience = server.recording, idle_seconds
        has_jobs = recording is not None and any(job.processes for job in recording.jobs.running)
        if server.agent_left and not has_jobs:
            return
        if server.answer_next(_TICK_SECONDS):
            last_event = time.monotonic()
            continue
        if recording and not recording.run.complete:
            recording.embed_baseline()
        if recording and (recording.open or has_jobs):
            patience *= _BUSY_FACTOR
            server.tick()
            recording.secure()
        if time.monotonic() - last_event > patience:
            # No hook says that the user has interrupted a turn.
            if recording and not recording.open and not recording.run.complete:
                server.admit_faults()
                recording.seal()
            return


def _leave(recording: Recording) -> None:
    run = recording.run
    with closing(recording):
        if recording.open:
            recording.secure()
        is_unused = not (run.conversation or run.step_hashes or run.gaps)
        if is_unused:
            recording.path.unlink(missing_ok=True)


def _open_recording(run: Path, watch: Sequence[str], event: Event) -> Recording:
    gap, databases = None, chosen_for(event.agent.name, event.folders)
    if run.exists():
        try:
            return Recording(run, None, watch, event.folders, databases)
        except DamagedRun as error:
            home.release_run(run)
            kept = run.rename(run.with_suffix(f".{int(time.time())}.damaged"))
            gap = f"the earlier part of this conversation is in {kept}, where {error.cause}"
    if not event.folders:
        raise UserError("the agent named no project folder")
    (first, *others), user_home = event.folders, os.path.realpath(Path.home())
    others = [folder for folder in others if not paths.is_within(user_home, folder)]
    info = describe_run(project_root(first, user_home), event.agent.name)
    info = replace(info, session_id=event.session_id, dialect=event.agent.dialect)
    home.make_private(run.parent)
    recording = Recording(run, info, [*watch, *others], event.folders, databases)
    if gap:
        recording.add_gap(gap)
    return recording


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("run", type=Path)
    parser.add_argument("--watch", action="append", default=[])
    arguments, _ = parser.parse_known_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    listener = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    serve(arguments.run, listener, arguments.watch)


if __name__ == "__main__":
    main()
