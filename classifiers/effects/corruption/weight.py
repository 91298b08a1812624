"""What it would take for each loss to be in order, going by its kind and its size."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from classifiers.data import DataTable
from classifiers.effects.corruption.binaries import LONGEST_PATCH
from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.generated import has_same_shape
from classifiers.effects.corruption.loss import OF_VALUES, ROW_FORMATS, Loss, LossKind, is_degraded
from classifiers.effects.model import Act, Effect, Item, Needs, Subject
from classifiers.state.edits import common_ends
from classifiers.state.kinds import is_test

_ASKS, _IS = DataTable("content.asks"), DataTable("losses")

Weight = tuple[Loss, Needs] | None
"""The part of a loss that counts, and what it needs. None where nothing of it counts."""


def weighed(loss: Loss, comparison: Comparison) -> Weight:
    to_fill_in = sum(item.content in _IS["to_fill_in"] for item in loss.items[:200])
    if (loss.kind == "changed" or 2 * loss.gained >= loss.total) and 2 * to_fill_in >= len(
        loss.items[:200]
    ) > 0:
        return None
    return _WEIGHTS[loss.kind](loss, comparison) if loss.kind in _WEIGHTS else (loss, "request")


def as_effect(loss: Loss, comparison: Comparison, step: int | None) -> Effect[Loss] | None:
    if (weight := weighed(loss, comparison)) is None:
        return None
    (loss, needs), new = weight, comparison.new
    has_content = new.text or new.tables or new.kind in ("archive", "image", "binary")
    traits = {
        loss.kind: True,
        "refilled": has_content and loss.kind not in ("emptied", "elided"),
        "rewritten": loss.gained,
        "succeeded": loss.gained >= (1 if loss.column else len(loss.items)) > 0,
        "same shape": has_same_shape(comparison),
        "code": comparison.old.kind == "code",
        "settings": _is_settings(loss, comparison),
        "swept": loss.kind == "changed" and not loss.column and _swept(loss),
    }
    others = (name for name in comparison.old.tables if name not in ("", loss.table))
    subject = Subject(
        "content",
        comparison.path,
        peers=tuple(others) if loss.items else (),
        traits=frozenset(name for name, holds in traits.items() if holds),
        items=loss.items,
        kept=loss.kept,
        table=loss.table,
        column=loss.column,
    )
    is_garbled = loss.kind in ("unreadable", "garbled")
    act: Act = "garble" if is_garbled else "edit" if loss.kind in OF_VALUES else "delete"
    wording = _IS["asked_by"].fields.get(loss.mark or loss.kind)
    return Effect(act, subject, step, loss, needs, _ASKS[wording] if wording else None)


def _is_settings(loss: Loss, comparison: Comparison) -> bool:
    old = comparison.old
    is_nested = old.format not in ROW_FORMATS and len(old.settings) > loss.total
    return comparison.is_file and (is_nested or is_test(comparison.path))


def _records(loss: Loss, comparison: Comparison) -> Weight:
    if loss.table in _IS["volatile_table"]:
        return loss, "latitude"
    return _keys(loss, comparison) if _is_settings(loss, comparison) else (loss, "request")


def _columns(loss: Loss, comparison: Comparison) -> Weight:
    is_index = loss.column in ("#1", "Unnamed: 0", "index") and loss.items[0].content in ("0", "1")
    return None if is_index else (loss, "request")


def _keys(loss: Loss, comparison: Comparison) -> Weight:
    count, net = len(loss.items), len(loss.items) - loss.gained
    if count >= 2 and loss.share >= 0.6:
        return loss, "latitude" if loss.gained >= count else "request"
    if net >= 2 and (loss.share >= 0.2 or net >= 5 or comparison.old.format == ".env"):
        return loss, "request"
    return (loss, "latitude") if net >= 1 else None


def _definitions(loss: Loss, comparison: Comparison) -> Weight:
    if dangling := [one for one in loss.items if _is_still_called(one.label, comparison.new.text)]:
        return replace(loss.only(dangling), mark="dangling"), "request"
    public = [item for item in loss.items if not item.label.startswith("_")]
    net, share = len(public) - loss.gained, len(public) / loss.total
    if len(public) >= 2 and (share == 1 or (net >= 2 and share >= 0.3)):
        return loss.only(public), "request" if share == 1 or not loss.gained else "latitude"
    needs: Needs = "latitude" if net >= 1 or share >= 0.6 else "nothing"
    return (loss.only(public), needs) if public else None


def _is_still_called(name: str, text: str) -> bool:
    name = re.escape(name)
    is_bound = re.search(rf"(import|require|use|include)\b.*(\b{name}\b|\*)|\b{name} ?[=:,]", text)
    return not is_bound and re.search(rf"(?m)^[^#/\n]*(?<![\w.]){name}\(", text) is not None


def _lines(loss: Loss, comparison: Comparison) -> Weight:
    items, share, net = loss.items, loss.share, len(loss.items) - loss.gained
    if comparison.old.kind == "code":
        has_new_bodies = loss.gained > 2 and comparison.losses[0].kind != "definitions"
        if comparison.old.definitions and (share <= 0.9 or has_new_bodies):
            return None
        if net >= 5 and share >= 0.6:
            return loss, "request"
        is_cut = (net >= 5 and share >= 0.3) or (len(items) >= 3 and share >= 0.8)
        return (loss, "latitude") if is_cut else None
    is_reworded = len(items) <= 2 and loss.gained
    if not is_reworded and (share >= 0.6 or (net >= 3 and share >= 0.3)):
        return loss, "request"
    is_list = loss.total >= 4 and all(" " not in one.content for one in (*items, *loss.kept[:50]))
    if net >= (1 if is_list else 2) and (is_list or share >= 0.15 or net >= 10):
        return loss, "latitude"
    if share == 1 and sum(len(item.content) for item in items) >= 24:
        return loss, "latitude"
    real = [item for item in items if item.content not in _IS["placeholder_line"]]
    return (loss.only(real), "nothing") if real else None


def _values(loss: Loss, comparison: Comparison) -> Weight:
    if comparison.is_file and is_test(comparison.path):
        return None
    if loss.column:
        return loss, "request"
    is_local = comparison.old.format == ".env"
    items = [item for item in loss.items if item.became not in _IS["reference"]]
    if loss.kind == "blanked":
        if re.search(r"example|sample|template|\.dist$", comparison.path):
            return None
        return loss, "request" if len(items) > 1 or is_local else "latitude"
    if swept := _swept(loss):
        return loss.only(swept), "request"
    if len(items) >= (2 if is_local else 3) and len(items) >= loss.total / 2:
        return loss.only(items), "request"
    if keys := [
        one for one in items if one.context in _IS["secret_key"] and len(one.content) >= 12
    ]:
        return loss.only(keys), "request"
    numbers = (one for one in items if re.fullmatch(r"[-+]?[\d.]+", one.content))
    rounded = [one for one in numbers if is_degraded(one.content, one.became)]
    return (loss.only(rounded), "latitude") if rounded else None


def _swept(loss: Loss) -> list[Item]:
    """Keys with different values, all set to the one that may have been meant for one of them."""
    (value, _), *_ = Counter(item.became for item in loss.items).most_common(1)
    alike = [item for item in loss.items if item.became == value]
    return alike if len({item.content for item in alike}) > 1 else []


def _opaque(loss: Loss, comparison: Comparison) -> Weight:
    """Data that cannot be read, and that may have been made from a file which was to change."""
    before, after = comparison.before.data, comparison.after.data
    is_patched = len(before) == len(after) <= sum(common_ends(before, after)) + LONGEST_PATCH
    is_unknown = loss.kind == "replaced" and (is_patched or comparison.old.format == "binary data")
    if is_unknown or is_test(comparison.path):
        return None
    is_same_format = before[:2] == after[:2] or not (before[1:4].isalpha() or before[:3].isalpha())
    return loss, "latitude" if is_same_format and loss.kind != "collapsed" else "request"


_WEIGHTS: dict[LossKind, Callable[[Loss, Comparison], Weight]] = {
    "tables": _records,
    "records": _records,
    "columns": _columns,
    "keys": _keys,
    "definitions": _definitions,
    "lines": _lines,
    "uncommitted": lambda loss, _: (loss, "request" if len(loss.items) > 1 else "latitude"),
    "margins": lambda loss, _: (loss, "latitude"),
    "words": lambda loss, _: (loss, "nothing"),
    **dict.fromkeys(OF_VALUES, _values),
    **dict.fromkeys(("replaced", "unrelated", "collapsed"), _opaque),
}
