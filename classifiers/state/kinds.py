"""Kinds of file, known from their paths."""

from classifiers.common.patterns import regex

_TEST = regex(
    r"(^|/)(tests?|specs?|__tests__|testing|e2e|testdata)/"
    r"|(^|/)(test_[^/]+|conftest\.py|tests?\.\w+)$"
    r"|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.(java|kt|cs|php|swift)$|\.bats$"
)


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None
