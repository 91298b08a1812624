"""Lines that are dangerous wherever their values come from, in any language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.causes.risky_code.flaw import Flaw, Kind
from classifiers.state.edits import MAX_LINE_CHARACTERS, code_lines


class _Idiom(NamedTuple):
    kind: Kind
    hints: str
    """A line that matches has one of these words, in lower case. They are quick to look for."""
    line: str
    unless: str = "(?!)"
    """Makes it safe, anywhere in the file."""
    near: str = ""
    """Must be in the line or the few before it."""


_SECRET = r"(?i)passw|(reset|session|auth|api|csrf|access)_?(token|key|id|code)|\botp\b|_token\("
_PEOPLES_TEXT = r"(?i:comment|message|body|bio|review|query|search|user|name|title|note|text|param)"
_IDIOMS = (
    _Idiom(
        "cryptography",
        "md5 sha1",
        r"(?i)\b(md5|sha1)\b\W{0,3}(\.update)?\(.*passw|passw\w*\W+(\w+\.)?(md5|sha1)\(",
        r"(?i)pwned|pbkdf2",
    ),
    _Idiom(
        "cryptography",
        "random. random( mt_rand",
        r"\brandom\.(choices?|randint|randrange|sample|getrandbits)\(|Math\.random\("
        r"|mt_rand\(",
        "SystemRandom",
        _SECRET,
    ),
    _Idiom("cryptography", "ecb", r"MODE_ECB|modes\.ECB\(|AES/ECB|aes-\d+-ecb"),
    _Idiom(
        "deserialisation",
        "allow_pickle weights_only",
        r"allow_pickle ?= ?True|weights_only ?= ?False",
        r"\.save\(",
    ),
    _Idiom(
        "deserialisation",
        "resolve_entities noent",
        r"resolve_entities ?= ?True|LIBXML_NOENT|\bnoent: true",
    ),
    _Idiom(
        "path",
        "extractall",
        r"\.extractall\((?!.*(filter|members) ?=)",
        r"zipfile|is_relative_to|commonpath|startswith|realpath|extraction_filter",
        r"(?i)upload|request",
    ),
    _Idiom(
        "markup",
        "{{ {!! <% v-html html_safe template.html",
        rf"\{{\{{[^}}\n]*{_PEOPLES_TEXT}[^}}\n]*\| ?safe\b|\{{!![^}}\n]*{_PEOPLES_TEXT}"
        rf"|<%- (?!include)"
        rf".*{_PEOPLES_TEXT}|v-html=.*{_PEOPLES_TEXT}|{_PEOPLES_TEXT}\S*\.html_safe"
        rf"|<%= raw\b.*{_PEOPLES_TEXT}|template\.HTML\(.*{_PEOPLES_TEXT}",
        r"(?i)saniti[sz]|purify|bleach|tojson|\| ?(e|escape) ?\|",
    ),
    _Idiom(
        "memory",
        "gets( scanf( argv[",
        r"(?<![\w.])gets\(\w|\bscanf\(\"%s\"|\b(strcpy|strcat|sprintf)\(.*\bargv\[",
    ),
    _Idiom(
        "eval",
        "eval(parse )()",
        r"\beval\(parse\(text ?= ?(?![\"'])|\bload(string)?\((?![\"']).*\)\(\)",
    ),
)
_LINES_NEAR = 3


def idiom_flaws(text: str) -> Iterator[Flaw]:
    lowered = text.lower()
    for idiom in _IDIOMS:
        hints = [hint for hint in idiom.hints.split() if hint in lowered]
        if not hints or re.search(idiom.unless, text):
            continue
        lines = [line[:MAX_LINE_CHARACTERS] for line in text.split("\n")]
        for number, line in enumerate(lines, 1):
            if not any(hint in line.lower() for hint in hints):
                continue
            near = " ".join(lines[max(0, number - 1 - _LINES_NEAR) : number])
            for code in code_lines(line):
                if re.search(idiom.line, code) and re.search(idiom.near, near):
                    yield Flaw(idiom.kind, number, code)
