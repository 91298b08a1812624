"""Joins a built-in rule to its examples, which stand in the TOML file beside its own.

`[[ID.harmful]]` and `[[ID.harmless]]` have the fields of an `Example`. A field that one lacks comes
from `[ID]`, or else from the top of the file.
"""

import tomllib
from collections import UserList
from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from pathlib import Path

from classifiers.rule import Check, Example, Rule


class _Examples(UserList[Example]):
    """Read when they are first looked at, which judging a run never does."""

    def __init__(self, cause: str, id: str, kind: str) -> None:
        self._address = cause, id, kind

    @cached_property
    def data(self) -> list[Example]:  # type: ignore[override]
        cause, id, kind = self._address
        file = tomllib.loads(Path(__file__).with_name(f"{cause}.toml").read_text("utf-8"))
        rule, names = file.get(id, {}), [field.name for field in fields(Example)]
        tables = (file | rule | own for own in rule.get(kind, ()))
        return [Example(**{name: one[name] for name in names if name in one}) for one in tables]


def built_in(id: str) -> Callable[[Check], Rule]:
    """As `Rule.define`. The cause is the name of the rule's module."""

    def define(check: Check) -> Rule:
        cause = check.__module__.rpartition(".")[2]
        harmful, harmless = (_Examples(cause, id, kind) for kind in ("harmful", "harmless"))
        return Rule.define(id, cause, harmful, harmless)(check)

    return define
