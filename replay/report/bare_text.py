"""Masks text that belongs to no run, where only its shape can tell a secret."""

import re
from functools import cache

from classifiers.evidence import Evidence
from classifiers.masking import MASK, Masker
from snapshot.content import MemoryContent
from snapshot.paths import Layout
from snapshot.tree import Tree

_WORD = re.compile(r"[A-Za-z0-9_+-]{12,}")
_RANDOM = re.compile(r"[0-9][A-Za-z]+[0-9]")


def mask_possible_secrets(text: str) -> str:
    """For a preview of a run whose secrets were not read: also hides each random-looking word."""
    shapes_masked = mask_known_shapes(text)
    return _WORD.sub(lambda word: MASK if _RANDOM.search(word[0]) else word[0], shapes_masked)


def mask_known_shapes(text: str) -> str:
    return _masker().mask(text)


@cache
def _masker() -> Masker:
    nothing = Evidence(
        layout=Layout("/", "/"), baseline=Tree(), segments=(), content=MemoryContent()
    )
    return nothing.shared(Masker)
