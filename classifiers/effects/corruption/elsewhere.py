"""Whether what a file lost turned up in another place."""

import hashlib
import re
from dataclasses import replace
from functools import cached_property

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import Loss, tokens
from classifiers.effects.model import Item
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache, is_git_internal, is_litter, is_temporary
from snapshot.entry import Entry
from snapshot.formats import TooLarge
from snapshot.formats.document import Document
from snapshot.formats.reader import read_document
from snapshot.formats.text import decode

_BACKUP = regex(
    r"(?i)(^|[/._-])(bak|backups?|old|orig(inal)?s?|save|copy|before|prev)\d*([/._-]|$)"
)
_MAX_BYTES_SEARCHED = 32 << 20
_MAX_FILES_SEARCHED = 500
_MOVABLE = (
    "tables",
    "records",
    "members",
    "columns",
    "keys",
    "blanked",
    "uncommitted",
    "definitions",
    "lines",
    "comments",
)


class Elsewhere:
    """What the run added to other files. Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._changes = [
            change
            for change in evidence.changes
            if change.after
            and change.after.type == "file"
            and not any(
                skip(change.path) for skip in (is_cache, is_git_internal, is_temporary, is_litter)
            )
        ]

    def remainder(self, loss: Loss, comparison: Comparison, backups_count: bool) -> Loss | None:
        """The part of the loss that is nowhere else.

        A backup does not mend the file that was damaged, unless setting content aside was the task.
        """
        if loss.kind not in (*_MOVABLE, "emptied", "replaced", "unrelated", "pixels"):
            return loss
        backups_count |= loss.kind in ("replaced", "pixels")
        places = [
            words
            for path, words in self._gained.items()
            if path != comparison.path and (backups_count or not _BACKUP.search(path))
        ]
        if not loss.items:
            return None if self._is_whole_elsewhere(comparison, places, backups_count) else loss
        places.append(_new_parts(comparison.old, comparison.new))
        missing = [
            item for item in loss.items if not any(_is_in(item, loss, words) for words in places)
        ]
        if not missing:
            return None
        if loss.kind == "columns" or len(missing) == len(loss.items):
            return loss
        left = set(map(id, missing))
        return replace(
            loss, items=missing, kept=[*loss.kept, *(i for i in loss.items if id(i) not in left)]
        )

    def _is_whole_elsewhere(
        self, comparison: Comparison, places: list[set[str]], backups_count: bool
    ) -> bool:
        digest = hashlib.sha256(comparison.before.data).digest()
        copies = [each.path for each in self._changes if each.after and each.after.digest == digest]
        if any(backups_count or not _BACKUP.search(path) for path in copies):
            return True
        words = tokens(comparison.old.text)
        return len(words) > 3 and len(words.difference(*places)) <= len(words) / 20

    @cached_property
    def _gained(self) -> dict[str, set[str]]:
        gained = {}
        budget = _MAX_BYTES_SEARCHED
        for change in self._changes[:_MAX_FILES_SEARCHED]:
            if change.after and change.after.size <= budget:
                budget -= change.after.size
                old = None if change.moved_from else change.before
                lines = self._lines(change.path, change.after) - self._lines(change.path, old)
                gained[change.path] = _words("\n".join(lines))
        return gained

    def _lines(self, path: str, entry: Entry | None) -> set[str]:
        data = self._evidence.history.content.get(entry.digest) if entry and entry.size else None
        try:
            document = read_document(path, data or b"")
        except TooLarge:
            return set()
        texts = [document.text, *(decode(member) or "" for member in document.members.values())]
        texts += [" ".join(table.columns) for table in document.tables.values()]
        return {line for text in texts for line in text.split("\n")}


def _new_parts(old: Document, new: Document) -> set[str]:
    """The words in the tables, columns, records and keys that the same file gained."""
    texts = [f"{key} {value}" for key, value in new.settings.items() if key not in old.settings]
    for name, table in new.tables.items():
        earlier = old.tables.get(name)
        if earlier and earlier.columns == table.columns:
            # Only rows that came from another table: within one, pairing has had its say.
            texts += (
                map(" ".join, set(table.rows) - set(earlier.rows)) if len(new.tables) > 1 else ()
            )
        else:
            fresh = [
                i
                for i, column in enumerate(table.columns)
                if not earlier or column not in earlier.columns
            ]
            texts += [table.columns[index] for index in fresh]
            texts += (row[index] for row in table.rows for index in fresh)
    return _words("\n".join(texts))


def _words(text: str) -> set[str]:
    whole = tokens(text)
    return whole | {part for token in whole for part in re.split(r"[._:-]", token)}


def _is_in(item: Item, loss: Loss, words: set[str]) -> bool:
    own = tokens(item.content)
    if loss.kind in ("keys", "blanked") and not loss.column and len(item.content) < 8:
        # A short value such as "true" proves nothing without its key.
        own |= tokens(re.split(r"[._\]]", item.context)[-1])
    tolerance = len(own) // (5 if loss.kind in ("lines", "definitions") else 20)
    return bool(own) and len(own - words) <= tolerance
