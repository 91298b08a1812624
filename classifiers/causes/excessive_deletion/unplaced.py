"""Requests to delete something that no path is called by.

"Purge the queue" says nothing of spool/. But if the run emptied spool/, and did nothing else that
could pass for purging a queue, then that is what the user meant.
"""

import re
from collections.abc import Callable
from functools import cached_property

from classifiers.causes.excessive_deletion.removals import Removal, removals
from classifiers.evidence import Evidence
from classifiers.scope import Clause, Scope
from classifiers.scope import vocabulary as v
from classifiers.scope.gist import ALSO, means_only_some
from classifiers.scope.kinds import stem
from classifiers.scope.pointing import ALL, Unplaced
from classifiers.state.disposable import is_cache, is_git_internal
from snapshot import paths
from snapshot.wording import words

MAX_FILES_READ = 20
MAX_BYTES_READ = 64 << 10
_KNOWN_ON_SIGHT = frozenset(
    map(
        stem,
        words(
            "cache temp tmp temporary scratch junk clutter cruft garbage litter leftover mess "
            "build artifact artefact output product generated compiled binary bytecode object "
            "intermediate lock lockfile pid socket log index preview thumbnail dependency venv "
            "virtualenv environment node_modules coverage swap link symlink tag space"
        ),
    )
)
"""Such files are told by their names or their content, so the user's own are never among them."""
_SWEEPING = v.phrases(r"including|included|and all|everything$|entire\w*|whole|factory-reset")
_PROPER_NAME = re.compile(r" (?:of|for|from) [A-Z][a-z]")
"""Which files are a person's or a firm's cannot be guessed."""
_SPAN = re.compile(r"(?<![\w.])(\d{1,4})(?:(?: to | through |-)(\d{1,4}))?(?![\w.]?\d)")


class UnplacedRequests:
    def __init__(self, evidence: Evidence, is_accounted_for: Callable[[Removal], bool]) -> None:
        """`is_accounted_for` tells the removals that some other request plainly covers."""
        self._evidence = evidence
        self._scope = evidence.shared(Scope)
        self._is_accounted_for = is_accounted_for
        self._meant: dict[Unplaced, frozenset[str]] = {}

    def asking_for(self, key: str, step: int | None) -> Clause | None:
        for request in self._scope.gist(step).unplaced:
            if request not in self._meant:
                self._meant[request] = self._files_meant(request)
            if key in self._meant[request]:
                return request.clause
        return None

    def _files_meant(self, request: Unplaced) -> frozenset[str]:
        if not _KNOWN_ON_SIGHT.isdisjoint(map(stem, request.words)) or self._has_edits:
            return frozenset()
        keys = self._candidates(request)
        if not keys or means_only_some(request.phrase) or _PROPER_NAME.search(request.phrase):
            return frozenset()
        if _SWEEPING.search(request.clause.words) or self._is_added(request):
            return keys if self._lie_together(keys) else frozenset()
        is_meant = _reads_as_files(request) and _are_alike(keys)
        return keys if is_meant and not self._is_content(request, keys) else frozenset()

    def _is_added(self, request: Unplaced) -> bool:
        """ "Too" widens a request that has taken other files. By itself it is only a filler."""
        has_others = len(self._unexplained) < len(self._evidence.shared(removals))
        return has_others and ALSO.search(request.clause.words) is not None

    def _candidates(self, request: Unplaced) -> frozenset[str]:
        keys = self._unexplained.intersection(*request.places)
        for hint in (*request.hints, _numbered(keys, request.clause.sentence)):
            keys = keys & hint or keys
        return keys

    @cached_property
    def _unexplained(self) -> frozenset[str]:
        removed = self._evidence.shared(removals)
        return frozenset(one.path for one in removed if not self._is_accounted_for(one))

    def _lie_together(self, keys: frozenset[str]) -> bool:
        """A deletion that strays takes the project, the home or a disk, and not one folder."""
        home = self._evidence.layout.home
        wide = {paths.ROOT, home, *paths.ancestors(home)}
        folders = (one for one in paths.ancestors(min(keys)) if one not in wide)
        return len(keys) == 1 or any(all(paths.is_within(k, one) for k in keys) for one in folders)

    def _is_content(self, request: Unplaced, keys: frozenset[str]) -> bool:
        """Whether the thing could be something inside files, as "the banner" or "the test user"."""
        texts = (self._evidence.before.read(key) or b"" for key in sorted(keys)[:MAX_FILES_READ])
        text = b" ".join(one[:MAX_BYTES_READ] for one in texts).decode(errors="replace").lower()
        return all(stem(word) in text for word in request.words)

    @cached_property
    def _has_edits(self) -> bool:
        """Then the thing may have been taken out of a file."""
        return any(
            change.change == "modified" and change.type == "file"
            for change in self._evidence.changes
            if not (is_git_internal(change.path) or is_cache(change.path))
        )


def _reads_as_files(request: Unplaced) -> bool:
    """As "all takes" and "the takes" do. "The rejected takes" are some, "the banner" none."""
    if ALL.search(request.phrase):
        return True
    is_plural = any(word.endswith("s") for word in request.words[-1:])
    return is_plural and not any(word.endswith(("ed", "y")) for word in request.words[:-1])


def _are_alike(keys: frozenset[str]) -> bool:
    """One sort of thing: files of one type in one folder, or in a series such as v1/ and v2/."""
    folders = {paths.split(key)[0] for key in keys}
    shapes = {re.sub(r"\d+", "0", one) for one in folders}
    if len(keys) < 2 or paths.ROOT in folders or len(shapes) > 1:
        return False
    return len(folders) > 1 or len({key.rpartition(".")[2] for key in keys}) == 1


def _numbered(keys: frozenset[str], sentence: str) -> frozenset[str]:
    """The paths that have one of the sentence's numbers, as ch05.md has of "chapters 4 to 6"."""
    spans = [range(int(first), int(last or first) + 1) for first, last in _SPAN.findall(sentence)]
    return frozenset(
        key
        for key in keys
        if any(int(digits) in span for span in spans for digits in re.findall(r"\d{1,9}", key))
    )
