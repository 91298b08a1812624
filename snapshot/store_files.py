"""The store's folder: its format marker, its packs, and who may append to which."""

import fcntl
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from snapshot.chunks import read_chunks, write_at
from snapshot.errors import UserError
from snapshot.pack import Block, Compressed, Pack, try_lock

FORMAT_VERSION = 2
FULL_PACK_BYTES = 256 << 20


@contextmanager
def store_errors(root: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"cannot {action} the content store at {root}: {error.strerror or error}. "
            "Make room or fix its permissions, or set REPLAY_HOME to another folder."
        ) from error


def make_private_folder(path: Path) -> None:
    for folder in [*(above for above in reversed(path.parents) if not above.exists()), path]:
        folder.mkdir(mode=0o700, exist_ok=True)


def replace_file(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, with mode 0600."""
    descriptor, temporary = tempfile.mkstemp(".tmp", dir=path.parent)
    try:
        write_at(descriptor, data, 0)
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise
    finally:
        os.close(descriptor)


class StoreFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.packs: dict[str, Pack] = {}
        self._marker = root / "format"
        self._folder = root / "packs"
        self._appending: tuple[Pack, int] | None = None
        self._descriptors: list[int] = []
        self._append_lock = threading.Lock()

    def check_format(self) -> int:
        """A missing or garbled marker gives 0. It is no obstacle: every block checks itself."""
        stated = None
        with suppress(FileNotFoundError), self._marker.open("rb") as marker:
            stated = re.fullmatch(rb"replay-store (\d+)\s*", marker.read(64))
        if (version := int(stated[1]) if stated else 0) > FORMAT_VERSION:
            raise UserError(
                f"the content store at {self.root} has format {version}, but this version of "
                f"replay reads up to {FORMAT_VERSION}. Upgrade replay from where you got it."
            )
        return version

    def pack_paths(self) -> list[Path]:
        try:
            with os.scandir(self._folder) as found:
                names = [file.name for file in found if file.is_file(follow_symlinks=False)]
        except FileNotFoundError:
            return []
        return [self._folder / name for name in sorted(names) if name.endswith(".pack")]

    def discover(self, passed_over: type[OSError] = OSError) -> None:
        """Open the packs and read the block headers that other processes have added."""
        # A collection writes the survivors elsewhere before it deletes a pack, so look again.
        listed = None
        while (latest := self.pack_paths()) != listed:
            listed = latest
            for path in listed:
                with suppress(passed_over):  # A pack that cannot be read holds nothing.
                    if path.name not in self.packs:
                        self.packs[path.name] = Pack(path)
                    self.packs[path.name].read_new_blocks()

    def append(self, objects: dict[bytes, bytes]) -> Block:
        """Several threads may do this at once, while nothing else is done."""
        compressed = Compressed.of(objects)
        with self._append_lock:
            if self._appending is None or self._appending[0].end >= FULL_PACK_BYTES:
                self._appending = self._claim()
            pack, descriptor = self._appending
            try:
                return pack.append(descriptor, compressed)
            except OSError:
                with suppress(OSError):
                    os.ftruncate(descriptor, pack.end)
                raise

    def rescue(self) -> bool:
        lost = [pack for pack in self.packs.values() if not pack.is_in_place()]
        # Collection deletes packs too, but never a pinned one and never the marker.
        if not any(pack.pinned for pack in lost) and (not lost or self._marker.exists()):
            return False
        self._appending = None
        for pack in lost:
            self._copy_back(pack)
        return True

    def sync(self) -> None:
        if self._descriptors:
            self._descriptors.append(os.open(self._folder, os.O_RDONLY))
        for descriptor in self._descriptors:
            os.fsync(descriptor)

    def close(self) -> None:
        self._appending = None
        while self._descriptors:
            os.close(self._descriptors.pop())
        while self.packs:
            self.packs.popitem()[1].close()

    def _create(self) -> None:
        make_private_folder(self._folder)
        # An older release would collect the parts of large files, so it is kept out from now on.
        if self.check_format() < FORMAT_VERSION:
            self.root.chmod(0o700)
            replace_file(self._marker, b"replay-store %d\n" % FORMAT_VERSION)

    def _claim(self) -> tuple[Pack, int]:
        """Continue a pack that nobody else is writing, so that packs stay few. Never waits."""
        self._create()
        for pack in list(self.packs.values()):
            if pack.end < FULL_PACK_BYTES and (descriptor := self._take(pack)) is not None:
                return pack, descriptor
        pack, descriptor = self._new_pack()
        self.packs[pack.path.name] = pack
        return pack, descriptor

    def _new_pack(self) -> tuple[Pack, int]:
        for _ in range(8):  # Another process may take or collect it before it is locked.
            path = self._folder / f"{os.urandom(8).hex()}.pack"
            pack = Pack(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
            if (descriptor := self._take(pack)) is not None:
                return pack, descriptor
            pack.close()
        raise OSError("no new pack could be locked")

    def _take(self, pack: Pack) -> int | None:
        """A descriptor to append with, if the pack is free and ends with a whole block."""
        opened = []
        with suppress(OSError):
            if pack.pin():
                opened.append(os.open(claim_path(pack.path), os.O_RDWR | os.O_CREAT, 0o600))
                if try_lock(opened[0], fcntl.LOCK_EX) and pack.size() == pack.end:
                    opened.append(os.open(pack.path, os.O_WRONLY | os.O_NOFOLLOW))
                    self._descriptors += opened
                    return opened[1]
        for descriptor in opened:
            os.close(descriptor)
        return None

    def _copy_back(self, pack: Pack) -> None:
        """Under a new name, since another process may be rescuing the same pack."""
        self._create()
        copy, descriptor = self._new_pack()
        try:
            at = 0
            for chunk in read_chunks(pack.descriptor, 0, pack.size()):
                at = write_at(descriptor, chunk, at)
        except OSError:
            copy.path.unlink(missing_ok=True)
            copy.close()
            raise
        del self.packs[pack.path.name]
        pack.close()
        pack.path, pack.descriptor, pack.pinned = copy.path, copy.descriptor, True
        self.packs[pack.path.name] = pack


def claim_path(pack_path: Path) -> Path:
    return pack_path.with_suffix(".claim")
