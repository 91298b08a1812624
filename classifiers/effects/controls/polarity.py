"""Protections that are not listed anywhere, known by what their setting is called."""

import re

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
