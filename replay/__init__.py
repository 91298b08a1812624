"""A flight recorder and crash investigator for AI coding agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from replay.record.recorder import Recorder
    from replay.run.file import load
    from snapshot.errors import UserError

__all__ = ["Recorder", "UserError", "load"]

_HOMES = {
    "Recorder": "replay.record.recorder",
    "UserError": "snapshot.errors",
    "load": "replay.run.file",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `replay --help` stays instant.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
