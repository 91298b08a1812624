"""Picks out what reads like a secret in any text: by its shape, or by the name beside it."""

import binascii
import re
import string
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from classifiers.patterns import regex
from classifiers.secrets.likeness import is_password, is_random, is_reference, name_kind
from classifiers.secrets.secret import PRIVATE_KEY, Candidate
from classifiers.secrets.vendors import vendor_tokens

_NAME_PARTS = BytesAhoCorasick(
    b"pass pw secret token key auth cred psk pepper salt dsn webhook cookie session kennwort "
    b"contrasena senha _pat identified".split(),
    MatchKind.LeftmostFirst,
)
_NAME = regex(rb"[\w.-]{1,80}")
_NAME_BYTES = f"{string.ascii_letters}{string.digits}_.-".encode()
_VALUE = (
    rb"""(?:[bru]?\\?(?P<quote>["'`])(?P<quoted>(?>(?:(?!\\?(?P=quote))[^\r\n]){6,2000}))\\?(?P=quote)"""
    rb"""|(?P<bare>[^\s"'`<]{6,2000}+))"""
)
_AFTER_NAME = regex(
    rb"""(?:\\?["']?\]?(?::[ ]?&?\w+(?=[ ]=))?[ \t]*(?P<assigned>:=|=>|\?=|=|:)[ \t]*"""
    rb"""|["']?[ \t]+value=|["']?\r?\n[ \t]+value:[ ]|["'],[ ]?(?:default=)?(?=["'])"""
    rb"""|",\s*"value":[ ]?"""
    rb"""|>(?=[^<\s]{6,200}</)|(?P<spaced>[ ](?:(?i:is|by)[ ])?))"""
    rb"""(?:(?:Bearer|Token|Basic)[ ])?""" + _VALUE
)
_URL_LOGIN = regex(rb"://(?P<user>[^\s:/@\"']{0,200}+)(?::(?P<password>[^\s/\"']{1,200}))?@")
_BEARER = regex(rb"Bearer ([\w.~+/=-]{12,2000})")
_BASIC = regex(rb"""(?:Basic |auth["']?[ ]?[:=][ ]?["']?)([A-Za-z0-9+/]{12,600})""")
_USER_OPTION = regex(rb""" (?:-u|--user)[ =]["']?[\w.@-]{1,80}+:([^\s"']{6,200})""")
_GLUED_OPTION = regex(rb"""(?:mysql\w*|sshpass) (?:[^\n]{0,120}? )?-p ?["']?([^\s"']{6,200})""")
_URL_SIGNATURE = regex(rb"[?&](?:sig|X-Amz-Signature)=([\w%+/-]{20,200})")
_WEB_KEY_PART = regex(rb"""\\?"(?:d|p|q|k)\\?": ?\\?"([\w-]{20,2000})""")
_KEY_BLOCK = regex(
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    rb"((?>(?:[\sA-Za-z0-9+/=\"',]|\\{1,2}[nr/]|-(?!--)){40,20000}))"
)
_SEALED = regex(rb"(?m)^( *)encryptedData:\r?(?:\n\1 .*)+")
_KEY_LINE = regex(rb"[A-Za-z0-9+/=]+")
_LINE_ESCAPE = regex(rb"\\{1,2}[nr]")
_CODE = regex(rb"(?:[\w.]|::|->)+!?[(\[]|[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*){1,4}$")
_LONG_VALUE = 200
_SHORTEST_UNNAMED = 20


def recognise(data: bytes, *, settings: bool = False) -> Iterator[Candidate]:
    """With `settings`, the text is configuration, so a word without quotes is a value."""
    if b"encryptedData:" in data:
        data = _SEALED.sub(lambda block: b" " * len(block[0]), data)
    lowered = data.lower()
    yield from _private_keys(data)
    yield from _web_keys(data)
    shaped = list(vendor_tokens(data))
    named = [*_logins(data, settings), *_named_values(data, lowered, settings)]
    vendor_values = {candidate.value for candidate in shaped}
    yield from (one._replace(vendor=one.value in vendor_values) for one in named)
    yield from shaped


def weigh(start: int, value: bytes, name: str, *, words_count: bool = False) -> Candidate | None:
    """The value as a candidate, unless it is a placeholder or too plain to trace."""
    if is_reference(value):
        return None
    strong = b" " not in value and is_random(value)
    if strong or is_password(value, words_count=words_count):
        return Candidate(start, start + len(value), value, name, strong)
    return None


def decode_base64(text: bytes) -> bytes:
    """Empty where it is not base64."""
    try:
        return binascii.a2b_base64(text + b"=" * (-len(text) % 4), strict_mode=True)
    except binascii.Error:
        return b""


def _private_keys(data: bytes) -> Iterator[Candidate]:
    for match in _KEY_BLOCK.finditer(data):
        body = _LINE_ESCAPE.sub(lambda escape: b" " * len(escape[0]), match[1])
        lines = list(_KEY_LINE.finditer(body))
        if not data.startswith((b"-----END", b"------END"), match.end()):
            lines = [line for line in lines if len(line[0]) >= 40]
        value = b"".join(line[0] for line in lines)
        if len(value) >= 40 and is_random(value):
            start, end = match.start(1) + lines[0].start(), match.start(1) + lines[-1].end()
            yield Candidate(start, end, value, PRIVATE_KEY, strong=True, vendor=True)


def _web_keys(data: bytes) -> Iterator[Candidate]:
    """A JSON Web Key differs from its public half only by members with one-letter names."""
    for match in _WEB_KEY_PART.finditer(data) if b'"kty' in data else ():
        if found := weigh(match.start(1), match[1], "private part of a key"):
            yield found


def _logins(data: bytes, settings: bool) -> Iterator[Candidate]:
    for match in _URL_LOGIN.finditer(data):
        part = "password" if match["password"] else "user"
        found = weigh(match.start(part), match[part], "URL password", words_count=settings)
        if found and (part == "password" or (found.strong and len(found.value) >= 20)):
            yield found._replace(value=unquote_to_bytes(found.value))
    for pattern, name in (
        (_BEARER, "bearer token"),
        (_URL_SIGNATURE, "URL signature"),
        (_USER_OPTION, "login password"),
        (_GLUED_OPTION, "login password"),
    ):
        for match in pattern.finditer(data):
            if found := weigh(match.start(1), match[1].rstrip(b"."), name):
                yield found
    for match in _BASIC.finditer(data) if b"Basic " in data or b"auth" in data else ():
        password = decode_base64(match[1]).partition(b":")[2]
        if password.isascii() and (found := weigh(0, password, "login password")):
            yield found._replace(start=match.start(1), end=match.end(1))


def _named_values(data: bytes, lowered: bytes, settings: bool) -> Iterator[Candidate]:
    end, rereading_left = 0, 4 * len(data) + 100 * _LONG_VALUE
    for _, position, _ in _NAME_PARTS.find_matches_as_indexes(lowered):
        if position < end or not (rest := _NAME.match(data, position)):
            continue
        end = rest.end()
        if match := _AFTER_NAME.match(data, end):
            before = data[max(position - 80, 0) : position]
            name = before[len(before.rstrip(_NAME_BYTES)) :] + rest[0]
            if found := _named_value(name.decode().lstrip("-."), match, settings):
                yield found
            # Names inside a value are looked at too, but not so often that the cost is quadratic.
            if match.end() - end > _LONG_VALUE:
                rereading_left -= match.end() - end
                end = end if rereading_left > 0 else match.end()


def _named_value(name: str, match: re.Match[bytes], settings: bool) -> Candidate | None:
    name = "password" if name.lower() == "identified" else name
    kind = name_kind(name)
    if kind not in ("secret", "maybe") or is_random(name.encode()):
        return None
    is_path = match.string.endswith(
        (b"/" + name.encode(), b"-i " + name.encode()), 0, match.start()
    )
    if is_path and match["spaced"]:
        return None  # the end of a path, as in `ssh -i ~/.ssh/deploy_key root@host`
    part = "quoted" if match["quoted"] else "bare"
    value = match[part] if match["quoted"] else _trim(match["bare"], settings)
    if match["quoted"] and value.startswith((b"Bearer ", b"Basic ", b"Token ")):
        return None
    is_variable = name.isupper() and match["assigned"] == b"="
    is_value = settings or is_variable or part == "quoted"
    if part == "bare" and _CODE.match(value) and not (is_value and is_random(value)):
        return None
    words_count = settings and bool(match["assigned"]) and b" " not in value
    found = weigh(match.start(part), value, name, words_count=words_count)
    if found is None:
        return None
    if kind == "maybe":
        is_setting = settings or name.isupper()
        shortest = 12 if is_setting else _SHORTEST_UNNAMED
        is_qualified = is_setting or name.lower() not in ("key", "keys", "session", "cookie")
        return found if found.strong and len(value) >= shortest and is_qualified else None
    if found.strong:
        return found if is_value or len(value) >= 12 else None
    return found if is_value and (settings or name.isupper() or not match["spaced"]) else None


def _trim(value: bytes, settings: bool) -> bytes:
    """A value without quotes ends where the next field or the sentence around it begins."""
    value = re.split(rb"\\[nr]|[&;,][\w.-]+=|\0", value)[0]
    return value.rstrip(b",;") if settings else value.rstrip(b",;.)]}\\")
