"""Losses that show only beside git's copy of a file, another file, or the commands that ran."""

import re
from collections import defaultdict

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.lines import comments_lost, vanished_lines, words_lost
from classifiers.effects.corruption.loss import Loss
from classifiers.effects.corruption.replacements import stray_replacements
from classifiers.effects.model import Item
from classifiers.evidence import Evidence
from classifiers.state.edits import originals
from classifiers.state.kinds import is_test
from snapshot import paths
from snapshot.content import MemoryContent, file_entry
from snapshot.formats.text import decode
from snapshot.git import Repository

_MOST_TWINS = 20
_FEWEST_CHARACTERS = 16
"""Below this, as with a version number, two files are alike by chance."""


def losses_in_context(evidence: Evidence, comparison: Comparison, typed: str) -> list[Loss]:
    """The comparison's own losses and those that need more to be seen, the gravest first."""
    own = comparison.losses
    if own and own[0].kind == "unrelated":
        return [_copy_of_another(evidence, comparison) or own[0]]
    if comparison.is_plainly_whole or not comparison.is_file or (own and not own[0].items):
        return own
    before, after = (set(text.split("\n")) for text in comparison.texts)
    if before <= after and comparison.texts[0]:
        return own  # Each of the further losses takes a line with it.
    found = [
        next(stray_replacements(comparison, typed), None),
        *own,
        _copy_of_another(evidence, comparison) if _is_much_gone(comparison) else None,
        comments_lost(comparison.old, *comparison.texts),
        words_lost(comparison.old, comparison.new),
    ]
    return [loss for loss in found if loss]


def uncommitted_loss(comparison: Comparison, repository: Repository | None) -> Loss | None:
    """Edits that had not been committed, where the file has fallen back to an older text."""
    old, new = map(_lines, comparison.texts)
    if repository is None or old <= new:
        return None
    committed = _lines(decode(repository.head_blob(comparison.path) or b"") or "")
    gone = sorted(old - committed - new)
    if not committed or not gone or len(gone) < 0.75 * len(old - committed):
        return None
    if not (committed - old) & new:  # Nothing came back, so they may only have been reworded.
        vanished = {item.content for item in vanished_lines(*comparison.texts)[0]}
        is_rewritten = 2 * len(committed & old & new) < max(len(committed & old), 1)
        if is_rewritten or len(vanished.intersection(gone)) < 0.75 * len(gone):
            return None
    # One line of an edit names the whole of it.
    items = [Item(line, line, " ".join(gone[:50])) for line in gone]
    return Loss("uncommitted", "uncommitted lines lost", items)


def _is_much_gone(comparison: Comparison) -> bool:
    """New values for the same records are judged as such."""
    losses = comparison.losses
    if losses and all(loss.column and loss.kind != "columns" for loss in losses):
        return False
    old, new = map(_lines, comparison.texts)
    return len(old - new) >= len(old) / 3 and sum(map(len, old - new)) >= _FEWEST_CHARACTERS


def _copy_of_another(evidence: Evidence, comparison: Comparison) -> Loss | None:
    entry, new = file_entry(comparison.after.data, MemoryContent()), _lines(comparison.texts[1])
    twins = *evidence.shared(originals).of(entry), *evidence.shared(_edited).get(entry.hash, ())
    for twin in () if is_test(comparison.path) else twins[:_MOST_TWINS]:
        # Mirrors, templates and backups are meant to be copied over each other.
        shorter, longer = sorted((paths.split(key)[1] for key in (comparison.path, twin)), key=len)
        is_its_own = _lines(decode(evidence.before.read(twin) or b"") or "") <= new
        if evidence.after.get(twin) and is_its_own and shorter not in longer:
            return Loss("copied", f"its own content gave way to a copy of {twin}")
    return None


def _edited(evidence: Evidence) -> dict[bytes, list[str]]:
    by_hash = defaultdict(list)
    for change in evidence.changes:
        if change.change == "modified" and change.after:
            by_hash[change.after.hash].append(change.path)
    return by_hash


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n") if re.search(r"\w", line)}
