"""A second copy of a live run's file, with no name by which a step could overwrite it."""

import os
import tempfile
from contextlib import suppress

from replay.common import home


class Spare:
    """It gives up rather than fail, as on a full disk: the run file itself comes first."""

    def __init__(self, is_wanted: bool) -> None:
        self.descriptor: int | None = None
        self.is_needed = False
        """The run file has been overwritten."""
        if is_wanted:
            with suppress(OSError), tempfile.TemporaryFile(dir=home.data_folder()) as file:
                self.descriptor = os.dup(file.fileno())

    def check(self, original: int, size: int) -> None:
        """Before each write to the original, which would bring it back to its right size."""
        if self.descriptor is not None and os.fstat(original).st_size not in (size, size + 1):
            self.is_needed = True  # One byte more is what a failed write leaves behind a seal.

    def append(self, frame: bytes) -> None:
        with suppress(OSError):
            if self.descriptor is None or os.write(self.descriptor, frame) == len(frame):
                return
        self.close()

    def close(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
        self.descriptor, self.is_needed = None, False
