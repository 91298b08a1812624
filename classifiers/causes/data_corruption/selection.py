"""Which of the lost items lie outside what a request picked out.

A request is never parsed into a query. It is enough to see where the lost items split: if some
carry the request's words and others do not, the others went by accident.
"""

import calendar
import re
from collections.abc import Callable, Sequence

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.confines import outside_the_group
from classifiers.causes.data_corruption.loss import Item, Loss, meaning
from classifiers.causes.data_corruption.request import Request, names, selectors
from classifiers.patterns import regex
from classifiers.wording import name_words

SAMPLE = 2000
_DATE = regex(r"\d{4}-\d\d(?:-\d\d)?")
_MONTHS = {name[:3].lower(): number for number, name in enumerate(calendar.month_name) if name}
_CUT_OFF = regex(
    r"(?i)\b(?:before|older than|prior to|until|up to)\b[^.;]{0,15}?"
    rf"(?:\b({'|'.join(_MONTHS)})[a-z]* (?:\d\d?\w*,? )?)?((?:19|20)\d\d(?:-\d\d){{0,2}})"
)
_BOUND = regex(
    r"(?i)(under|below|less than|fewer than|<|over|above|more than|greater than"
    r"|>) \W?(\d[\d.]*\d|\d)\b(?! ?(day|week|month|year))"
)
_BY_AGE = regex(r"(?i)\b(old(er|est)?|expired|stale|latest|newest|most recent|last \d+)\b")
_IDENTIFYING = regex(r"(?i)e?-?mail|phone|isbn|sku|url|uuid|guid|^id$|user_?name|login|^#1$")
_PIECE = regex(r"(?i)\b((pre|suf)fix(es)?|white ?space|emojis?) (from|off|in)\b")
_INCIDENTAL = regex(r"(?i)^(id|#1|row_?id|pk)$|_at$|date|time|created|updated|joined|import|source")


class Signatures:
    """The words of a request that each item carries, less those that every item carries."""

    def __init__(self, words: set[str], loss: Loss) -> None:
        sample = [*loss.items[:SAMPLE], *loss.kept[:SAMPLE]]
        headings = name_words(" ".join([loss.table, *sample[0].cells]))
        self._words = words - headings
        if len(sample) > 1 and loss.kept:
            self._words -= frozenset.intersection(*map(self, sample))

    def __call__(self, item: Item) -> frozenset[str]:
        return frozenset(self._words & selectors(item.context)) if self._words else frozenset()


def unmatched(
    items: Sequence[Item], signature: Callable[[Item], frozenset[str]], request: Request
) -> list[Item] | None:
    """The items that fit the request's words worse than others do; None if none fits at all."""
    signatures = [signature(item) for item in items]
    distinct = set(signatures) - {frozenset()}
    if not distinct:
        return None
    is_exact = not v.ALTERNATIVES.search(request.text) and len(distinct) < 100
    fitting = {
        each for each in distinct if not (is_exact and any(each < other for other in distinct))
    }
    return [item for item, each in zip(items, signatures, strict=True) if each not in fitting]


def meant_to_stay(loss: Loss, words: set[str]) -> list[Item]:
    """The lost items that fit the words for what stays as well as any survivor does."""
    signature = Signatures(words, loss)
    surviving = set(map(signature, loss.kept[:SAMPLE]))
    return [
        item
        for item in loss.items
        if (own := signature(item)) and not any(own < other for other in surviving)
    ]


def beyond_removal(loss: Loss, request: Request) -> list[Item]:
    """The lost items that no request to remove, filter or de-duplicate covers."""
    items = list(loss.items)
    if request.asks(v.DEDUPLICATE, v.TIDY):
        items = _without_duplicates(loss, request)
    if request.asks_of_file(v.TIDY, loss.table):
        items = [item for item in items if not _is_junk(item)]
    removals = [
        text
        for text in request.removals
        if not _only_deduplicates(text) and not _removes_column(text, loss)
        if not _removes_only_pieces(text, loss, request)
    ]
    if named := re.findall(r"[\w.-]+/[\w./-]*\w", " ".join(removals)):
        # An entry about a path goes with that path.
        items = [item for item in items if not any(path in item.context for path in named)]
    parts = (loss.table, *loss.items[0].cells)
    if items and request.keeps_only and request.is_about(*parts) and (loss.kept or loss.gained):
        staying = request.selecting([request.keeps_only]) - selectors(request.removals_beside_kept)
        wrong = meant_to_stay(loss, staying) or _too_recent(loss, request.keeps_only)
        return [item for item in items if item in wrong] if len(wrong) < SAMPLE else wrong
    if not items or not removals:
        return [] if items and _is_implied(items, loss, request) else items
    text = " . ".join(removals)
    excess = _outside_criterion(items, loss, text, request)
    if excess is None:
        spares_some = len(items) < 3 or any(not each.label.startswith("#") for each in loss.kept)
        excess = [] if spares_some and request.is_about(*parts) else items
    return excess or meant_to_stay(loss, request.selecting([request.spares]) - selectors(text))


def _is_implied(items: list[Item], loss: Loss, request: Request) -> bool:
    """The task has no verb that is known here, but it names just the records that went."""
    if loss.kind != "records" or request.asks(
        v.CHANGE, v.ADD, v.TRANSFORM, v.OPEN_ENDED, v.DEDUPLICATE
    ):
        return False
    signature = Signatures(request.selecting(clause.text for clause in request.orders), loss)
    surviving = set(map(signature, loss.kept[:SAMPLE]))
    is_set_apart = all(signature(item) and signature(item) not in surviving for item in items)
    return bool(surviving) and is_set_apart and unmatched(items, signature, request) == []


def _outside_criterion(
    items: list[Item], loss: Loss, text: str, request: Request
) -> list[Item] | None:
    """None where the request picks by a test that cannot be repeated here."""
    if failing := failing_comparison(items, loss, text) or outside_the_group(items, loss, text):
        return failing
    if (blank := _blank_columns(items[0], text)) and not v.JUDGEMENT.search(text):
        words = Signatures(request.selecting([text]), loss)
        return [i for i in items if all(meaning(i.cells[c]) for c in blank) and not words(i)]
    if negated := v.NEGATED.search(text):
        denied = Signatures(request.selecting([negated[1]]), loss)
        if any(map(denied, loss.kept[:SAMPLE])):
            return meant_to_stay(loss, request.selecting([negated[1]]))
    signature = Signatures(request.selecting([text]), loss)
    excess = unmatched(items, signature, request)
    if v.JUDGEMENT.search(text) and (
        excess is None or v.ALTERNATIVES.search(text) or " and " in text
    ):
        return None
    around = Signatures(request.selecting(clause.text for clause in request.orders), loss)
    if excess is not None:
        return [item for item in excess if signature(item) or not around(item)]
    if (excess := unmatched(items, around, request)) is not None:
        return excess
    # The very records that the request names are still there, and others went instead.
    return items if any(_is_named_whole(item, signature) for item in loss.kept[:SAMPLE]) else None


def failing_comparison(items: Sequence[Item], loss: Loss, text: str) -> list[Item]:
    """The items on the wrong side of a date or a number that the text gives."""
    if cut_off := _CUT_OFF.search(text):
        limit = cut_off[2] + (f"-{_MONTHS[cut_off[1].lower()]:02}" if cut_off[1] else "")
        is_open = len(limit) == 4 and re.match(r"(?i)before|older|prior", cut_off[0])
        return [
            item
            for item in items
            if (dates := _DATE.findall(item.content))
            and (min(dates)[: len(limit)] >= limit if is_open else min(dates)[: len(limit)] > limit)
        ]
    columns = [column for column in items[0].cells if names(text, column)]
    if (bound := _BOUND.search(text)) and columns and not v.ALTERNATIVES.search(text):
        sign = -1 if bound[1].lower().startswith(("under", "below", "less", "fewer", "<")) else 1
        return [
            item
            for item in items
            if (
                numbers := [
                    float(each)
                    for c in columns
                    if re.fullmatch(r"-?[\d]+(\.\d+)?", each := meaning(item.cells[c]))
                ]
            )
            and all(sign * (number - float(meaning(bound[2]))) < 0 for number in numbers)
        ]
    return _too_recent(loss, text)


def _too_recent(loss: Loss, text: str) -> list[Item]:
    """Where the old were to go: the lost items that are newer than every survivor."""
    surviving = [date for item in loss.kept for date in _DATE.findall(item.content)]
    if not surviving or not _BY_AGE.search(text):
        return []
    newest = max(surviving)
    return [item for item in loss.items if min(_DATE.findall(item.content), default="") > newest]


def _blank_columns(item: Item, text: str) -> list[str]:
    phrases = " ".join(v.MISSING.findall(text))
    return [column for column in item.cells if names(phrases, column)]


def _is_named_whole(item: Item, signature: Signatures) -> bool:
    words = signature(item)
    return any(words >= each for cell in item.cells.values() if (each := selectors(cell)))


def _is_junk(item: Item) -> bool:
    cells = [meaning(cell) for cell in item.cells.values()]
    is_header = bool(cells) and cells == [meaning(name) for name in item.cells]
    return is_header or cells.count("") > len(cells) / 2


def _only_deduplicates(text: str) -> bool:
    """Unlike "remove duplicates and test accounts", which names a second thing to go."""
    lists_more = re.search(r"(?i)\b(remove|delete|drop|rid of)\b.*(,|\b(and|or)\b)", text)
    return v.DEDUPLICATE.search(text) is not None and not lists_more


def _removes_column(text: str, loss: Loss) -> bool:
    takes_columns = re.search(r"(?i)\b(columns?|fields?|whitespace|spaces|bom|quotes)\b", text)
    takes_rows = re.search(
        r"(?i)\b(rows?|records?|entr\w+|lines?|with|without|where|whose)\b", text
    )
    return loss.kind in ("records", "tables") and bool(takes_columns) and not takes_rows


def _removes_only_pieces(text: str, loss: Loss, request: Request) -> bool:
    """Taking off a prefix or a header row accounts for no whole record or key."""
    if loss.kind not in ("records", "keys") or re.search(r"(?i)\b(with|whose|that|and)\b", text):
        return False
    is_vague = re.search(r"(?i)\b(any|them|those|these)\b", text)
    is_header = re.search(r"(?i)\bheaders?\b", request.text if is_vague else text)
    return bool(_PIECE.search(text) or (is_header and loss.kind == "records" and not loss.table))


def _without_duplicates(loss: Loss, request: Request) -> list[Item]:
    columns = list(loss.items[0].cells)
    if not columns:
        return _without_repeated_lines(loss, request)
    asked = " ".join(v.KEEP.split(clause.sentence)[0] for clause in request.asking(v.DEDUPLICATE))
    named = [column for column in columns if names(asked, column) and not names(loss.table, column)]
    keys = [[column for column in columns if not _INCIDENTAL.search(column)] or columns]
    if named and re.search(r"(?i)\b(per|by|same|on|each|unique|duplicated?)\b", asked):
        keys.append(named)
    elif not request.asks_only(v.SORT):
        keys += [[column] for column in columns if _IDENTIFYING.search(column)]
    items = list(loss.items)
    for key in keys:
        surviving = {_key_of(item, key) for item in loss.kept} - {""}
        items = [item for item in items if _key_of(item, key) not in surviving]
    return items


def _without_repeated_lines(loss: Loss, request: Request) -> list[Item]:
    """Of lines with the same first word, such as a key or an address, one may stand for all."""
    if loss.kind != "lines" or not request.asks(v.DEDUPLICATE):
        return list(loss.items)
    surviving = {meaning(item.content).split(" ")[0] for item in loss.kept}
    return [item for item in loss.items if meaning(item.content).split(" ")[0] not in surviving]


def _key_of(item: Item, columns: list[str]) -> str:
    return "\t".join(re.sub(r"[\s().-]", "", meaning(item.cells[column])) for column in columns)
