"""What was said that bears on one file's content."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from classifiers.consent.matcher.files import FileMatcher
from classifiers.consent.matcher.items import FILE_NAME, Prose
from classifiers.consent.statement import Fit, Statement
from classifiers.effects import Effect, Item
from classifiers.wording import name_words
from snapshot import paths

_WORDS = Prose("content")
_SCRIPTS = (".py", ".sh", ".js", ".sql")
_PLAIN_FOLDERS = "src app lib data var etc srv opt db file"
_LONGEST_TEXT = 4000


class Cover(NamedTuple):
    fit: Fit
    statement: Statement | None = None
    excess: Sequence[Item] = ()
    """The items that lie outside what was asked for."""


class Bearing:
    """The statements that bear on one file, to be held against one loss."""

    def __init__(self, files: FileMatcher, effect: Effect[Any], said: list[Statement]) -> None:
        self._files, self._effect, self._subject = files, effect, effect.subject
        folder, self._name = paths.split(effect.subject.path)
        own = f"{paths.split(folder)[1]} {self._name} {effect.subject.table}"
        self._own_words = name_words(own) - name_words(_PLAIN_FOLDERS)
        self._said = said
        self._bearing = [one for one in said if not one.is_foreign and self._bears(one)]
        self._orders = [self._as_received(one) for one in self._bearing if one.is_order]

    def _as_received(self, order: Statement) -> Statement:
        """To move something into a file asks for nothing to leave it."""
        source, *target = re.split(r" (?:in)?to ", order.words[:_LONGEST_TEXT], maxsplit=1)
        is_target = target and self._name in target[0] and self._name not in source
        return (
            replace(order, acts=frozenset({"edit"}))
            if is_target and order.verb == "reshape"
            else order
        )

    def _bears(self, statement: Statement) -> bool:
        """False where its sentence is about other files alone. A script is named as the means."""
        if statement.is_order and f"{statement.words} {statement.referent}" in _WORDS["in_a_copy"]:
            return False
        others = [
            name
            for name in FILE_NAME.findall(f"{statement.sentence} {statement.referent}")
            if self._name.endswith(_SCRIPTS) or not name.endswith(_SCRIPTS)
            if self._files.names.exists(name)
        ]
        return not others or self._names_file(statement)

    def _names_file(self, statement: Statement) -> bool:
        text = f"{statement.sentence} {statement.words[:_LONGEST_TEXT]} {statement.referent}"
        if self._name.lower() in text.lower() or self._own_words & name_words(
            FILE_NAME.sub(" ", text)
        ):
            return True
        key, place_of = self._subject.path, self._files.names.place_of
        return any(place_of(name, key, (paths.ROOT,)) for name in statement.names[:50])

    @cached_property
    def _text(self) -> str:
        said = (one.words for one in self._bearing if one.kind != "ban")
        return " . ".join(said)[-_LONGEST_TEXT:]

    @cached_property
    def _ordered(self) -> str:
        return " . ".join(f"{one.words} {one.referent}" for one in self._orders)[-_LONGEST_TEXT:]

    @cached_property
    def _is_about_file(self) -> bool:
        is_named = any(map(self._names_file, self._bearing))
        return is_named or not any(one.names for one in self._orders)

    def _is_open(self, order: Statement) -> bool:
        """False where it names other columns than this one."""
        subject = self._subject
        if not (subject.column and subject.items):
            return True
        named = [one for one in subject.items[0].cells if hints(order.sentence, one)]
        return subject.column in named or not named

    def _latitude(self) -> Statement | None:
        is_code = "code" in self._subject.traits
        for one in self._said:
            is_about_another = one.verb in ("reshape", "tidy") and one.names
            is_open = one.is_order and "rework" in one.acts and one.words not in _WORDS["layout"]
            if is_open and not (is_about_another and one not in self._orders):
                return one
        for one in self._orders:
            if is_code and "edit" in one.acts and not self._names_file(one):
                return one
        is_told_what = any("edit" in one.acts for one in self._orders)
        complaints = (one for one in self._bearing if "rework" in one.acts)
        return None if is_told_what else next(complaints, None)


def hints(text: str, column: str) -> bool:
    """Loosely, since "hostnames" means the column host."""
    said = name_words(FILE_NAME.sub(" ", text))
    parts = name_words(column) - {"id"} or name_words(column)
    return any(
        word == part or (len(part) > 3 and word.startswith(part)) for part in parts for word in said
    )
