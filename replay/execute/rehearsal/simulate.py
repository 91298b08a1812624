"""Changes that need no sandbox: an edit tool's, and those that a command spells out."""

import errno
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from classifiers.commands import Operation, changed_mode, covers, is_glob, operations_of
from classifiers.facts import Step
from replay.execute.editing.editor import Editor, FileAction
from replay.execute.editing.files import EditFailed, TextFiles, to_bytes
from replay.execute.rehearsal.stage import Stage
from snapshot import paths
from snapshot.content import file_entry
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.scan import scan


def simulate_edit(action: FileAction, cwd: str, stage: Stage) -> Delta:
    """An edit that does not apply changes nothing, as it would in the client."""
    paper, dialect = _Paper(stage, {}), stage.info.dialect
    with suppress(EditFailed, OSError):
        files = TextFiles(paper, cwd, stage.layout.home, dialect.new_file_mode)
        Editor(dialect).apply(action, files)
    return paper.delta()


def simulate_text(step: Step, stage: Stage, so_far: Delta) -> Delta:
    """The command is taken to succeed. What a rehearsal has changed `so_far` stays as it is."""
    paper = _Paper(stage, so_far)
    for operation in operations_of(replace(step, logged_output=""), stage.layout):
        if operation.certain:
            with suppress(OSError):
                paper.carry_out(operation)
    return paper.delta()


class _Paper:
    """The disk, with changes laid over it in memory."""

    def __init__(self, stage: Stage, settled: Delta) -> None:
        self._stage, self._settled = stage, settled
        self._delta: Delta = {}
        self._new_below: dict[str, list[str]] = defaultdict(list)
        for key, change in settled.items():
            self._note(key, change)

    def delta(self) -> Delta:
        return {key: both for key, both in self._delta.items() if not same_state(*both)}

    def read_file(self, path: str) -> bytes:
        key = self._key(os.path.realpath(path))
        if not (entry := self._get(key)) or entry.type != "file":
            code = errno.EINVAL if entry else errno.ENOENT
            raise OSError(code, os.strerror(code), path)
        written = self._stage.content.get(entry.digest)
        return Path(path).read_bytes() if written is None else written

    def write_file(self, path: str, data: bytes, new_mode: int = 0o644) -> None:
        key, info = self._key(os.path.realpath(path)), self._stage.info
        if (old := self._get(key)) and old.type != "file":
            raise OSError(errno.EINVAL, "Not a regular file", path)
        mode, uid, gid = (old.mode, old.uid, old.gid) if old else (new_mode, info.uid, info.gid)
        new = file_entry(data, self._stage.content, mode, uid, gid)
        self._set(key, new._replace(xattrs=old.xattrs) if old else new)

    def remove_file(self, path: str) -> None:
        folder, name = os.path.split(path)
        self._set(self._key(os.path.join(os.path.realpath(folder), name)), None)

    def carry_out(self, operation: Operation) -> None:
        match operation.kind:
            case "remove":
                is_deep = operation.recursive or "**" in operation.path
                for key in self._matches(operation.path):
                    for gone, _ in self._below(key) if is_deep or not self._is_folder(key) else ():
                        self._set(gone, None)
            case "move" | "copy":
                for source in self._matches(operation.source):
                    self._transfer(source, operation)
            case "chmod":
                for top in self._matches(operation.path):
                    for key, entry in self._below(top)[: None if operation.recursive else 1]:
                        mode = changed_mode(entry.mode, operation.text or "", entry.type == "dir")
                        self._set(key, entry._replace(mode=mode))
            case "write" | "append" if operation.text is not None and operation.command.argv:
                path = self._stage.layout.absolute(operation.path)
                is_added = operation.kind == "append" and self._get(operation.path)
                earlier = self.read_file(path) if is_added else b""
                self.write_file(path, earlier + to_bytes(operation.text))

    def _transfer(self, source: str, operation: Operation) -> None:
        target = operation.path
        if operation.into or self._is_folder(target):
            target = paths.join(target, paths.split(source)[1])
        for key, entry in self._below(source):
            if operation.kind == "move":
                self._set(key, None)
            self._set(target + key.removeprefix(source), entry)

    def _matches(self, pattern: str) -> list[str]:
        if not is_glob(pattern):
            return [pattern]
        top = next(folder for folder in paths.ancestors(pattern) if not is_glob(folder))
        found = {key for key, _ in self._below(top) if key != top and covers(pattern, key)}
        return sorted(key for key in found if paths.split(key)[0] not in found)

    def _below(self, top: str) -> list[tuple[str, Entry]]:
        keys = [key for key, _ in self._stage.below(top)]
        keys += (top, *self._new_below.get(top, ()))
        return [(key, entry) for key in dict.fromkeys(keys) if (entry := self._get(key))]

    def _is_folder(self, key: str) -> bool:
        entry = self._get(key)
        return entry is not None and entry.type == "dir"

    def _key(self, path: str) -> str:
        return self._stage.layout.key(path)

    def _get(self, key: str) -> Entry | None:
        if key in self._delta:
            return self._delta[key].after
        entry, path = self._stage.state.get(key), self._stage.layout.absolute(key)
        if entry is None and os.path.isfile(path):  # It is not watched.
            return scan(Path(path), self._stage.content, key=key).tree.get(key)
        return entry

    def _set(self, key: str, entry: Entry | None) -> None:
        if key in self._settled:
            return
        info, folder = self._stage.info, paths.split(key)[0]
        is_new = entry and folder and folder not in self._delta
        if is_new and not os.path.lexists(info.layout.absolute(folder)):
            self._set(folder, Entry("dir", 0o755, info.uid, info.gid))
        before = self._delta[key].before if key in self._delta else self._get(key)
        self._note(key, Transition(before, entry))

    def _note(self, key: str, change: Transition) -> None:
        self._delta[key] = change
        for folder in () if change.before else paths.ancestors(key):
            self._new_below[folder].append(key)
