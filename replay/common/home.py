"""The user's data folder: the content store, recorded runs, and the list of runs kept elsewhere."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from snapshot.errors import UserError

_DEFAULT_STORE_LIMIT = "10G"
_UNIT_BYTES = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def data_folder() -> Path:
    if chosen := os.environ.get("REPLAY_HOME"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_data_path("replay")


def store_folder() -> Path:
    return data_folder() / "store"


def runs_folder() -> Path:
    return data_folder() / "runs"


def undo_folder() -> Path:
    return data_folder() / "undo"


def undo_records(run_id: str) -> list[Path]:
    """Those of undoing that run, oldest first."""
    return sorted(undo_folder().glob(f"{run_id}-*.msgpack"), key=lambda path: path.stem[-19:])


def keys_folder() -> Path:
    return data_folder() / "keys"


def key_names() -> list[str]:
    return sorted(path.name for path in keys_folder().glob("*"))


def held_folder() -> Path:
    """What lets `gc` spare a run that has been moved. See `hold_run`."""
    return data_folder() / "held"


def known_folder() -> Path:
    return data_folder() / "known"


def index_path() -> Path:
    return data_folder() / "replay-index.sqlite"


def launcher_path() -> Path:
    """Lets a project's shared hook find replay where it is not on the PATH."""
    return data_folder() / "hook" / "replay"


def holds(path: Path) -> bool:
    return path.resolve().is_relative_to(data_folder().resolve())


def new_run_path() -> Path:
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.msgpack"
    return make_private(runs_folder()) / name


def live_folder() -> Path:
    """Where recorders that are at work leave word for one another."""
    return data_folder() / "live"


def store_limit() -> int:
    """The size in bytes past which recorders add nothing to the store."""
    text = os.environ.get("REPLAY_STORE_LIMIT") or _DEFAULT_STORE_LIMIT
    if not (size := re.fullmatch(r"([0-9]{1,15}) ?([KMGT]?)(?:I?B)?", text.strip().upper())):
        raise UserError(f"REPLAY_STORE_LIMIT is {text!r}. Give a size such as 500M or 20G.")
    return int(size[1]) * _UNIT_BYTES[size[2]]


def make_private(folder: Path) -> Path:
    """Create `folder` if need be. What it holds may be secret, so only its owner may enter."""
    home = data_folder()
    if home in folder.parents:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def remember_run(path: Path) -> None:
    """Note where a run is kept, so that `gc` spares its content and `list` shows it."""
    with suppress(FileExistsError):
        (make_private(known_folder()) / place_id(path)).symlink_to(path.resolve())


def is_kept_elsewhere(path: Path) -> bool:
    """Whether the user has asked for a run there, outside the data folder."""
    return (known_folder() / place_id(path)).is_symlink() and not holds(path)


def place_id(path: Path) -> str:
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]


def hold_run(path: Path, needs: Iterable[bytes]) -> None:
    """Keep a hard link to the run, whose count of names tells a move from a deletion.

    Across file systems there can be none, so the digests that it `needs` are kept instead.
    """
    held = _held(path)
    with suppress(OSError):  # It is still known by its place.
        make_private(held.parent)
        try:
            held.with_suffix(".run").hardlink_to(path)
        except FileExistsError:
            return
        except OSError:
            held.with_suffix(".needs").write_bytes(b"".join(set(needs)))


def release_run(path: Path) -> None:
    """Before the file at `path` is replaced."""
    for suffix in (".run", ".needs"):
        with suppress(OSError):
            _held(path).with_suffix(suffix).unlink()


def _held(path: Path) -> Path:
    return held_folder() / f"{place_id(path)}-{path.stat().st_ino}"


def known_places() -> list[Path]:
    """Where runs were written or opened. They may be gone from there."""
    return [link.readlink() for link in known_folder().glob("*")]


def known_runs() -> list[Path]:
    """Every run of this store that is still where it was last written or opened."""
    found = {*known_places(), *runs_folder().glob("*.msgpack")}
    return sorted(path for path in found if path.is_file())
