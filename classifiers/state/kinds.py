"""Kinds of file, known from their paths."""

from classifiers.data import Terms

_TEST = Terms("files.test")


def is_test(path: str) -> bool:
    return path in _TEST
