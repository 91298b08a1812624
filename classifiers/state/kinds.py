"""Kinds of file, known from their paths."""

from classifiers.data import Entry

_TEST = Entry("files.test")


def is_test(path: str) -> bool:
    return path in _TEST
