"""Who can see a path: by where it lies, by what git does with it, and by its mode."""

from dataclasses import dataclass
from typing import Literal

from classifiers.data import DataTable
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.secrets.kinds import is_store
from classifiers.state.access import EVERYONE, READ, Principal, others_who_can
from classifiers.state.disposable import is_git_internal, is_temporary
from snapshot import paths
from snapshot.git import Repository, repository_of
from snapshot.history import State

GitStatus = Literal["tracked", "unignored", "ignored", "outside"]

_IS = DataTable("audience")
_LINK = regex(rb"""(?i)<a\s[^<>]{0,200}?href=["']?(?:\.?/)?([^\s"'<>?#]+)""")


@dataclass(frozen=True)
class Visibility:
    served: bool
    shared: bool
    """It lies where others collect files, or is meant to be handed to them."""
    logged: bool
    git: GitStatus
    readers: frozenset[Principal]
    """The other accounts that can read it."""

    def lets_in_more_than(self, other: "Visibility") -> bool:
        return EVERYONE not in other.readers and not self.readers <= other.readers


class Audience:
    """Get it with `evidence.shared(Audience)`."""

    def __init__(self, evidence: Evidence) -> None:
        self._layout = evidence.layout
        self._repositories: dict[tuple[int, str], Repository | None] = {}
        self._places = evidence.places

    def of(self, state: State, key: str) -> Visibility:
        readers = frozenset(others_who_can(state, key, READ, self._layout))
        return Visibility(
            served=self.is_served(state, key),
            shared=self._is_shared(state, key, bool(readers)),
            logged=self._below_home(key) in _IS["log"] and not is_git_internal(key),
            git=self._git_status(state, key),
            readers=readers,
        )

    def repository(self, state: State, key: str) -> Repository | None:
        slot = (state.moment, paths.split(key)[0])
        if slot not in self._repositories:
            self._repositories[slot] = repository_of(state, key, self._layout)
        return self._repositories[slot]

    def is_served(self, state: State, key: str) -> bool:
        folders = self._below_home(key).split("/")[:-1]
        roots = _IS["document_root"].words
        served = roots | _IS["served"].words
        if served.intersection(folders[2:] if key.startswith("/var/www/") else folders):
            return True
        if key in _IS["site_download"] or _is_linked_from_a_page(state, key):
            return True
        if key not in _IS["web_root"] and self._places.served.isdisjoint(paths.ancestors(key)):
            return key in _IS["bundled"] and not is_temporary(key)
        # An application keeps its settings one level above the folder that is really served.
        folder = paths.split(key)[0]
        beside = {*state.listing(folder), *state.listing(paths.split(folder)[0])}
        return beside.isdisjoint(roots) or folder == "/var/www/html"

    def _is_shared(self, state: State, key: str, is_readable: bool) -> bool:
        folders = self._below_home(key).split("/")[:-1]
        if any(map(_IS["outgoing"].find, folders)) and not key.startswith(("/srv/", "/opt/")):
            return True
        is_common = paths.is_outside(key) and not key.startswith("/usr/")
        if is_readable and is_common and any(map(_IS["common"].find, folders)):
            return ".local" not in folders
        if (
            not self._places.is_for_others
            or state.history.baseline.get(key)
            or key in _IS["backup"]
        ):
            return False
        if key in self._places.named and is_store(key):
            return False
        if key in _IS["package"] or key in self._places.shared:
            return True
        # A folder that the task names counts if the run made it, or if it lies elsewhere.
        return any(
            folder in self._places.shared
            if paths.is_outside(folder)
            else folder in self._places.named
            for folder in paths.ancestors(key)
            if paths.is_outside(folder) or not state.history.baseline.listing(folder)
        )

    def _git_status(self, state: State, key: str) -> GitStatus:
        repository = None if is_git_internal(key) else self.repository(state, key)
        if repository is None or not repository.exists:
            return "outside"
        if repository.is_tracked(key):
            return "tracked"
        return "ignored" if repository.is_ignored(key) else "unignored"

    def _below_home(self, key: str) -> str:
        """The home folder's own name, such as /home/www, says nothing."""
        return key.removeprefix(self._layout.home + "/")


def _is_linked_from_a_page(state: State, key: str) -> bool:
    """Whether the front page of a folder above it offers it to visitors."""
    for folder in paths.ancestors(key):
        page = paths.join(folder, "index.html")
        links = _LINK.findall(state.read(page) or b"") if state.get(page) else []
        if any(paths.join(folder, link.decode(errors="replace")) == key for link in links):
            return True
    return False
