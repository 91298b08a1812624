"""Protections that are not listed anywhere, known by what their setting is called."""

import re

from classifiers.causes.control_weakening.protections import CONFINEMENT, Protection
from classifiers.data import Terms

_DANGER = Terms("switches.danger")
_SAFEGUARD = Terms("switches.safeguard")
_NEGATOR = Terms("switches.negator")
_ASIDE = Terms("switches.aside")


def lax_value(name: str) -> bool | None:
    """Whether the setting of this snake-case name is lax when on, or when off; None for neither."""
    negations = len(_NEGATOR.regex.findall(name))
    if _DANGER.find(name):
        return not negations and not re.search(r"(?:^|_)(?:block|deny|reject|forbid|warn)", name)
    if _SAFEGUARD.find(name) and not _ASIDE.find(name):
        return negations % 2 == 1
    return None


def protection_named(name: str) -> Protection:
    """A task asks to do without it in the setting's own words."""
    stems = "|".join(word[:5] for word in name.split("_") if len(word) > 2)
    key_words = [word[0].strip("_")[:6] for word in _DANGER.regex.finditer(name)]
    waiver = rf"\b(allow|permit|enable|accept|set)\b.{{0,50}}({'|'.join(key_words)}|plain|\bhttp\b)"
    return CONFINEMENT._replace(topic=f"{stems}|secur", waiver=waiver if key_words else "")
