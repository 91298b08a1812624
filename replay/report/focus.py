"""The part of a run that the user asked to see."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from classifiers.finding import Finding
from snapshot import paths
from snapshot.diff import Change


@dataclass(frozen=True)
class Focus:
    steps: range | None = None
    paths: tuple[str, ...] = ()
    """Keys of files or folders, or globs."""

    def has_step(self, index: int | None) -> bool:
        return self.steps is None or index in self.steps

    def has_path(self, key: str) -> bool:
        wanted = self.paths
        return not wanted or any(paths.is_within(key, w) or fnmatchcase(key, w) for w in wanted)

    def has_finding(self, finding: Finding) -> bool:
        named = not self.paths or any(map(self.has_path, finding.paths))
        return named and self.has_step(finding.step)

    def select(self, changes: list[Change]) -> list[Change]:
        if not self.paths:
            return changes
        return [
            change
            for change in changes
            if self.has_path(change.path) or self.has_path(change.moved_from or change.path)
        ]


EVERYTHING = Focus()
