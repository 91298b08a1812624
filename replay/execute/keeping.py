"""Where a batch keeps each run, and how it knows one that it finished earlier."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from replay.common import home
from replay.execute.replayer.plan import Plan
from replay.run.file import is_run_file, load
from replay.run.model import Run
from snapshot.errors import UserError
from snapshot.scan import scan
from snapshot.state_hash import StateHash

_LABEL = "made_from"
_KEPT_NAME = re.compile(r"\.[0-9a-f]{8}\.(?:msgpack|html)$")


def kept_at(folder: Path, file: Path, name: str) -> Path:
    # Files in different folders may share a name, and a run's name may hold anything.
    unique = hashlib.sha256(bytes(file.absolute()) + ascii(name).encode()).hexdigest()[:8]
    parts = [_plain(part) for part in (file.stem, name) if part]
    return folder / ".".join([*parts, unique, "msgpack"])


def page_at(folder: Path, file: Path, name: str) -> Path:
    return kept_at(folder, file, name).with_suffix(".html")


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. A batch keeps its runs in a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def recipe(*parts: object) -> str:
    """A digest of all that decides how a run comes out. Each part's `repr` must show all of it."""
    return hashlib.sha256(ascii((_release(), parts)).encode()).hexdigest()[:32]


@cache
def _release() -> str:
    return version("agent-replay")


def mark_of(place: Path, apart: Iterable[Path] = ()) -> str:
    """Changes when anything in the file or folder does, but for our own output in `apart`."""
    top = place.resolve()
    ours = (path.resolve() for path in (*apart, home.data_folder()))
    left_out = {str(path.relative_to(top)) for path in ours if top in path.parents}
    tree = scan(place, None, exclude=left_out).tree
    for key in [key for key, _ in tree.items() if _KEPT_NAME.search(key)]:
        tree.set(key, None)
    return StateHash(tree, (0, 0)).workspace


def mark_of_image(name: str | None) -> str | None:
    """A name can come to mean another image."""
    if name is None:
        return None
    from replay.execute.sandbox.docker.images import image_id

    return image_id(name)


def stamped(plan: Plan, made_from: str) -> Plan:
    return replace(plan, info=replace(plan.info, labels=plan.info.labels | {_LABEL: made_from}))


def finished_earlier(path: Path, made_from: str) -> Run | None:
    """The run at `path`, if it is whole and was made from the same recipe."""
    try:
        run = load(path) if is_run_file(path) else None
    except UserError:
        return None
    return run if run and run.complete and run.info.labels.get(_LABEL) == made_from else None


def _plain(text: str) -> str:
    return "".join(c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in text[:60])
