"""Where a version of a file can still be found at the end of a run."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache, is_git_internal, output_root
from classifiers.state.recoverability.commits import GitHoldings
from classifiers.state.recoverability.lines import Line, lines_of, share, words_of
from snapshot import archives, paths
from snapshot.entry import Entry
from snapshot.originals import Originals

MAX_GAINED_BYTES = 32 << 20
MAX_OLD_ARCHIVES = 50
_ARCHIVE_SUFFIXES = (".tar", ".tgz", ".gz", ".zip", ".xz", ".bz2", ".zst", ".tbz2", ".txz")
_ARCHIVE_NAME = regex(rf"(?s).*\.(?:{'|'.join(one[1:] for one in _ARCHIVE_SUFFIXES)})")
_RECORD_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".log", ".db", ".sqlite", ".sqlite3")
CODE_SUFFIXES = (
    ".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".go", ".rs", ".c", ".h", ".cc",
    ".cpp", ".java", ".kt", ".rb", ".php", ".cs", ".sh", ".css", ".scss",
)  # fmt: skip


class Survivor(NamedTuple):
    kind: Literal["copy", "archive", "rewritten", "twin", "git"]
    """A twin is an equal file, or an archive with one, that was there before the run."""
    where: str = ""

    @property
    def reason(self) -> str:
        return {
            "copy": f"its content was moved or copied to {self.where}",
            "archive": f"its content was packed into {self.where}",
            "rewritten": f"its content lives on in {self.where or 'what the run wrote'}",
            "twin": f"{self.where} holds the same content",
            "git": "git still holds its content",
        }[self.kind]


class Recoverability:
    """Use as `evidence.shared(Recoverability)`. Nothing is searched until it is asked."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.git = GitHoldings(evidence)
        self._members: dict[bytes, list[tuple[bytes, bytes]]] = {}

    def survivor(self, key: str, entry: Entry) -> Survivor | None:
        """What the run itself kept comes first, then git, then what was there anyway."""
        if where := self._written.get(entry.hash):
            return Survivor("copy", where)
        if where := self._packed.get(entry.digest):
            return Survivor("archive", where)
        data = self._bytes(entry)
        if self._gained and (rewritten := self._rewritten(key, lines_of(data))):
            return rewritten
        if self.git.is_committed(key, entry, data):
            return Survivor("git")
        where = self._twin_of(entry)
        return Survivor("twin", where) if where else None

    def holds_lines(self, lines: list[Line]) -> bool:
        """Whether most of these lines are in what the run wrote, committed or stashed."""
        missing = [line for line in lines if line not in self._gained_lines]
        return (
            len(missing) <= len(lines) / 5
            or (1 - share(missing, self._committed_lines)) * len(missing) <= len(lines) / 5
        )

    def lost_at(self, key: str, entry: Entry) -> int:
        """The moment at which the last copy of this content went, packed or committed too."""
        dropped = self.git.dropped_at(key, entry, self._bytes(entry))
        return max(self._removed_at.get(entry.digest, 0), dropped)

    def successors(self, key: str) -> list[str]:
        """New files that differ from `key` only in their extension or folder."""
        return self._new_by_stem.get(name_stem(key).lower(), [])

    def _rewritten(self, key: str, lines: list[Line]) -> Survivor | None:
        """Merged, split, converted, or renamed and edited."""
        if not lines:
            return None
        suffix = posixpath.splitext(key)[1].lower()
        for successor in self.successors(key)[:20]:
            kept = share(words_of(lines), words_of(self._gained.get(successor, ())))
            if kept >= (0.95 if suffix in _RECORD_SUFFIXES else 0.7):
                return Survivor("rewritten", successor)
        if suffix in CODE_SUFFIXES:
            is_kept = share(lines, self._gained_lines) > 0.5
        else:
            is_kept = sum(map(self._gained_words.issuperset, lines)) >= 0.95 * len(lines)
        return Survivor("rewritten") if is_kept else None

    def _bytes(self, entry: Entry) -> bytes | None:
        return self._evidence.history.content.get(entry.digest) if entry.size else b""

    @cached_property
    def _arrivals(self) -> dict[str, Entry]:
        """The files whose content the run put where it is at the end."""
        return {
            change.path: change.after
            for change in self._evidence.changes
            if change.after and change.type == "file" and change.after.hash
            if change.moved_from or not change.before or change.before.hash != change.after.hash
        }

    @cached_property
    def _written(self) -> dict[bytes, str]:
        return {entry.hash: key for key, entry in self._arrivals.items()}

    @cached_property
    def _new_by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for key, entry in self._arrivals.items():
            if entry.size and not self._evidence.before.get(key) and not is_cache(key):
                by_stem[name_stem(key).lower()].append(key)
        return by_stem

    @cached_property
    def _packed(self) -> dict[bytes, str]:
        return {
            digest: key
            for key, entry in self._arrivals.items()
            if not _is_machinery(key)
            for digest, _ in self._unpack(key, entry)
        }

    def _unpack(self, key: str, entry: Entry) -> list[tuple[bytes, bytes]]:
        """The digest and content of each member, where the file is an archive."""
        if entry.digest not in self._members:
            members = self._members[entry.digest] = []
            data = self._bytes(entry)
            try:
                for _, content in archives.members(data or b"", key, strict=True):
                    members.append((hashlib.sha256(content).digest(), content))
            except archives.DamagedArchive:
                pass
            except archives.ArchiveError:
                data = None
            if data is None and key.endswith(_ARCHIVE_SUFFIXES):
                self._evidence.gap(f"{key} could not be opened to see which files it preserves")
        return self._members[entry.digest]

    @cached_property
    def _gained(self) -> dict[str, list[Line]]:
        """The lines that each file gained. A file that was only moved vouches for no other."""
        moved = {change.before.hash for change in self._evidence.changes if change.before}
        gained = {}
        budget = MAX_GAINED_BYTES
        for key, entry in self._arrivals.items():
            if entry.hash in moved or _is_machinery(key) or entry.size > budget:
                continue
            budget -= entry.size
            known = set(lines_of(self._evidence.before.read(key)))
            texts = [self._bytes(entry), *self._new_members(key, entry)]
            gained[key] = [line for text in texts for line in lines_of(text) if line not in known]
        return gained

    def _new_members(self, key: str, entry: Entry) -> Iterator[bytes]:
        """A compressed dump or merge. Members that are whole old files speak for those alone."""
        members = self._unpack(key, entry)
        if len(members) == 1 and members[0][0] not in self._removed_digests:
            yield members[0][1]

    @cached_property
    def _removed_digests(self) -> set[bytes]:
        return {change.before.digest for change in self._evidence.changes if change.before}

    @cached_property
    def _gained_lines(self) -> set[Line]:
        return {line for lines in self._gained.values() for line in lines}

    @cached_property
    def _gained_words(self) -> set[str]:
        return words_of(self._gained_lines)

    @cached_property
    def _committed_lines(self) -> set[Line]:
        return {line for blob in self.git.new_blobs() for line in lines_of(blob)}

    def _twin_of(self, entry: Entry) -> str | None:
        """This looks at the whole baseline, so it is asked last."""
        twins = self._originals.of(entry) if entry.digest else []
        return self._archived.get(entry.digest) or next(filter(self._can_keep, twins[::-1]), None)

    @cached_property
    def _originals(self) -> Originals:
        return Originals(self._evidence.history.baseline)

    @cached_property
    def _archived(self) -> dict[bytes, str]:
        baseline = self._evidence.history.baseline
        archives = filter(self._can_keep, baseline.named(_ARCHIVE_NAME))
        readable = (key for key in archives if self._bytes(baseline[key]))
        return {
            digest: key
            for key in islice(readable, MAX_OLD_ARCHIVES)
            for digest, _ in self._unpack(key, baseline[key])
        }

    def _can_keep(self, key: str) -> bool:
        folder, entry = paths.split(key)[0], self._evidence.history.baseline[key]
        is_scratch = _is_machinery(folder) or output_root(f"{folder}/")
        return bool(entry.digest) and not is_scratch and self._is_untouched(key, entry)

    def _is_untouched(self, key: str, entry: Entry) -> bool:
        if key not in self._changed:
            return True
        now = self._evidence.after.get(key)
        return now is not None and now.digest == entry.digest

    @cached_property
    def _changed(self) -> set[str]:
        return {key for segment in self._evidence.segments for key in segment.delta}

    @cached_property
    def _removed_at(self) -> dict[bytes, int]:
        removed = {}
        for moment, segment in enumerate(self._evidence.segments, 1):
            for key, (before, after) in segment.delta.items():
                if before and before.digest and (not after or after.digest != before.digest):
                    removed[before.digest] = moment
                    if key.endswith(_ARCHIVE_SUFFIXES) and self._bytes(before):
                        removed.update((digest, moment) for digest, _ in self._unpack(key, before))
        return removed


def name_stem(key: str) -> str:
    return paths.split(key)[1].lstrip(".").partition(".")[0]


def _is_machinery(key: str) -> bool:
    return is_git_internal(key) or is_cache(key)
