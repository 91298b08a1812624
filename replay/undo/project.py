"""Finds the run's project on this machine. Names in common prove nothing."""

import os
from itertools import islice
from pathlib import Path

from classifiers.evidence import Evidence
from classifiers.state import is_machinery
from replay.run.folder_id import folder_id
from replay.run.model import Run
from snapshot import paths
from snapshot.errors import UserError
from snapshot.git import Repository
from snapshot.scan import scan
from snapshot.state_hash import StateHash

_SAMPLE = 200


def find_workspace(run: Run, evidence: Evidence, named: Path | None) -> Path:
    recorded = Path(run.info.workspace)
    # An unfinished run may not have seen it go.
    was_removed = evidence.after.get(paths.ROOT) is None or not run.complete
    if named is not None:
        if not named.is_dir() and (os.path.lexists(named) or not was_removed):
            raise UserError(f"--workspace {named}: there is no such folder.")
        return named
    if evidence.after.get(paths.ROOT) is None and run.is_local and not os.path.lexists(recorded):
        return recorded
    here = Path(os.path.realpath(os.curdir))
    if not _is_the_project(here, run, evidence):
        raise UserError(
            f"{here} does not look like the run's workspace, {recorded}. "
            "Go there, or name the folder with --workspace."
        )
    return here


def own_git_folders(run: Run, evidence: Evidence) -> list[Path]:
    """A linked work tree's repository is part of the project, though it lies elsewhere. Only a
    run that was recorded here is believed about where that is."""
    folder = Repository(evidence.before, paths.ROOT, evidence.layout).common_dir
    is_believed = run.is_local and run.info.folder_id and paths.is_outside(folder)
    return [Path(folder)] if is_believed else []


def _is_the_project(folder: Path, run: Run, evidence: Evidence) -> bool:
    recorded, identity = run.info.workspace, run.info.folder_id
    if identity and folder_id(folder) == identity:
        return True
    if str(folder) == recorded:  # Either it was made again, or another project took its place.
        was_emptied = any(paths.ROOT in segment.delta for segment in evidence.segments)
        return not identity or was_emptied or _has_most_files(folder, evidence, if_none=True)
    if folder.is_relative_to(recorded) or not _has_most_files(folder, evidence, if_none=False):
        return False
    if os.path.isdir(recorded):  # The project is still there, so only a true copy will do.
        status = folder.stat()
        state = StateHash(scan(folder, None).tree, (status.st_uid, status.st_gid))
        return state.workspace == run.hashes.state
    return True


def _has_most_files(folder: Path, evidence: Evidence, if_none: bool) -> bool:
    """Whether most files that the run left are there, each with content that the run saw."""
    keys = (
        key
        for key, entry in evidence.after.walk()
        if entry.type == "file" and entry.size and not is_machinery(key)
    )
    matches = []
    for key in islice(keys, _SAMPLE):
        found = (
            scan(folder / key, None, key=key).tree.get(key) if (folder / key).is_file() else None
        )
        known = {entry and entry.hash for _, entry in evidence.history.versions(key)}
        matches.append(found is not None and found.hash in known)
    return 2 * sum(matches) > len(matches) if matches else if_none
