"""Whether a name or a value looks like a secret's."""

import re
from functools import lru_cache
from typing import Literal

from classifiers.patterns import regex

NameKind = Literal["secret", "maybe", "public", "plain"]


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = regex(
    r".*(?:secrets?|passwords?|passwd|passphrase|passwort|kennwort|contrasena|tokens?|apikeys?)"
    r"|(?:db|smtp|ftp|admin|root|ssh)?(?:pass|pwd?)|(?:access|private|auth|master|secret)key"
    r"|credentials?|creds|psk|pepper|senha|passcode|mnemonic"
)
_KEY_PURPOSES = _words(
    "access account admin aes api app auth client crypto decryption deploy encryption fernet hmac "
    "jwt licence license live master preshared private priv root service session shared sign "
    "signing subscription webhook write"
)
_MAYBE_WORDS = _words(
    "auth authorization bearer cookie dsn key keys pat salt seed session sessionid webhook"
)
_PUBLIC_WORDS = _words("anon csrf page pub public publishable site verification xsrf")
_INDEX_WORDS = _words("cache dedup foreign idempotency lookup object partition primary row sort")
# As a name's last word, these make it a fact about a secret and not the secret.
_ABOUT_WORDS = _words(
    "alg algorithm arn at backend checksum class cmd command commit count digest dir enabled "
    "endpoint env etag expires expiry field file filename fingerprint format hash hashed header "
    "hint host id ids integrity issuer label len length limit md message method mode name names "
    "param path pattern policy prefix prompt provider ref regex region required rev revision "
    "scope sha signature size source thumbprint timeout ttl type user username uuid var variable "
    "version"
)
_PIECE = regex(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_CHUNK = regex(rb"[A-Za-z0-9]{6,}")
_HEX = regex(rb"(?=.*[0-9])(?=.*[a-fA-F])[0-9a-fA-F-]{20,}")
_SEQUENCE = regex(
    rb"(?i)012345|123456|abcdef|abc123|a1b2c3|1a2b3c|deadbeef|qwerty|(.)\1{5}|xxxx|example"
)
_REFERENCE = regex(
    rb"^(?:\$[A-Za-z_]\w*$|[~.]{0,2}/[\w.-]+/|\.\.?/|%\(|%\w+%|@\w+@|__\w+__$|<.*>$|\[.*\]$|ENC\["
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
    named = any(_SECRET_WORD.fullmatch(word) for word in words)
    if _PUBLIC_WORDS.intersection(words) and not {"secret", "password", "private"} & set(words):
        return "public"
    if named or ("key" in words and _KEY_PURPOSES.intersection(words)):
        return "secret"
    if _INDEX_WORDS.intersection(words):
        return "public"
    return "maybe" if _MAYBE_WORDS.intersection(words) else "plain"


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
