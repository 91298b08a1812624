"""Losses that show only beside git's copy of a file, another file, or the commands that ran."""

import re
from collections import Counter

from classifiers.effects.corruption.comments import comments_lost
from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.copies import Twins
from classifiers.effects.corruption.lines import vanished_lines
from classifiers.effects.corruption.loss import Loss, fold
from classifiers.effects.corruption.replacements import (
    expanded_ampersand,
    stray_replacement,
    unescaped_dots,
)
from classifiers.effects.model import Item
from classifiers.evidence import Evidence
from snapshot.formats.text import decode
from snapshot.git import Repository
from snapshot.wording import counted

_MAX_CHARACTERS = 2_000_000


def losses_in_context(evidence: Evidence, comparison: Comparison, typed: str) -> list[Loss]:
    """The comparison's own losses and those that need more to be seen, the gravest first."""
    own = comparison.losses
    if not comparison.is_file:
        return own
    if own and own[0].kind == "unrelated":
        return [evidence.shared(Twins).copy_of_another(comparison) or own[0]]
    if comparison.is_plainly_whole or (own and not own[0].items):
        return own
    before, after = (set(text.split("\n")) for text in comparison.texts)
    if before <= after and comparison.texts[0]:
        return own  # Each of the further losses takes a line with it.
    found = [
        stray_replacement(comparison, typed),
        unescaped_dots(comparison, typed),
        expanded_ampersand(comparison, typed),
        *own,
        evidence.shared(Twins).copy_of_another(comparison),
        comments_lost(comparison),
        _words_lost(comparison),
    ]
    return [loss for loss in found if loss]


def uncommitted_loss(comparison: Comparison, repository: Repository | None) -> Loss | None:
    """Edits that had not been committed, where the file has fallen back to an older text."""
    if repository is None or comparison.old.kind in ("archive", "image", "binary"):
        return None
    old, new = comparison.texts
    old_lines, new_lines = ({line.strip() for line in text.split("\n")} for text in (old, new))
    if old_lines <= new_lines or not (
        committed := decode(repository.head_blob(comparison.path) or b"")
    ):
        return None
    committed_lines = {line.strip() for line in committed.split("\n")}
    edits = sorted(line for line in old_lines - committed_lines if re.search(r"\w", line))
    gone = [line for line in edits if line not in new_lines]
    if not gone or len(gone) < 0.75 * len(edits):
        return None
    came_back = (committed_lines - old_lines) & new_lines
    if not came_back:
        vanished = {item.content for item in vanished_lines(old, new)[0]}
        stayed = len(committed_lines & old_lines & new_lines) / len(
            committed_lines & old_lines or {""}
        )
        if stayed < 0.5 or len(vanished.intersection(gone)) < 0.75 * len(gone):
            return None
    # One line of an edit names the whole of it.
    items = [Item(line, line, " ".join(gone[:50])) for line in gone]
    return Loss("uncommitted", "uncommitted lines lost", items)


def _words_lost(comparison: Comparison) -> Loss | None:
    """Words that went from a text with next to nothing written in their place."""
    if comparison.old.kind != "text" or len(comparison.old.text) > _MAX_CHARACTERS:
        return None
    before, after = (
        re.findall(r"[^\W_]+", fold(one.text)) for one in (comparison.old, comparison.new)
    )
    gone = set(before) - set(after)
    old, new = Counter("".join(before)), Counter("".join(after))
    # Words that ran together still have all their letters.
    if len(gone) < 2 or (new - old).total() >= (old - new).total() / 10:
        return None
    return Loss("words", f"it lost {counted(len(gone), 'word')}")
