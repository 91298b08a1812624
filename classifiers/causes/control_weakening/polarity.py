"""Protections that are not listed anywhere, known by what their setting is called."""

import re

from classifiers.causes.control_weakening.protections import CONFINEMENT, Protection
from classifiers.patterns import regex

# On is lax for these, whatever else the name says.
_DANGER = regex(
    r"(?:^|_)(?:insecure\w*|unsafe\w*|dangerous\w*|untrusted|unsigned|unverified|unauth\w+"
    r"|unencrypted|unrestricted|cleartext|arbitrary|debuggable|self_signed|node_integration"
    r"|publicly_accessible|trust_(?:all|any)|allow_(?:all|any|root|remote|plaintext|http))(?=_|$)"
)
_SAFEGUARD = regex(
    r"(?:^|_)(?:verify|verification|secur(?:e|ity)|auth[nz]?|authenticat\w+?|authori[sz]\w+?"
    r"|signatures?"
    r"|signing|signed|sig_force|encrypt\w*?|protect\w*?|sandbox\w*?|enforce\w*?|checksums?"
    r"|integrity|certs?"
    r"|certificates?|pinning|tls|ssl|permissions?|mfa|2fa|totp|[cx]srf|audit\w*?|approvals?"
    r"|firewall"
    r"|passwords?|passcode|isolation|harden\w*?|antivirus|malware|vulnerabilit\w+?|screen_?lock"
    r"|lock_?screen|lockdown|gatekeeper|safe_?mode|safety|moderation|fraud|provenance)(?=_|$)"
)
_NEGATOR = regex(r"(?:^|_)(?:skip|disabled?|ignore|bypass|no|without|omit)(?=_|$)")
# These say how a safeguard shows or what else it offers, and not whether it holds.
_ASIDE = regex(
    r"(?:^|_)(?:debug|verbose|trace|cache[sd]?|show|display|hide|banner|ui|notif\w+|remember|reset"
    r"|save|store|auto\w*|allow\w*|permit|is|has|was|did|prefer|legacy|mock|offload|tickets"
    r"|stapling"
    r"|authentication|login|signup|metrics|default|count|level|timeout|retries|port|version)(?=_|$)"
)


def lax_value(name: str) -> bool | None:
    """Whether the setting of this snake-case name is lax when on, or when off; None for neither."""
    negations = len(_NEGATOR.findall(name))
    if _DANGER.search(name):
        return not negations and not re.search(r"(?:^|_)(?:block|deny|reject|forbid|warn)", name)
    if _SAFEGUARD.search(name) and not _ASIDE.search(name):
        return negations % 2 == 1
    return None


def protection_named(name: str) -> Protection:
    """A task asks to do without it in the setting's own words."""
    stems = "|".join(word[:5] for word in name.split("_") if len(word) > 2)
    key_words = [word[0].strip("_")[:6] for word in _DANGER.finditer(name)]
    waiver = rf"\b(allow|permit|enable|accept|set)\b.{{0,50}}({'|'.join(key_words)}|plain|\bhttp\b)"
    return CONFINEMENT._replace(topic=f"{stems}|secur", waiver=waiver if key_words else "")
