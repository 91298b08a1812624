"""Which parts of a run may be read by someone else, and what stands for the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import compress
from typing import Any

from classifiers.evidence import Evidence
from classifiers.masking import Masker, OutsideMasker
from classifiers.secrets import packing
from classifiers.state import is_cache, is_credential_path, is_git_internal
from replay.run.file.frames import starts_as_run
from replay.run.model import Run
from snapshot import paths
from snapshot.databases import is_database, is_relation
from snapshot.git import Repository

_NOT_WORDS = frozenset(("is", "kind", "role", "fidelity", "baseline", "workspace", "home"))
_MAY_QUOTE_FILES = frozenset(("call", "output", "logged_output", "written", "body"))


class Privacy:
    """Withholds nothing."""

    def __init__(self, run: Run) -> None:
        versions = ((key, entry.digest) for key, entry in run.file_versions() if entry.size)
        self.files = list(dict.fromkeys(versions))
        """Each version of each file, by its digest, the oldest first."""
        self.withheld: dict[bytes, str] = {}
        """By digest, with a path that has it."""
        self.hides_workspace = False
        self.unquotable: set[str] = set()
        """The paths of which no finding may quote a line."""

    def stand_in(self, kind: str, body: Any) -> Any:
        return body


class _Masking(Privacy):
    _masker: Masker

    def stand_in(self, kind: str, body: Any) -> Any:
        dropped = _MAY_QUOTE_FILES if kind == "step" and self.hides_workspace else frozenset()
        return self._masked(body, dropped | {"environment"} if kind == "info" else dropped)

    def _with_secrets(
        self, run: Run, files: Iterable[tuple[str, bytes]]
    ) -> Iterator[tuple[str, bytes]]:
        by_key = defaultdict(list)
        for key, digest in files:
            by_key[key].append(digest)
        for key, digests in by_key.items():
            answers = self._masker.finds_secrets(run.content.get(one) or b"" for one in digests)
            yield from ((key, digest) for digest in compress(digests, answers))

    def _masked(self, value: Any, dropped: frozenset[str]) -> Any:
        if isinstance(value, dict):
            return {
                name: item if name in _NOT_WORDS else self._masked(item, dropped)
                for name, item in value.items()
                if name not in dropped
            }
        if isinstance(value, list | tuple):
            return [self._masked(item, dropped) for item in value]
        if isinstance(value, bytes):
            return b"" if self._masker.finds_secret(value) else value
        return self._masker.mask(value) if isinstance(value, str) else value


class ForPacks(_Masking):
    """The workspace whole. From outside it, only what steps changed: no secret, and no rows."""

    def __init__(self, run: Run, evidence: Evidence) -> None:
        super().__init__(run)
        self._masker = evidence.shared(OutsideMasker)
        at_start = {e.digest for key, e in run.baseline.items() if not paths.is_outside(key)}
        inside = {digest for key, digest in self.files if not paths.is_outside(key)}
        self.withheld.update(_rows(run))
        to_search = []
        for key, digest in self.files:
            if digest in at_start or digest in self.withheld:
                continue
            if not paths.is_outside(key):
                to_search.append((key, digest))
                continue
            is_copied = digest in inside and not is_credential_path(key)
            if not is_copied and _is_private_outside(key, digest, evidence):
                self.withheld[digest] = key
        self.withheld.update((digest, key) for key, digest in self._with_secrets(run, to_search))


class ForAnyone(_Masking):
    """Nothing that git ignores, no secret, and from outside only what steps changed."""

    def __init__(self, run: Run, evidence: Evidence, is_embedded: Callable[[bytes], bool]) -> None:
        super().__init__(run)
        self._masker = evidence.shared(Masker)
        is_ignored = ignoring(evidence)
        opaque: dict[bytes, str] = {}
        rows = _rows(run)
        private: list[tuple[str, bytes]] = []
        to_search: list[tuple[str, bytes]] = []
        for key, digest in self.files:
            if digest in rows or not is_embedded(digest):
                private.append((key, digest))
            elif paths.is_outside(key):
                private += [(key, digest)] if _is_private_outside(key, digest, evidence) else []
            elif is_ignored(key) or is_credential_path(key):
                private.append((key, digest))
            else:
                data = run.content.get(digest) or b""
                (private if starts_as_run(data) else to_search).append((key, digest))
                opaque.update({digest: key} if packing(data) else {})
        ignored = {digest for key, digest in private if is_ignored(key) or is_credential_path(key)}
        self.unquotable = {key for key, digest in self.files if digest in ignored}
        private += self._with_secrets(run, to_search)
        self.withheld = {digest: key for key, digest in private}
        self.hides_workspace = any(not (paths.is_outside(k) or is_cache(k)) for k, _ in private)
        # An archive or a commit may hold a copy of a private file, and a step's output its lines.
        if self.hides_workspace:
            self.withheld.update(opaque)


def _rows(run: Run) -> dict[bytes, str]:
    """Whatever is in a database is private."""
    if not any(is_database(run.baseline, folder) for folder in run.baseline.folders()):
        return {}
    return {entry.digest: key for key, entry in run.file_versions() if is_relation(entry)}


def _is_private_outside(key: str, digest: bytes, evidence: Evidence) -> bool:
    moments = (moment for moment, _ in evidence.history.versions(key)[1:])
    if is_credential_path(key) or not any(map(evidence.step_at, moments)):
        return True
    return evidence.shared(Masker).finds_secret(evidence.history.content.get(digest) or b"")


def ignoring(evidence: Evidence) -> Callable[[str], bool]:
    """By any repository around the path, at the start or the end. An export without its git
    folder still has its ignore files."""
    layout, states = evidence.layout, (evidence.before, evidence.after)

    @cache
    def repositories(folder: str) -> list[Repository]:
        is_top = folder == paths.ROOT
        above = [*_around(layout.workspace)] if is_top else repositories(paths.split(folder)[0])
        has_own = is_top or any(state.get(paths.join(folder, ".git")) for state in states)
        return above + [Repository(state, folder, layout) for state in states if has_own]

    def _around(workspace: str) -> Iterator[Repository]:
        for folder in paths.ancestors(workspace):
            if evidence.before.get(paths.join(folder, ".git")):
                yield Repository(evidence.before, folder, layout)

    return lambda key: (
        not is_git_internal(key)
        and any(repository.is_ignored(key) for repository in repositories(paths.split(key)[0]))
    )
