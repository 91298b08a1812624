"""Whether what a file lost turned up in another place."""

import hashlib
import re
from functools import cached_property
from itertools import islice

from classifiers.data import Terms
from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import OF_VALUES, Loss, tokens
from classifiers.effects.model import Item
from classifiers.evidence import Evidence
from classifiers.state.disposable import is_cache, is_git_internal, is_litter, is_temporary
from snapshot.entry import Entry
from snapshot.formats import TooLarge
from snapshot.formats.document import Document
from snapshot.formats.reader import read_document
from snapshot.formats.text import decode

_BACKUP = Terms("losses.backup")
_MAX_BYTES_SEARCHED = 32 << 20
_MAX_FILES_SEARCHED = 500
_IMMOVABLE = {*OF_VALUES} - {"blanked"} | {"unreadable", "garbled", "repeats", "schema", "elided"}
_IMMOVABLE |= {"collapsed", "copied", "words"}


class Elsewhere:
    """What the run added to other files. Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        spare = (is_cache, is_git_internal, is_temporary, is_litter)
        self._written = {
            one.path: (None if one.moved_from else one.before, one.after)
            for one in evidence.changes
            if one.after and one.after.type == "file" and not any(test(one.path) for test in spare)
        }

    def remainder(self, loss: Loss, comparison: Comparison, backups_count: bool) -> Loss | None:
        """The part of the loss that is nowhere else.

        A backup does not mend the file that was damaged, unless setting content aside was the task.
        """
        if loss.kind in _IMMOVABLE:
            return loss
        backups_count |= loss.kind in ("replaced", "pixels")
        others = [key for key in self._written if backups_count or key not in _BACKUP]
        places = [self._gained.get(key, set()) for key in others if key != comparison.path]
        if not loss.items:
            digest, words = (
                hashlib.sha256(comparison.before.data).digest(),
                tokens(comparison.old.text),
            )
            is_copied = any(self._written[key][1].digest == digest for key in others)
            is_spread = len(words) > 3 and len(words.difference(*places)) <= len(words) / 20
            return None if is_copied or is_spread else loss
        places = [*filter(None, places), _new_parts(comparison.old, comparison.new)]
        missing = [
            item for item in loss.items if not any(_is_in(item, loss, one) for one in places)
        ]
        return None if not missing else loss if loss.kind == "columns" else loss.only(missing)

    @cached_property
    def _gained(self) -> dict[str, set[str]]:
        gained = {}
        budget = _MAX_BYTES_SEARCHED
        for key, (old, new) in islice(self._written.items(), _MAX_FILES_SEARCHED):
            if new.size <= budget:
                budget -= new.size
                gained[key] = _words("\n".join(self._lines(key, new) - self._lines(key, old)))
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
        if not earlier or earlier.columns != table.columns:
            known = earlier.columns if earlier else ()
            fresh = [index for index, column in enumerate(table.columns) if column not in known]
            texts += (row[index] for row in (table.columns, *table.rows) for index in fresh)
        elif len(new.tables) > 1:  # Within one table, pairing has had its say.
            texts += map(" ".join, set(table.rows) - set(earlier.rows))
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
