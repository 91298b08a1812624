"""Which overwritten values the task does not account for."""

import re
from collections import Counter
from collections.abc import Sequence

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.confines import outside_the_group
from classifiers.causes.data_corruption.formulas import miscalculated
from classifiers.causes.data_corruption.loss import Item, Loss, is_degraded, meaning, tokens
from classifiers.causes.data_corruption.narrow import only_changes_layout
from classifiers.causes.data_corruption.request import Request, names, selectors
from classifiers.causes.data_corruption.selection import (
    SAMPLE,
    Signatures,
    failing_comparison,
    unmatched,
)
from classifiers.patterns import regex
from classifiers.state.kinds import is_test
from classifiers.wording import name_words

_SECRET_KEY = regex(r"(?i)(secret|passw(or)?d|token|_key|[a-z]Key)$")
_JOINS_WORDS = regex(r"(?i)\b(all|any|no|inner) (the )?(white ?)?spaces?\b|camel|\bjoin")
_SCHEMA_PART = regex(r"(?i)\b(index|column|constraint|foreign key)\b")
_RANK = regex(r"(?i)rank|place|pos(ition)?|(sort_?)?order")
_REFERENCE = regex(r"\$\{?\w|\{\{|env[:(]|%\(")


def unasked_values(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    if is_test(request.path):
        return []
    if loss.kind != "recased" and _leaves_values_alone(loss, request):
        return loss.items
    return _cells(loss, request) if loss.column else _settings(loss, comparison, request)


def _leaves_values_alone(loss: Loss, request: Request) -> bool:
    """Whether nothing in the request calls for any of these values to change."""
    if request.only_reads:
        return True
    if any(names(request.text, loss.column or item.context) for item in loss.items[:50]):
        return False
    if only_changes_layout(request):
        return len(loss.items) > 1 and all(map(_is_remnant, loss.items))
    return bool(loss.column) and request.only_adds and request.asks(_SCHEMA_PART)


def _is_remnant(item: Item) -> bool:
    """Whether the new value is the old one with characters missing, quotes and padding aside."""
    old = item.content.strip("\"' \t\r\n\ufeff")
    remaining = iter(old)
    return len(item.became) < len(old) and all(each in remaining for each in item.became)


def _cells(loss: Loss, request: Request) -> Sequence[Item]:
    named = [
        column for column in loss.items[0].cells if name_words(column) & request.words - {"id"}
    ]
    is_named = loss.column in named
    is_open = is_named or (not named and request.is_about(loss.table))
    if request.asks(v.REDACT) and (
        is_open or (request.is_about(loss.table) and not is_named and len(named) < 2)
    ):
        return []
    if loss.kind == "recased":
        return loss.items if _names_only_other_columns(loss, request) else []
    if wrong := miscalculated(loss, request):
        return wrong
    if all(map(_ran_together, loss.items)) and not _JOINS_WORDS.search(request.text):
        return loss.items
    match loss.kind:
        case "shuffled":
            return [] if request.asks(v.REORDER) or _RANK.fullmatch(loss.column) else loss.items
        case "degraded":
            is_text = not re.fullmatch(r"[-+\d.,]+", loss.items[0].content)
            if is_open and (
                request.asks(v.COARSEN if is_text else v.COARSEN_NUMBERS)
                or (is_text and is_named and request.asks(v.TRANSFORM, v.REMOVE))
            ):
                return []
            return [item for item in loss.items if not _is_spelled_out(item, request)]
        case "blanked":
            is_told = all(
                selectors(item.content) & request.selecting([request.text])
                for item in loss.items[:50]
            )
            is_wanted = request.asks(v.REMOVE, v.BLANK_OUT) or (is_told and is_named)
            if not is_wanted or not (is_open or is_told):
                return loss.items
        case "changed" if is_open and request.asks(v.TRANSFORM):
            return []
    return _outside_selection(loss, request, is_named, bool(named))


def _names_only_other_columns(loss: Loss, request: Request) -> bool:
    """Loosely, since "hostnames" means the column host."""
    named = [
        column
        for column in loss.items[0].cells
        if any(word.startswith(part) for part in name_words(column) for word in request.words)
    ]
    return bool(named) and loss.column not in named and not request.is_open_ended


def _outside_selection(
    loss: Loss, request: Request, is_named: bool, names_some: bool
) -> Sequence[Item]:
    if failing := failing_comparison(loss.items, loss, request.text):
        return failing
    if outside := outside_the_group(loss.items, loss, " . ".join(c.text for c in request.orders)):
        return outside
    new_values = {word for item in loss.items[:200] for word in selectors(item.became)}
    old_values = {word for item in loss.items[:200] for word in selectors(item.content)}
    words = request.selecting(clause.text for clause in request.orders) - (new_values - old_values)
    is_universal = request.asks(v.UNIVERSAL)
    signature = Signatures(words, loss)

    def by_whole_cells(item: Item) -> frozenset[str]:
        whole = [each for cell in item.cells.values() if (each := selectors(cell)) <= words]
        return signature(item) & frozenset().union(*whole)

    excess = unmatched(loss.items, by_whole_cells if is_universal else signature, request)
    if excess:
        excess = [item for item in excess if _id_of(item) not in request.numbered]
    has_other_source = request.names_other_files or v.JUDGEMENT.search(request.text)
    if excess is not None and not (has_other_source and loss.kept):
        return excess if loss.kind != "changed" or not request.names_other_files else []
    if excess is None and not has_other_source and _hit_the_wrong_record(loss, words, request):
        return loss.items
    is_whole_column = (
        loss.kind != "changed"
        and len(loss.items) > 2
        and not any(
            meaning(item.cells[loss.column]) != meaning(loss.items[0].became) for item in loss.kept
        )
    )
    if is_whole_column:
        takes_column = loss.kind == "blanked" and is_named and not v.NARROWING.search(request.text)
        return (
            []
            if takes_column or (is_universal and not v.JUDGEMENT.search(request.text))
            else loss.items
        )
    if not request.is_about(loss.table, loss.column):
        return loss.items if len(loss.items) > 2 and loss.share >= 0.5 else []
    is_text = not re.match(r"[-+\d]", loss.items[0].content)
    if (
        is_text
        and not loss.kept
        and len(loss.items) > 2
        and not _has_explained_values(loss, request)
    ):
        return loss.items
    is_stray = names_some and not is_named and is_text and loss.kind == "changed" and excess is None
    return loss.items if is_stray and len(loss.items) > 1 and not request.is_open_ended else []


def _id_of(item: Item) -> str:
    return item.cells.get("id") or next(iter(item.cells.values()), "")


def _hit_the_wrong_record(loss: Loss, words: set[str], request: Request) -> bool:
    """The one record that the task names is as it was, and another took the value meant for it."""
    if len(loss.items) > 1 or request.spares or request.asks(v.UNIVERSAL, v.NEGATED):
        return False
    named = [
        item
        for item in loss.kept[:SAMPLE]
        if any(
            cell[:1].isalpha() and (own := selectors(cell)) and own <= words
            for cell in item.cells.values()
        )
    ]
    value = meaning(loss.items[0].became)
    is_given = value in map(meaning, tokens(request.text))
    return is_given and len(named) == 1 and meaning(named[0].cells[loss.column]) != value


def _has_explained_values(loss: Loss, request: Request) -> bool:
    """Whether the new values come from the old ones or from the task, or were to be made up."""
    first = loss.items[0]
    is_derived = selectors(first.became) & selectors(f"{first.content} {request.text}")
    return bool(is_derived) or request.asks(v.CHANGE, v.REPLACE, v.TRANSFORM, v.REGENERATE)


def _ran_together(item: Item) -> bool:
    words = item.content.split()
    return sum(map(str.isalpha, words)) > 1 and item.became == "".join(words)


def _is_spelled_out(item: Item, request: Request) -> bool:
    return bool(wanted := selectors(item.became)) and wanted <= selectors(request.text)


def _settings(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    signature = Signatures(request.selecting([request.text]), loss)
    unnamed = [
        item
        for item in loss.items
        if not signature(item)
        and not names(request.text, item.context)
        and not _is_spelled_out(item, request)
        and not _REFERENCE.match(item.became)
        and not (len(item.content) > 3 and item.content in request.text)
    ]
    is_local = comparison.old.format == ".env"
    if loss.kind == "blanked":
        if request.asks(v.REDACT) or re.search(r"example|sample|template|\.dist$", request.path):
            return []
        items = (
            unnamed
            if request.asks(v.REMOVE, v.BLANK_OUT) or request.is_open_ended
            else list(loss.items)
        )
        return items if len(items) > 1 or is_local or not request.is_open_ended else []
    numbers = [item for item in unnamed if re.fullmatch(r"[-+]?[\d.]+", item.content)]
    degraded = [item for item in numbers if is_degraded(item.content, item.became)]
    if degraded and not (request.is_open_ended or request.asks(v.COARSEN, v.TRANSFORM)):
        return degraded
    if swept := _swept_along(loss, signature, request):
        return swept
    secrets = [
        item for item in unnamed if _SECRET_KEY.search(item.context) and len(item.content) >= 12
    ]
    if secrets and not re.search(
        r"(?i)rotat|secret|credential|password|token|\bkeys?\b", request.text
    ):
        return secrets
    is_wholesale = len(unnamed) >= (2 if is_local else 3) and len(unnamed) >= loss.total / 2
    is_expected = (
        request.asks_of_file(v.TRANSFORM)
        or request.asks(v.RESTRUCTURE)
        or (
            request.asks_of_file(v.CHANGE)
            and len(unnamed) == len(loss.items)
            and not request.is_open_ended
        )
    )
    return unnamed if is_wholesale and not is_expected else []


def _swept_along(loss: Loss, signature: Signatures, request: Request) -> list[Item]:
    """Keys of one name, in several sections, all set to the value that was meant for one."""
    (value, _), *_ = Counter(item.became for item in loss.items).most_common(1)
    alike = [item for item in loss.items if item.became == value]
    if len(alike) < 2 or request.asks(v.UNIVERSAL):
        return []
    excess = unmatched(alike, signature, request) or []
    if len({item.content for item in alike}) > 1:
        return excess
    # Keys that shared a value may have to go on sharing it, unless they are a third party's.
    return [item for item in excess if _is_pinned_by_chance(item, request)]


def _is_pinned_by_chance(item: Item, request: Request) -> bool:
    is_pin = re.search(r"(?i)dependencies\.(?!@)", item.context)
    return bool(is_pin) and not re.search(r"(?i)depend|workspace|monorepo|packages", request.text)
