"""Takes replay off a machine: its hooks, its recorders and, if asked, its data."""

import os
import re
from contextlib import suppress
from pathlib import Path

from replay.agents.hook_contracts import AGENTS
from replay.audit.history.index import Index, consult
from replay.audit.history.places import project_of
from replay.common import home
from replay.record.hooks.health import Hook, installed_hooks
from replay.run.file import is_run_file

_DRAFT = r"|tmp\w{8}(\.tmp)?"
_OWN_FILES = {
    "store/packs": r"[0-9a-f]{16}\.(pack|claim)",
    "store/cache": r"[0-9a-f]{32}" + _DRAFT,
    "store": "format" + _DRAFT,
    "keys": r"[0-9a-f]{32}" + _DRAFT,
    "known": r"[0-9a-f]{32}",
    "held": r"[0-9a-f]{32}-\d+\.(run|needs|missing)",
    "live": r"[0-9a-f]+\.(lock|fault|steps)|.+\.msgpack\.missed",
    "settings": r"[0-9a-f]{32}(\.[a-z-]+)?" + _DRAFT,
    "answers": r"[0-9a-f]{32}\.json" + _DRAFT,
    "databases": rf"({'|'.join(AGENTS)})\.json" + _DRAFT,
    "hook": "replay",
    "": r"replay-index\.sqlite(-journal)?|missed-hook\.sh",
}
"""By name, since REPLAY_HOME may be a folder that holds other things too."""
_FOLDERS_OF_RUNS = ("runs", "undo")


def all_hooks() -> list[Hook]:
    """Also those in the settings of this project, and of each that was recorded."""
    recorded = {Path(run.workspace) for run in consult(Index.runs) if run.live and run.workspace}
    return installed_hooks([project_of(Path.cwd()), Path.cwd(), *sorted(recorded)])


def runs_kept_elsewhere() -> list[Path]:
    return [path for path in home.known_runs() if not home.holds(path)]


def purge() -> list[str]:
    """Returns the names that are left in the data folder, for not being replay's."""
    top = home.data_folder()
    for name in (*_FOLDERS_OF_RUNS, *_OWN_FILES):
        folder = top / name
        for path in folder.iterdir() if folder.is_dir() else ():
            if _is_own(path, _OWN_FILES.get(name)):
                path.unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()
    return sorted(os.listdir(top)) if top.is_dir() else []


def _is_own(path: Path, pattern: str | None) -> bool:
    if pattern is None:
        return not path.is_symlink() and is_run_file(path)
    return bool(re.fullmatch(pattern, path.name)) and (path.is_symlink() or path.is_file())
