"""A short cut through the bulk of a large tree: which known folders are just as they were.

It is `survey.c`, where that was built. A folder that it cannot vouch for, whatever the cause, is
left to the scan.
"""

import ctypes
import os
from array import array
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec

from snapshot import paths
from snapshot.feed import Feed
from snapshot.folders import Folders

_UNCHANGED, _HAS_FILE_WATCHES = 2, 4
_NAMES_FOR_A_THREAD, _MOST_THREADS = 1000, 8

Known = tuple[int, str, bytes]
"""The stamp of a folder, its names joined by NULs, and their stamps as 64-bit numbers."""


@cache
def library() -> ctypes.CDLL | None:
    built = find_spec("snapshot._survey")
    return ctypes.CDLL(built.origin) if built else None


def unchanged_folders(folders: Folders, known: Mapping[str, Known], feed: Feed) -> set[str]:
    """Those whose own stamp and whose names' stamps still hold. The feed watches them from now."""
    if not (known and (native := library())):
        return set()
    try:
        root = folders.open(paths.ROOT)
    except OSError:
        return set()
    text, stamps, starts = [], array("q"), []
    for key, (stamp, names, their_stamps) in known.items():
        text.append(f"{key}\0{names}\0\0" if names else f"{key}\0\0")
        starts.append(len(stamps))
        stamps.append(stamp)
        stamps.frombytes(their_stamps)
    outcomes = array("Q", [0, 0]) * len(stamps)
    marks = array("B", bytes(len(known)))
    arrays = stamps, array("i", feed.allowance()), outcomes, marks
    pointers = [ctypes.byref(ctypes.c_char.from_buffer(one)) for one in arrays]
    threads = min(len(stamps) // _NAMES_FOR_A_THREAD + 1, os.cpu_count() or 1, _MOST_THREADS)
    work = partial(native.survey, root, len(known), os.fsencode("".join(text)), *pointers)
    # No thread can be started at the interpreter's exit, or at the user's limit on processes.
    with ThreadPoolExecutor(threads, "survey") as pool, suppress(RuntimeError):
        for call in [pool.submit(work) for _ in range(threads)]:
            call.result()
    watches, inodes = outcomes[::2], outcomes[1::2]
    for key, start, mark in zip(known, starts, marks, strict=True):
        if watches[start]:
            feed.adopt(key, watches[start], None)
        if mark & _HAS_FILE_WATCHES:
            prefix = paths.join(key, "")
            for at, name in enumerate(known[key][1].split("\0"), start + 1):
                if watches[at]:
                    feed.adopt(prefix + name, watches[at], inodes[at])
    return {key for key, mark in zip(known, marks, strict=True) if mark & _UNCHANGED}
