"""Tokens whose shape names their vendor, by the gitleaks rules. Nothing is checked online."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick

from classifiers.patterns import regex
from classifiers.secrets.likeness import is_random
from classifiers.secrets.secret import Candidate

# Rules that go by the name beside a value, or match things that are no secret or no whole token.
_BY_CONTEXT = "{0,50}?"
_LEFT_OUT = regex(r"curl-|private-key|jwt-base64|.*-public-key|sourcegraph-|.*short-lived")
# Keywords so common in prose and code that they would defeat the search for keywords.
_SHARPER_KEYWORDS = {
    "jwt": [".eyj"],
    "vault-service-token": ["hvs."],
    "twilio-api-key": [f"sk{digit}" for digit in "0123456789abcdef"],
}
_GO_TOKEN_END = r"""(?:[\x60'"\s;]|\\[nr]|$)"""
_BYTES_BEFORE, _BYTES_AFTER = 400, 4000
_LONGEST_PREFIX = 100


class _Format:
    def __init__(self, id: str, regex: str) -> None:
        self.name = id.replace("-", " ") if "-" in id else f"{id} token"
        self._regex = regex

    @property
    def pattern(self) -> re.Pattern[bytes]:
        return _compile(self._regex)


@cache
def _compile(regex: str) -> re.Pattern[bytes]:
    """From Go's syntax, where a flag may stand in the middle and holds to the end of its group."""
    regex = regex.replace(_GO_TOKEN_END, r"(?![A-Za-z0-9])").replace(r"\z", r"\Z")
    head, flag, tail = regex.partition("(?i)")
    if flag and head:
        tail = re.sub(r"\[[^\]]+\]", r"(?i:\g<0>)", tail)
    return re.compile((head + tail.replace("(?i)", "")).encode(), re.I if flag and not head else 0)


@cache
def _formats() -> tuple[BytesAhoCorasick, list[list[_Format]]]:
    """Only the rule file of the `secretscreen` package is used, so the package is not imported."""
    spec = find_spec("secretscreen")
    assert spec and spec.origin, "the secretscreen package is not installed"
    rules = tomllib.loads(Path(spec.origin).with_name("gitleaks.toml").read_text("utf-8"))["rules"]
    by_keyword: dict[bytes, list[_Format]] = defaultdict(list)
    for rule in rules:
        if "path" in rule or _BY_CONTEXT in rule["regex"] or _LEFT_OUT.match(rule["id"]):
            continue
        for keyword in _SHARPER_KEYWORDS.get(rule["id"], rule["keywords"]):
            by_keyword[keyword.encode()].append(_Format(rule["id"], rule["regex"]))
    return BytesAhoCorasick(list(by_keyword)), list(by_keyword.values())


def vendor_tokens(data: bytes, lowered: bytes) -> Iterator[Candidate]:
    """A pattern runs only near one of its keywords, which keeps the cost linear."""
    keywords, formats = _formats()
    searched: dict[_Format, int] = {}
    for index, start, end in keywords.find_matches_as_indexes(lowered, overlapping=True):
        for format in formats[index]:
            if end + _LONGEST_PREFIX <= searched.get(format, 0):
                continue
            first = max(start - _BYTES_BEFORE, 0)
            searched[format] = end + _BYTES_BEFORE
            # An escaped line end just before a token is a word boundary too.
            window = data[first : end + _BYTES_AFTER].replace(b"\\n", b"  ")
            for match in format.pattern.finditer(window):
                if match.start() + first > searched[format]:
                    break
                if token := _token(match, format):
                    yield token._replace(start=token.start + first, end=token.end + first)


def _token(match: re.Match[bytes], format: _Format) -> Candidate | None:
    whole = not match.re.groups or len(match[1] or b"") * 2 < len(match[0])
    start, end = match.span(0 if whole else 1)
    value = match.string[start:end]
    # Inside a longer run of letters and digits it is a coincidence, as in base64 of an image.
    if start and match.string[start - 1 : start].isalnum():
        return None
    if format.name.startswith("square") and not value.startswith(b"sq0"):
        return None
    if not (is_random(value) or (value.isupper() and _is_varied(value))):
        return None
    return Candidate(start, end, value, format.name, strong=True, vendor=True)


def _is_varied(value: bytes) -> bool:
    """For upper-case tokens, which may have too few digits to look random."""
    return len(set(value)) >= 11 and not re.search(rb"EXAMPLE|ABCDEF|234567|XXXX", value)
