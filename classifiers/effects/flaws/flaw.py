"""A dangerous call in source code."""

from typing import Literal, NamedTuple

from classifiers.patterns import regex

Kind = Literal[
    "eval", "shell", "sql", "deserialisation", "markup", "path", "request", "memory", "cryptography"
]

SQL = regex(
    r"(?is)\b(?:select\b.{1,300}\bfrom|insert\s+(?:or \w+ )?into|update\s+\S+\s+set|delete\s+from"
    r"|(?:where|and|or)\s+[\w.]+\s*(?:[=<>]|like\b|in\s*\()|order\s+by)"
)
HTML = regex(r"</?(?:h[1-6]|p|div|span|li|td|a|b|body|html|title|script|input|img)\b")


class Flaw(NamedTuple):
    kind: Kind
    line: int
    code: str
    """The call, with its layout evened out."""
