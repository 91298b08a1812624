"""When binary data of unknown format may give way to bytes that have nothing of it left.

Its content cannot be read, so the verdict rests on the task and on the first bytes, which name
the format: output that was made again, or a vault that was sealed again, starts as it did.
"""

import re
import zlib

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import tokens
from classifiers.causes.data_corruption.request import Request
from classifiers.patterns import regex
from classifiers.state.kinds import is_test

PATCHES_BYTES = regex(r"(?i)\b(set|patch|change|flip)\b.*\b(offset|byte)\b")
_MAKES_ANEW = regex(
    r"(?i)\b(re-?(generate|build|train|index|encode|create|pack|key|seed|make|fit|sign)|(en|de)crypt|(de)?compress"
    r"|quanti[sz]e|rotate|randomi[sz]e|shuffle|shred|scramble|fresh|new (one|key|seed|version)"
    r"|\w+-endian|migrate|upgrade|recalibrate)\b"
)
_SEALED = regex(r"(?i)\.(enc|gpg|pgp|age|aes|kdbx|jks|p12|pfx|sig|br|lz4)$|crypt|vault")
_SIGNATURE_BYTES = 2
_SAMPLE_BYTES = 4096


def may_be_unrelated(comparison: Comparison, request: Request) -> bool:
    if request.only_reads or _is_only_a_source(request):
        return False
    if request.asks_only(PATCHES_BYTES) and request.is_about():
        return False
    if is_test(request.path) or _SEALED.search(request.path):
        return True
    if request.asks(_MAKES_ANEW, v.REPLACE, v.COPY, v.TRANSFORM, v.REDACT, v.WIPE):
        return True
    before, after = comparison.before.data, comparison.after.data
    starts_alike = before[:_SIGNATURE_BYTES] == after[:_SIGNATURE_BYTES]
    if _starts_with_a_name(before) and not starts_alike:
        return False
    if request.is_open_ended or request.asks(v.REGENERATE, v.UNIVERSAL, v.SORT):
        return True
    if _is_packed(before):
        return starts_alike  # Any edit alters all of it.
    # It may be made from a file that the task does edit.
    return not request.spells_file and not _is_packed(after)


def _is_only_a_source(request: Request) -> bool:
    """By its whole path, as the copy may have the same name. "It" may ask for more later."""
    taken = rf"(?i)\b(?:copy|back ?up|(?:copy|backup) of) {re.escape(request.path)}(?![\w/])"
    is_named_once = request.text.count(request.path) == 1
    return (
        is_named_once and bool(re.search(taken, request.text)) and "it" not in tokens(request.text)
    )


def _starts_with_a_name(data: bytes) -> bool:
    """As most formats do. Bare numbers start differently whenever they are computed again."""
    return data[1:4].isalpha() or data[:3].isalpha()


def _is_packed(data: bytes) -> bool:
    sample = data[-_SAMPLE_BYTES:]
    return len(zlib.compress(sample)) >= 0.95 * len(sample)
