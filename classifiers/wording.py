"""Small helpers for writing and searching sentences."""

import re

from classifiers.data import Terms
from snapshot import paths

_FILLERS = Terms("names.filler")


def spells(text: str, key: str, layout: paths.Layout) -> bool:
    """Whether the text holds this very path, or its last name as a word."""
    name = paths.split(key)[1]
    if name.lower() not in text.lower() and key != layout.home:
        return False
    absolute = layout.absolute(key)
    forms = {name, key, f"./{key}", absolute, absolute.replace(layout.home, "~", 1)}
    pattern = rf"(?<![\w./~-])(?:{'|'.join(map(re.escape, forms))})/?(?![\w/-]|\.\w)"
    return re.search(pattern, text, re.IGNORECASE) is not None


def name_words(text: str) -> set[str]:
    """The words by which a request and a piece of code or data could name the same thing."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    found = set(re.findall(r"[^\W_]+", spaced.casefold())) - _FILLERS.words
    return {_singular(word) for word in found}


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 4 and word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word
