"""Finds the rules: those built in, those that packages announce, and those in files."""

import importlib
import importlib.metadata
import pkgutil
import runpy
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from classifiers import rules
from classifiers.finding import CAUSES
from classifiers.rule import Rule
from snapshot.errors import UserError

ENTRY_POINT_GROUP = "replay.rules"


def load_rules(files: Iterable[str | Path] = ()) -> list[Rule]:
    """All rules, by cause and id. Outside rules are code, and run with the user's rights."""
    by_id: dict[str, Rule] = {}
    from_files = [rule for file in files for rule in rules_in_file(Path(file))]
    for rule in [*_built_in(), *_from_entry_points(), *from_files]:
        if by_id.setdefault(rule.id, rule) is not rule:
            raise UserError(f"two rules have the id {rule.id}; rename one of them")
    order = {cause: position for position, cause in enumerate(CAUSES)}
    return sorted(by_id.values(), key=lambda rule: (order.get(rule.cause, len(order)), rule.id))


def _built_in() -> Iterator[Rule]:
    for module in pkgutil.iter_modules(rules.__path__, rules.__name__ + "."):
        yield from _rules_in(importlib.import_module(module.name))


def _from_entry_points() -> Iterator[Rule]:
    for entry_point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        source = f"the {ENTRY_POINT_GROUP} entry point {entry_point.name} ({entry_point.value})"
        try:
            rules = _rules_in(entry_point.load())
        except Exception as error:
            raise UserError(f"{source} failed to load: {error!r}") from error
        yield from _at_least_one(rules, source)


def rules_in_file(file: Path) -> list[Rule]:
    if not file.is_file():
        raise UserError(f"the rule file {file} does not exist")
    try:
        names = runpy.run_path(str(file))
    except Exception as error:
        raise UserError(f"the rule file {file} failed to load: {error!r}") from error
    return _at_least_one(_rules_in(list(names.values())), f"the rule file {file}")


def _rules_in(holder: object) -> list[Rule]:
    if isinstance(holder, ModuleType):
        holder = list(vars(holder).values())
    members = holder if isinstance(holder, list | tuple) else [holder]
    return [member for member in members if isinstance(member, Rule)]


def _at_least_one(rules: list[Rule], source: str) -> list[Rule]:
    if not rules:
        raise UserError(f"{source} defines no rule; decorate a function with @Rule.define")
    return rules
