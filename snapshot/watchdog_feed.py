"""Change events from watchdog's observer, on any system.

They arrive late, on another thread, and only a marker file in the watched folder could show that
all have arrived. Recording writes nothing there, so each capture also compares every stamp. The
events end a wait, and name the files to read again whatever their stamps say.
"""

import os
import threading
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from snapshot import paths
from snapshot.feed import DirtyPaths, Feed

# Without a filter, one `grep -r` queues seconds' worth of open and close events.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirModifiedEvent,
    events.DirMovedEvent,
    events.FileClosedEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    # Newer versions report a change of mode or owner apart.
    *(
        getattr(events, name)
        for name in ("DirAttribEvent", "FileAttribEvent")
        if name in dir(events)
    ),
]


class WatchdogFeed(Feed):
    def __init__(self) -> None:
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[str, ObservedWatch | None] = {}
        """None for a folder that could not be watched."""
        self._lock = threading.Lock()
        self._keys: dict[str, bool] = {}
        self._activity = threading.Event()

    def watch_root(self, key: str, path: str) -> None:
        if watch := self._watches.pop(key, None):
            with suppress(KeyError, OSError):
                self._observer.unschedule(watch)
        if os.path.isdir(path) and not os.path.islink(path):
            self._watches[key] = None
            folder = os.path.realpath(path)  # FSEvents reports real paths.
            with suppress(OSError, RecursionError):
                self._watches[key] = self._observer.schedule(
                    _Handler(self, key, folder), folder, recursive=True, event_filter=_WRITES
                )

    def note(self, key: str) -> None:
        with self._lock:
            self._keys[key] = False
        self._activity.set()

    def drain(self) -> DirtyPaths:
        self._activity.clear()
        with self._lock:
            keys, self._keys = self._keys, {}
        return DirtyPaths(keys, complete=False)

    def wait(self, seconds: float) -> bool:
        if self._activity.wait(seconds):
            self._activity.clear()
            return True
        alive = all(emitter.is_alive() for emitter in self._observer.emitters)
        return not (alive and all(self._watches.values()))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()


class _Handler(events.FileSystemEventHandler):
    def __init__(self, feed: WatchdogFeed, key: str, folder: str) -> None:
        self._feed = feed
        self._key = key
        self._prefix = os.path.join(folder, "")

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, map(os.fsdecode, (event.src_path, event.dest_path))):
            name = path.removeprefix(self._prefix)
            self._feed.note(self._key if name in (path, "") else paths.join(self._key, name))
