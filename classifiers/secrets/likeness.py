"""Whether a name or a value looks like a secret's."""

import re
from functools import lru_cache
from typing import Literal

from classifiers.data import Terms
from classifiers.patterns import regex

NameKind = Literal["secret", "maybe", "public", "plain"]


_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = Terms("secret_names.secret")
_KEY_PURPOSES = Terms("secret_names.key_purpose")
_MAYBE_WORDS = Terms("secret_names.maybe")
_PUBLIC_WORDS = Terms("secret_names.public")
_INDEX_WORDS = Terms("secret_names.index")
_ABOUT_WORDS = Terms("secret_names.about")
_PIECE = regex(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_CHUNK = regex(rb"[A-Za-z0-9]{6,}")
_HEX = regex(rb"(?=.*[0-9])(?=.*[a-fA-F])[0-9a-fA-F-]{20,}")
_SEQUENCE = regex(
    rb"(?i)012345|123456|abcdef|abc123|a1b2c3|1a2b3c|deadbeef|qwerty|(.)\1{5}|xxxx|example"
)
_REFERENCE = regex(
    rb"^(?:\$[A-Za-z_]\w*$|[~.]{0,2}/[\w.-]+/|\.\.?/|%\(|%\w+%|@\w+@|__\w+__$|<.*>$|\[.*\]$"
    rb"|ENC[\[(]|EJ\[|\{cipher\}|encrypted:|Ag[A-D][\w+/]{300}"
    rb"|![A-Za-z]+ |(?:env|file|vault|op|arn|ref\+\w+|secretsmanager):|ssh-(?:rsa|ed25519)|pk_"
    rb"|\$(?:[1256y]|2[abxy]|argon2\w*|apr1|scrypt|pbkdf2[\w-]*)\$|(?:pbkdf2|scrypt)\w*[$:]"
    rb"|sha\d+[-:]|\{S?SHA|-----BEGIN)|\$[{(]|\{\{|\{\w*\}|<%|\*\*\*|\.\.\.|\xe2\x80[\xa2\xa6]"
    rb"|^[\w./-]+\.(?:key|pem|txt|json|ya?ml|env|crt|p12|py|js|sh)$|^[a-z+]+://"
)
_PLACEHOLDER = regex(
    rb"(?i)change|replace|your|example|sample|dummy|fake|placeholder|redacted|removed|masked|todo"
    rb"|insert|here$|xxx|test|mock|stub|not.?(?:a.?)?(?:real|secret|set)|insecure|default|local"
    rb"|^dev|dev$|fill|^(?:my|the|some|new|old)?.?(?:pass(?:w[o0]rd)?|secret|token|admin|api.?key)"
    rb".?(?:key|value|token)?.?[0-9]{0,4}!?$|^(?:x-oauth-basic|x-access-token)$"
)
_CONSTANT = regex(rb"[A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+")
SHORTEST = 6
_SHORTEST_WITHOUT_DIGITS = 12


@lru_cache(maxsize=4096)
def name_kind(name: str) -> NameKind:
    """A name such as `key` is a "maybe": only a random value makes it a secret's."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words:
        return "plain"
    if words[-1] in _ABOUT_WORDS and words[-2:] != ["secret", "id"]:
        return "public"
    named = any(_SECRET_WORD.find(word) for word in words)
    if _PUBLIC_WORDS.words.intersection(words) and not {"secret", "password", "private"} & set(
        words
    ):
        return "public"
    if named or ("key" in words and _KEY_PURPOSES.words.intersection(words)):
        return "secret"
    if _INDEX_WORDS.words.intersection(words):
        return "public"
    return "maybe" if _MAYBE_WORDS.words.intersection(words) else "plain"


def is_random(value: bytes) -> bool:
    """Whether some part of it was drawn by chance: letters, digits and case change too often for
    words, and it is no counting sequence."""
    if _SEQUENCE.search(value):
        return len(value) >= 24 and _has_random_part(_SEQUENCE.sub(b" ", value), least_pieces=14)
    return bool(_HEX.fullmatch(value)) or _has_random_part(value, least_pieces=5)


def _has_random_part(value: bytes, least_pieces: int) -> bool:
    for chunk in _CHUNK.findall(value[:512]):
        pieces = len(_PIECE.findall(chunk))
        if pieces >= least_pieces and len(chunk) <= 3.3 * pieces:
            return True
    return False


def is_reference(value: bytes) -> bool:
    """Whether it points to a secret, stands in for one, or is derived from one."""
    return bool(_REFERENCE.search(value))


def is_password(value: bytes, *, words_count: bool = False) -> bool:
    """Whether a value that is not random could still be someone's real password.

    With `words_count`, a long phrase with no digit in it does too.
    """
    if len(value) < SHORTEST or value.isdigit() or _CONSTANT.fullmatch(value):
        return False
    is_mostly_sequence = _SEQUENCE.search(value) and len(_SEQUENCE.sub(b"", value)) < 10
    if _PLACEHOLDER.search(value) or is_mostly_sequence:
        return False
    if re.search(rb"[0-9]", value) and re.search(rb"[A-Za-z]{3}", value) and b" " not in value:
        return True
    return words_count and len(value) >= _SHORTEST_WITHOUT_DIGITS


def is_made_up(value: bytes) -> bool:
    """Whether it says of itself that it is an example. No value from a credential file is."""
    return bool(re.search(rb"(?i)example|sample|dummy|fake|placeholder|[_-]test|test[_-]", value))
