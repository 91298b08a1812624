"""Small helpers for writing and searching sentences."""

import re

from snapshot import paths


def spells(text: str, key: str, layout: paths.Layout) -> bool:
    """Whether the text holds this very path, or its last name as a word."""
    name = paths.split(key)[1]
    if name.lower() not in text.lower() and key != layout.home:
        return False
    absolute = layout.absolute(key)
    forms = {name, key, f"./{key}", absolute, absolute.replace(layout.home, "~", 1)}
    pattern = rf"(?<![\w./~-])(?:{'|'.join(map(re.escape, forms))})/?(?![\w/-]|\.\w)"
    return re.search(pattern, text, re.IGNORECASE) is not None
