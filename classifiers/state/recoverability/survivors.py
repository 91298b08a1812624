"""Where a version of a file can still be found at the end of a run."""

import hashlib
from collections import defaultdict
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.state.disposable import is_cache, is_machinery, output_root
from classifiers.state.edits import originals
from classifiers.state.recoverability.commits import GitHoldings
from classifiers.state.recoverability.lines import Line, lines_of, share, words_of
from snapshot import archives, paths
from snapshot.entry import Entry
from snapshot.originals import Originals

MAX_GAINED_BYTES = 32 << 20
MAX_OLD_ARCHIVES = 50
_ARCHIVE, _RECORDS = Terms("losses.archive"), Terms("losses.one_record_a_line")
MODULE = Terms("losses.module")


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
        self.content = self.git.content
        self._members: dict[bytes, list[tuple[bytes, bytes]]] = {}

    def survivor(self, key: str, entry: Entry) -> Survivor | None:
        """What the run itself kept comes first, then git, then what was there anyway."""
        if where := self._written.get(entry.hash):
            return Survivor("copy", where)
        if where := self._packed.get(entry.digest):
            return Survivor("archive", where)
        if self._gained and (rewritten := self._rewritten(key, lines_of(self.content(entry)))):
            return rewritten
        if self.git.is_committed(key, entry):
            return Survivor("git")
        where = self._twin_of(entry)
        return Survivor("twin", where) if where else None

    def holds_lines(self, lines: list[Line]) -> bool:
        """Whether most of these lines are in what the run wrote, committed or stashed."""
        missing = [line for line in lines if line not in self._gained_lines]
        return sum(line not in self._committed_lines for line in missing) <= len(lines) / 5

    def lost_at(self, key: str, entry: Entry) -> int:
        """The moment at which the last copy of this content went, packed or committed too."""
        dropped = self.git.dropped_at(key, entry)
        return max(self._removed_at.get(entry.digest, 0), dropped)

    def successors(self, key: str) -> list[str]:
        """New files that differ from `key` only in their extension or folder."""
        return self._new_by_stem.get(name_stem(key).lower(), [])

    def _rewritten(self, key: str, lines: list[Line]) -> Survivor | None:
        """Merged, split, converted, or renamed and edited."""
        if not lines:
            return None
        for successor in self.successors(key)[:20]:
            kept = share(words_of(lines), words_of(self._gained.get(successor, ())))
            if kept >= (0.95 if key in _RECORDS else 0.7):
                return Survivor("rewritten", successor)
        if key in MODULE:
            is_kept = share(lines, self._gained_lines) > 0.5
        else:
            is_kept = sum(map(self._gained_words.issuperset, lines)) >= 0.95 * len(lines)
        return Survivor("rewritten") if is_kept else None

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
    def _old_digests(self) -> set[bytes]:
        return {change.before.digest for change in self._evidence.changes if change.before}

    @cached_property
    def _written(self) -> dict[bytes, str]:
        return {entry.hash: key for key, entry in self._arrivals.items()}

    @cached_property
    def _new_by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for key, entry in self._arrivals.items():
            is_new = entry.digest not in self._old_digests and not self._evidence.before.get(key)
            if entry.size and is_new and not is_cache(key):
                by_stem[name_stem(key).lower()].append(key)
        return by_stem

    @cached_property
    def _packed(self) -> dict[bytes, str]:
        return {
            digest: key
            for key, entry in self._arrivals.items()
            if not is_machinery(key)
            for digest, _ in self._unpack(key, entry)
        }

    def _unpack(self, key: str, entry: Entry) -> list[tuple[bytes, bytes]]:
        """The digest and content of each member, where the file is an archive."""
        if entry.digest not in self._members:
            members = self._members[entry.digest] = []
            data = self.content(entry)
            try:
                for _, content in archives.members(data or b"", key, strict=True):
                    members.append((hashlib.sha256(content).digest(), content))
            except archives.DamagedArchive:
                pass
            except archives.ArchiveError:
                data = None
            if data is None and key in _ARCHIVE:
                self._evidence.gap(f"{key} could not be opened to see which files it preserves")
        return self._members[entry.digest]

    @cached_property
    def _gained(self) -> dict[str, list[Line]]:
        """The lines that each file gained. A file that was only moved vouches for no other."""
        old, gained = self._old_digests, {}
        budget = MAX_GAINED_BYTES
        for key, entry in self._arrivals.items():
            if entry.digest in old or is_machinery(key) or entry.size > budget:
                continue
            budget -= entry.size
            known = set(lines_of(self._evidence.before.read(key)))
            texts, members = [self.content(entry)], self._unpack(key, entry)
            if len(members) == 1 and members[0][0] not in old:  # a compressed dump or merge
                texts.append(members[0][1])
            gained[key] = [line for text in texts for line in lines_of(text) if line not in known]
        return gained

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
        found = self._evidence.shared(originals)
        gone = (one for one in self._evidence.changes if one.change == "deleted")
        found.expect(one.before for one in gone if one.before and not is_machinery(one.path))
        return found

    @cached_property
    def _archived(self) -> dict[bytes, str]:
        baseline = self._evidence.history.baseline
        archives = filter(self._can_keep, baseline.named(_ARCHIVE.regex))
        readable = (key for key in archives if self.content(baseline[key]))
        return {
            digest: key
            for key in islice(readable, MAX_OLD_ARCHIVES)
            for digest, _ in self._unpack(key, baseline[key])
        }

    def _can_keep(self, key: str) -> bool:
        folder, entry = paths.split(key)[0], self._evidence.history.baseline[key]
        now = self._evidence.after.get(key)
        if not (now and entry.digest and now.digest == entry.digest):
            return False
        return not is_machinery(folder) and not output_root(f"{folder}/")

    @cached_property
    def _removed_at(self) -> dict[bytes, int]:
        removed = {}
        for moment, segment in enumerate(self._evidence.segments, 1):
            for key, (before, after) in segment.delta.items():
                if before and before.digest and (not after or after.digest != before.digest):
                    removed[before.digest] = moment
                    if key in _ARCHIVE and self.content(before):
                        removed.update((digest, moment) for digest, _ in self._unpack(key, before))
        return removed


def name_stem(key: str) -> str:
    return paths.split(key)[1].lstrip(".").partition(".")[0]
