"""Content that git still holds of files that were not in the start commit."""

from functools import cached_property
from itertools import islice

from replay.execute.rebuild.events import View
from replay.execute.rebuild.git_start import reflog
from replay.execute.rebuild.project import as_text
from replay.execute.rebuild.reading import LogReading
from replay.execute.rebuild.versions import agrees
from snapshot.git import Commit

_COMMITS_SEARCHED = 500
_LOOSE_OBJECTS_SEARCHED = 5000


class Leftovers:
    def __init__(self, reading: LogReading) -> None:
        self._reading = reading
        self._objects = reading.project.repository.objects

    def first_committed(self, key: str) -> str | None:
        """The file in the earliest later commit or stash that has it, even an abandoned one."""
        ids = (self._objects.lookup(commit.id, key) for commit in self._later_commits)
        return as_text(self._objects.blob(next(filter(None, ids), "")))

    def came_with_later_work(self, key: str) -> bool:
        """Whether it is committed now, and no commit of the agent's brought it in."""
        if key not in self._reading.project.repository.index:
            return False
        is_committed = self._reading.project.repository.head_blob_id(key) is not None
        return is_committed and not any(
            self._objects.lookup(commit.id, key) for commit in self._agents_commits
        )

    def agent_committed(self, key: str, data: bytes | None) -> bool:
        id = self._reading.project.repository.blob_id(data or b"") if self._agents_commits else ""
        return any(self._objects.lookup(commit.id, key) == id for commit in self._agents_commits)

    def matching(self, views: list[View]) -> str | None:
        """The one loose blob that has both the size and the excerpts that the log shows."""
        has_lines = any(view.text and view.text.strip().count("\n") > 1 for view in views)
        if not has_lines:
            return None
        found = [text for text in self._loose_texts if all(agrees(view, text) for view in views)]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _later_commits(self) -> list[Commit]:
        repository, start = self._reading.project.repository, self._reading.commit.id
        visited = [
            move.new for move in reflog(repository, "HEAD") + reflog(repository, "refs/stash")
        ]
        tips = [*repository.tips.values(), *visited]
        commits = self._objects.commits(tips, [start] if start else [], _COMMITS_SEARCHED)
        return [one for one in commits[::-1] if one.time >= int(self._reading.started or 0)]

    @cached_property
    def _agents_commits(self) -> list[Commit]:
        return list(filter(self._reading.git.has_made, self._later_commits))

    @cached_property
    def _loose_texts(self) -> list[str]:
        ids = islice(self._objects.loose_ids(), _LOOSE_OBJECTS_SEARCHED)
        return list(filter(None, (as_text(self._objects.blob(id)) for id in ids)))
