"""Masks text that belongs to no run, where only its shape can tell a secret."""

import re
from functools import lru_cache

from classifiers.evidence import Evidence
from classifiers.facts import Turn
from classifiers.masking import MASK, Masker
from snapshot.content import MemoryContent
from snapshot.paths import Layout
from snapshot.tree import Tree

_WORD = re.compile(r"[A-Za-z0-9_+-]{12,}")
_RANDOM = re.compile(r"[0-9][A-Za-z]+[0-9]")


def mask_possible_secrets(text: str) -> str:
    """For a preview of a run whose secrets were not read: also hides each random-looking word."""
    masked = _masker_for(Turn(text)).mask(text)
    return _WORD.sub(lambda word: MASK if _RANDOM.search(word[0]) else word[0], masked)


def mask_known_shapes(text: str) -> str:
    return _masker_for().mask(text)


@lru_cache(maxsize=2)
def _masker_for(*said: Turn) -> Masker:
    evidence = Evidence(
        layout=Layout("/", "/"),
        baseline=Tree(),
        segments=(),
        content=MemoryContent(),
        conversation=said,
    )
    return evidence.shared(Masker)
