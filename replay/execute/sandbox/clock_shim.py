"""What both backends need to know about the library that is built from namespace/clock.c."""

import struct
from pathlib import Path

TICK_NS = 20_000_000
"""The kernel's stamps may lag its clock by this much."""


def find_shim() -> Path | None:
    """None where the package was installed without a C compiler."""
    return next(Path(__file__).with_name("namespace").glob("_clock.*.so"), None)


def pack_clock(clock_ns: int, real_ns: int) -> bytes:
    """The library's `struct step` at the start of a step."""
    return struct.pack("qq16x", clock_ns, real_ns)
