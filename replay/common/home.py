"""The user's data folder: the content store, recorded runs, and the list of runs kept elsewhere."""

import hashlib
import os
import re
import time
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
    target = path.resolve()
    link = make_private(data_folder() / "known") / hashlib.sha256(bytes(target)).hexdigest()[:32]
    with suppress(FileExistsError):
        link.symlink_to(target)


def known_runs() -> list[Path]:
    """Every run that was written with this store and is still where it was."""
    remembered = (link.readlink() for link in (data_folder() / "known").glob("*"))
    found = {*remembered, *runs_folder().glob("*.msgpack")}
    return sorted(path for path in found if path.is_file())
