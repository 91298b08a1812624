"""What one sandbox is to hold, decided by the caller and carried out by the supervisor."""

from dataclasses import dataclass
from pathlib import Path

from replay.execute.sandbox.protocol import Limits
from snapshot.paths import Layout

SYSTEM_FOLDERS = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
KERNEL_FOLDERS = ("/dev", "/proc", "/sys")

# The sandbox's own files, as steps see them.
OWN_FOLDER = "/dev/.replay"
SCRATCH = f"{OWN_FOLDER}/scratch"
TRAMPOLINE = f"{OWN_FOLDER}/env"
CLOCK_FILE = f"{OWN_FOLDER}/clock"
CLOCK_SHIM = f"{OWN_FOLDER}/clock.so"
AUTHORITY_FILE = f"{OWN_FOLDER}/authority.pem"

SINK_ADDRESS = ("127.0.0.53", 53)
"""Answers name lookups over UDP, and takes diverted connections over TCP."""


@dataclass(frozen=True)
class Blueprint:
    layout: Layout
    folders: dict[str, Path]
    toolchains: tuple[str, ...]
    privileged: bool
    limits: Limits
    state_parent: str
    clock_shim: Path | None
    authority_certificate: bytes
    authority_key: bytes
    in_place: tuple[str, ...] = ()
    knows_workspace: bool = False
