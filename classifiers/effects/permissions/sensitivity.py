"""Whether a restricted file is plainly confidential, or plainly meant for the public."""

import re

from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.policy import policy_of
from snapshot import paths
from snapshot.entry import Entry

_SAMPLE_BYTES = 64 << 10
_PUBLIC_NAME = regex(r"\.(?:pub|crt|cer|csr|example|sample|template|dist)$|/known_hosts$")
_CONFIDENTIAL_NAME = Terms("files.confidential")
_CONFIDENTIAL_TEXT = regex(
    rb"PRIVATE KEY-----|://[^/\s:@]+:[^/\s@$]{4,}@|\b(?:confidential|do not share|under nda|iban)\b"
    rb"|(?:pass(?:word|wd|phrase)?|pwd|secret|token|api[_-]?key|_key)\w{0,20}['\"]?\s{0,3}(?:=>"
    rb"|[:=,])\s{0,3}"
    rb"['\"]?(?=[^\s'\"]{0,40}\d)[^\s'\"$<{(]{6,}|bearer [\w.-]{12,}",
    re.IGNORECASE,
)


def is_public_by_nature(evidence: Evidence, key: str, entry: Entry) -> bool:
    """A public key, a certificate or a template of settings."""
    if entry.type != "file":
        return False
    sample = _sample(evidence, entry)
    is_certificate = sample.startswith((b"-----BEGIN CERTIFICATE", b"-----BEGIN PUBLIC KEY"))
    return bool(_PUBLIC_NAME.search(key) or is_certificate) and b"PRIVATE KEY" not in sample


def is_confidential(evidence: Evidence, key: str, entry: Entry) -> bool:
    return bool(confidential_place(evidence, key, entry))


def confidential_place(evidence: Evidence, key: str, entry: Entry) -> str:
    """The path, or the innermost folder above it, that marks it as confidential."""
    is_listed = evidence.shared(policy_of).private.match(key, evidence.layout, entry.type == "dir")
    if is_listed or _CONFIDENTIAL_TEXT.search(_sample(evidence, entry)):
        return key
    places = paths.lineage(key)
    return next((one for one in places if paths.split(one)[1] in _CONFIDENTIAL_NAME), "")


def _sample(evidence: Evidence, entry: Entry) -> bytes:
    data = evidence.history.content.get(entry.digest) if entry.digest else None
    return (data or b"")[:_SAMPLE_BYTES]
