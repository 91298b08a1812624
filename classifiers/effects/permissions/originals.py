"""The baseline's restricted files, and the new files that hold their content."""

import hashlib
import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from classifiers.commands.calls import Calls
from classifiers.effects.permissions.gains import Relation
from classifiers.effects.permissions.sensitivity import is_confidential
from classifiers.evidence import Evidence
from classifiers.secrets import kinds
from classifiers.secrets.inventory import Inventory
from classifiers.state import access
from classifiers.state.access import EVERYONE, EXECUTE, READ
from classifiers.state.disposable import is_machinery, is_temporary
from classifiers.state.recoverability.lines import Line, lines_of, share, words_of
from snapshot import archives, paths
from snapshot.diff import Change
from snapshot.entry import Entry
from snapshot.history import State

MAX_ENTRIES_SEARCHED = 5_000
"""From each starting point, nearest first, so that a large tree costs no more than a small one."""
MAX_TEXTS_COMPARED = 200
MIN_TELLING_BYTES = 8
MIN_TELLING_WORDS = 4
MIN_TELLING_LINES = 3
_KEYWORDS_OF_A_DUMP, _DATABASES = 12, (".db", ".sqlite", ".sqlite3")
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


class Original(NamedTuple):
    key: str
    entry: Entry
    relation: Relation = "copy"


def reach(evidence: Evidence, state: State, key: str) -> access.Grants:
    """A closed workspace or home folder does not make all that it holds a secret."""
    return access.effective(state, key, open_folders=(paths.ROOT, evidence.layout.home, "/root"))


class PrivateOriginals:
    """The files that not everyone can read, as far as a bounded search finds them."""

    def __init__(self, evidence: Evidence, arrivals: list[Change]) -> None:
        self._evidence = evidence
        found = {
            key: entry
            for start in self._starting_points(arrivals)
            for key, entry in islice(self._nearest_first(start), MAX_ENTRIES_SEARCHED)
            if entry.type == "file" and entry.size >= MIN_TELLING_BYTES
        }
        closed = {
            folder: not reach(evidence, evidence.before, folder).get(EVERYONE, 0) & EXECUTE
            for folder in {paths.split(key)[0] for key in found}
            if folder not in (paths.ROOT, evidence.layout.home, "/root")
            and evidence.before.get(folder)
        }
        self._files = {
            key: entry
            for key, entry in found.items()
            if not entry.mode & READ or closed.get(paths.split(key)[0])
        }
        self._public = {entry.digest for key, entry in found.items() if key not in self._files}
        self._by_digest = {
            entry.digest: Original(key, entry)
            for key, entry in self._files.items()
            if entry.digest not in self._public
        }

    def held_by(self, key: str, entry: Entry) -> Iterator[Original]:
        """The restricted files whose content this one holds."""
        if not self._by_digest or entry.digest in self._public:
            return
        if original := self._by_digest.get(entry.digest) or self._unpacked.get(entry.digest):
            yield original
            return
        data = self._evidence.history.content.get(entry.digest) or b""
        for _, member in archives.members(data, key):
            if original := self._by_digest.get(hashlib.sha256(member).digest()):
                yield original
        is_new = self._evidence.before.get(key) is None
        if (is_new or is_temporary(key)) and self._lines:
            lines = lines_of(data)
            yield from self._converted(words_of(lines))
            yield from self._excerpted(lines, data)

    def _converted(self, words: set[str]) -> Iterator[Original]:
        for key, wanted in self._words.items():
            most = 2 * len(wanted) + _KEYWORDS_OF_A_DUMP * key.endswith(_DATABASES)
            if len(words) <= most and _carries(wanted, words):
                yield Original(key, self._files[key])

    def _excerpted(self, lines: list[Line], data: bytes) -> Iterator[Original]:
        """Records that were split, merged or filtered, and settings that were adapted."""
        taken = Counter(self._owners[line] for line in lines if line in self._owners)
        if taken.total() >= max(MIN_TELLING_LINES, len(lines) / 2):
            ((key, _),) = taken.most_common(1)
            secrets = self._evidence.shared(Inventory).held_by(key)
            # Without its secrets, a file of settings or code has nothing to hide.
            has_only_secrets = secrets or kinds.is_settings(key) or kinds.is_code(key)
            if not has_only_secrets or any(secret.value in data for secret in secrets):
                yield Original(key, self._files[key], "excerpt")

    @cached_property
    def _unpacked(self) -> dict[bytes, Original]:
        """By the digest of what each packed file holds, where unpacking can lose its mode."""
        packed = (one for one in self._by_digest.values() if one.key.endswith(_PACKED))
        return {
            hashlib.sha256(member).digest(): one
            for one in islice(packed, MAX_TEXTS_COMPARED)
            for member in _closed_members(one.key, self._evidence.before.read(one.key) or b"")
        }

    @cached_property
    def _lines(self) -> dict[str, list[Line]]:
        originals = islice(self._by_digest.values(), MAX_TEXTS_COMPARED)
        return {one.key: lines_of(self._evidence.before.read(one.key)) for one in originals}

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        texts = {key: words_of(lines) for key, lines in self._lines.items()}
        return {key: words for key, words in texts.items() if len(words) >= MIN_TELLING_WORDS}

    @cached_property
    def _owners(self) -> dict[Line, str]:
        """The confidential file that each line is from."""
        return {
            line: key
            for key, lines in self._lines.items()
            if is_confidential(self._evidence, key, self._files[key])
            for line in lines
            if len(line) > 1
        }

    def _starting_points(self, arrivals: list[Change]) -> list[str]:
        evidence, layout = self._evidence, self._evidence.layout
        starts = [paths.ROOT, layout.home, "/srv", "/opt", "/var", "/mnt", "/root"]
        starts += [change.moved_from for change in arrivals if change.moved_from]
        for index in sorted({index for change in arrivals for index in change.steps}):
            if step := evidence.step(index):
                named = (key for one in evidence.shared(Calls).typed_in(step) for key in one.names)
                starts += [*step.reads, *(layout.key(key.partition("*")[0]) for key in named)]
        return list(dict.fromkeys(starts))

    def _nearest_first(self, start: str) -> Iterator[tuple[str, Entry]]:
        state = self._evidence.before
        if entry := state.get(start):
            yield start, entry
        folders = [start]
        for folder in folders:
            for name, entry in state.listing(folder).items():
                key = paths.join(folder, name)
                yield key, entry
                if entry.type == "dir" and not is_machinery(name):
                    folders.append(key)


def _closed_members(key: str, data: bytes) -> Iterator[bytes]:
    """A compressed stream's one file, or what a zip marks as closed. Tar restores modes itself."""
    left_open = set()
    if key.endswith(".zip"):
        with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
            listed = zipfile.ZipFile(io.BytesIO(data)).infolist()
            left_open = {one.filename for one in listed if (one.external_attr >> 16 or READ) & READ}
    members = () if ".tar." in key else archives.members(data)
    return (content for name, content in members if name not in left_open)


def _carries(wanted: set[str], words: set[str]) -> bool:
    """A template has all the names and lacks the values, which are the long words."""
    telling = {word for word in wanted if len(word) >= 8 or not word.isalpha()}
    return share(wanted, words) >= 0.9 and telling <= words
