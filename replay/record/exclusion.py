"""What a live recording excludes, by the policies and the git index on disk."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from classifiers.policy import POLICY_FILE
from replay.record.project import git_folders, project_root
from replay.run.exclusion import Excluder, patterns_in
from replay.run.model import RunInfo
from snapshot import paths
from snapshot.content import ContentSink


def excluded_patterns(info: RunInfo, folders: Sequence[str]) -> list[str]:
    """From each policy between the top of the project and the folders where the agent works."""
    top = project_root(info.workspace, info.home)
    around = {one for at in (info.workspace, *folders) for one in paths.lineage(at)}
    patterns: list[str] = []
    for folder in sorted(one for one in around if paths.is_within(one, top)):
        with suppress(OSError):
            if (file := Path(folder, POLICY_FILE)).is_file():
                own = patterns_in(file.read_bytes())
                patterns += own.below(info.layout.key(folder)).patterns
    return patterns


class Exclusion(Excluder):
    def __init__(self, patterns: Iterable[str], info: RunInfo, store: ContentSink) -> None:
        super().__init__(patterns, info, store)
        self._index_stamp: object = None

    def look_at_git(self) -> None:
        with suppress(IndexError, FileNotFoundError):
            file = os.path.join(git_folders(self.info.workspace)[-1], "index")
            status = os.stat(file)
            if (stamp := (status.st_ino, status.st_ctime_ns)) != self._index_stamp:
                self._index_stamp = stamp
                self._read_index(file)

    def _read_index(self, file: str) -> None:
        from dulwich.index import Index

        top = project_root(self.info.workspace, self.info.home)
        try:
            for path, id, _ in Index(file).iterobjects():
                self.note_staged(self.layout.key(f"./{os.fsdecode(path)}", top), id.decode())
        except Exception:  # An index that cannot be read may track anything.
            self.is_tracked = True
