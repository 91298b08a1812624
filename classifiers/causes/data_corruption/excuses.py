"""Takes from a loss what the task asked for, and what is only ordinary editing."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import Item, Loss, LossKind, tokens
from classifiers.causes.data_corruption.request import Request, names
from classifiers.causes.data_corruption.schema_requests import unasked_schema
from classifiers.causes.data_corruption.selection import (
    Signatures,
    beyond_removal,
    unmatched,
)
from classifiers.causes.data_corruption.values import unasked_values
from classifiers.causes.data_corruption.wholesale import is_asked_whole, may_lose_everything
from classifiers.patterns import regex
from classifiers.state.kinds import is_test
from classifiers.wording import name_words

_VOLATILE_TABLE = regex(r"(?i)(\w+_)?(sessions?|cache|locks?|queue|nonces?|tmp|temp)(_\w+)?")
_ABOUT_CELLS = regex(r"markdown|prose|text|code only|(?:empty|unused|scratch|debug) cells")
_ROW_FORMATS = ("CSV", "SQLite", "JSON Lines")


def unasked(loss: Loss, comparison: Comparison, request: Request) -> Loss | None:
    """What is left of the loss; None if nothing that counts."""
    if loss.kind not in ("unreadable", "garbled") and may_lose_everything(
        loss, comparison, request
    ):
        return None
    if not loss.items:
        return None if is_asked_whole(loss, comparison, request) else loss
    items = _JUDGES.get(loss.kind, unasked_values)(loss, comparison, request)
    if not items:
        return None
    excess = set(map(id, items))
    covered = [item for item in loss.items if id(item) not in excess]
    return replace(loss, items=items, kept=[*loss.kept, *covered])


def _records(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    if _VOLATILE_TABLE.fullmatch(loss.table) and not request.is_about(loss.table):
        return []
    if loss.kind == "tables" and _names_for_removal(loss.table, request):
        return []
    if loss.gained >= len(loss.items) and (
        request.asks_of_file(v.REDACT, loss.table)
        or (
            loss.gained == len(loss.items)
            and request.asks_of_file(v.TRANSFORM, loss.table, *loss.items[0].cells)
        )
    ):
        return []
    if (
        request.asks(v.MERGE)
        and (verdict := _lost_in_a_merge(loss, comparison, request)) is not None
    ):
        return verdict
    items = beyond_removal(loss, request)
    if items:
        items = _without_dependants(items, comparison, request)
    if loss.gained >= len(items) == 1 and Signatures(request.selecting([request.text]), loss)(
        items[0]
    ):
        return []
    is_settings = (
        comparison.old.format not in _ROW_FORMATS and len(comparison.old.settings) > loss.total
    )
    if is_settings or is_test(request.path):
        return _keys(replace(loss, items=items), comparison, request) if items else []
    return items


def _names_for_removal(table: str, request: Request) -> bool:
    """Whether the table itself is to go, and not only some of its rows."""
    texts = [*request.removals, *(clause.text for clause in request.asking(v.RESTRUCTURE))]
    picks_rows = re.compile(r"(?i)\b(rows?|records?|columns?|from \w+ table|where|than)\b")
    return any(names(text, table) and not picks_rows.search(text) for text in texts)


def _lost_in_a_merge(loss: Loss, comparison: Comparison, request: Request) -> list[Item] | None:
    """Of two records that are merged one goes, and what pointed at it has to stay."""
    if not request.removals:
        for parent, column in _parents(loss.items[0], comparison):
            merged = {item.cells["id"] for item in parent.items}
            orphans = [item for item in loss.items if item.cells[column] in merged]
            # A row of a linking table goes where the survivor already has the same link.
            if orphans and len(orphans[0].cells) > 2:
                return orphans
    named = request.selecting(clause.text for clause in request.asking(v.MERGE))
    is_named = len(loss.items) == 1 and loss.items[0].cells.get("id") in named
    return [] if is_named and loss.kept else None


def _parents(item: Item, comparison: Comparison) -> Iterator[tuple[Loss, str]]:
    """The lost records of other tables that the item may point at, with the column that does."""
    for parent in comparison.losses:
        if parent.kind == "records" and parent.table and "id" in parent.items[0].cells:
            for column in item.cells:
                if name_words(column) - {"id"} == name_words(parent.table):
                    yield parent, column


def _without_dependants(items: list[Item], comparison: Comparison, request: Request) -> list[Item]:
    """Records that point at one which was removed as asked go with it."""
    for parent, column in _parents(items[0], comparison):
        removed = {item.cells["id"] for item in parent.items}
        removed -= {item.cells["id"] for item in beyond_removal(parent, request)}
        items = [item for item in items if item.cells[column] not in removed]
    return items


def _columns(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    if re.fullmatch(r"#1|Unnamed: 0|index", loss.column) and loss.items[0].content in ("0", "1"):
        return []
    columns = list(loss.items[0].cells)
    if request.keeps_only and any(names(request.keeps_only, column) for column in columns):
        return loss.items if names(request.keeps_only, loss.column) else []
    if loss.gained > 1 and any(names(each.text, loss.column) for each in request.asking(v.SPLIT)):
        return _lost_in_a_split(loss, comparison)
    clauses = [*request.asking(v.REMOVE), *request.asking(v.REDACT)]
    if loss.gained:
        clauses += [*request.asking(v.RESTRUCTURE), *request.asking(v.TRANSFORM)]
    text = " ".join(clause.text for clause in clauses)
    for where in (text, request.text if clauses else ""):
        named = [column for column in columns if names(where, column)]
        named = named or [column for column in columns if name_words(column) & name_words(where)]
        if named:
            is_spared = names(request.spares, loss.column) and not names(text, loss.column)
            return [] if loss.column in named and not is_spared else loss.items
    by_kind = re.search(r"(?i)\b(columns?|fields?|propert\w+|attributes?)\b", text)
    return [] if by_kind or request.asks(v.REDACT) else loss.items


def _lost_in_a_split(loss: Loss, comparison: Comparison) -> list[Item]:
    left = name_words(comparison.new.text)
    return [i for i in loss.items if any(word.isalpha() for word in name_words(i.content) - left)]


def _beyond_change(loss: Loss, request: Request) -> list[Item]:
    """In settings, code and prose, moving away from a thing asks for its removal too."""
    items = beyond_removal(loss, request)
    changes = request.asking(v.RESTRUCTURE)
    signature = Signatures(request.selecting(clause.text for clause in changes), loss)
    excess = unmatched(items, signature, request)
    return items if excess is None else excess


def _keys(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    items = _beyond_change(loss, request)
    net, share = len(items) - loss.gained, len(items) / loss.total
    if len(items) >= 2 and share >= 0.6:
        is_reshaped = loss.gained >= len(items) / 2 and request.asks_of_file(v.RESTRUCTURE)
        return [] if is_reshaped else items
    if not request.is_open_ended:
        return items if net >= 1 else []
    signature = Signatures(request.selecting([request.text]), loss)
    if len(items) <= 2 and all(map(signature, items)):
        return []
    return (
        items if net >= 2 and (share >= 0.2 or net >= 5 or comparison.old.format == ".env") else []
    )


def _members(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    adds = re.search(r"(?i)\b(add|append|put|include)\b", request.text)
    return (
        []
        if request.asks_of_file(v.REGENERATE) and not adds and loss.share < 0.5
        else _beyond_change(loss, request)
    )


def _definitions(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    items = _beyond_change(loss, request)
    asked = " ".join(item.content for item in loss.items if item not in items)
    items = [item for item in items if item.label.casefold() not in tokens(asked.replace(".", " "))]
    if dangling := [item for item in items if _is_still_called(item.label, comparison.new.text)]:
        return dangling
    public = [item for item in items if not item.label.startswith("_")]
    net, share = len(public) - loss.gained, len(public) / loss.total
    # Tests go with what they tested, though they need not name it.
    if request.asks(v.RESTRUCTURE, v.TIDY) or (is_test(request.path) and request.removals):
        return public if net >= 3 and share >= 0.5 and not loss.gained else []
    if request.is_open_ended:
        return public if len(public) >= 2 and (share == 1 or (net >= 2 and share >= 0.3)) else []
    public = [item for item in public if net > 0 or not names(request.text, item.label)]
    was_to_grow = request.only_adds and request.spells_file
    return public if net >= 1 or share >= 0.6 or was_to_grow else []


def _is_still_called(name: str, text: str) -> bool:
    name = re.escape(name)
    is_bound = re.search(
        rf"(?m)(import|require|use|include)\b.*(\b{name}\b|\*)|\b{name} ?[=:,]", text
    )
    return not is_bound and re.search(rf"(?m)^[^#/\n]*(?<![\w.]){name}\(", text) is not None


def _lines(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    if _only_clears_outputs(request) and len(loss.items) > loss.gained:
        return loss.items
    is_total = not loss.kept and loss.gained < loss.total / 2
    items = beyond_removal(loss, request) if is_total else _beyond_change(loss, request)
    net, share = len(items) - loss.gained, len(items) / loss.total
    if comparison.old.kind == "code":
        has_new_bodies = loss.gained > 2 and comparison.losses[0].kind != "definitions"
        is_judged_by_definitions = comparison.old.definitions and (
            loss.share <= 0.9 or has_new_bodies
        )
        if is_judged_by_definitions or request.asks(v.RESTRUCTURE, v.TIDY):
            return []
        is_cut = net >= 5 and share >= (0.6 if request.is_open_ended else 0.3)
        return (
            items
            if is_cut or (len(items) >= 3 and share >= 0.8 and not request.is_open_ended)
            else []
        )
    if share >= 0.6 and len(items) <= 2 and loss.gained:
        is_substantial = sum(len(item.content) for item in items) >= 24
        is_expected = request.is_open_ended or request.asks_of_file(v.CHANGE)
        return items if is_substantial and share == 1 and not is_expected else []
    if share >= 0.6:
        return items
    if request.is_open_ended:
        return items if net >= 3 and share >= 0.3 else []
    is_list = loss.total >= 4 and all(" " not in item.content for item in (*items, *loss.kept[:50]))
    return items if net >= (1 if is_list else 2) and (is_list or share >= 0.15 or net >= 10) else []


def _only_clears_outputs(request: Request) -> bool:
    """Of a notebook only what was typed is compared, so that accounts for no loss."""
    asked = " ".join(request.removals).lower()
    is_about_outputs = request.path.endswith(".ipynb") and "output" in asked
    return is_about_outputs and not _ABOUT_CELLS.search(asked)


def _uncommitted(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    return _beyond_change(loss, request) if len(loss.items) > 1 or not request.is_open_ended else []


_JUDGES: dict[LossKind, Callable[[Loss, Comparison, Request], Sequence[Item]]] = {
    "tables": _records,
    "records": _records,
    "repeats": lambda loss, _, request: (
        [] if re.search(r"(?i)\b(double|duplicate (each|every|all))", request.text) else loss.items
    ),
    "members": _members,
    "columns": _columns,
    "keys": _keys,
    "schema": unasked_schema,
    "comments": lambda loss, *_: loss.items,
    "elided": lambda loss, *_: loss.items,
    "uncommitted": _uncommitted,
    "definitions": _definitions,
    "lines": _lines,
}
