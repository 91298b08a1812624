"""Which lost indexes, triggers, views and constraints the task does not account for."""

from collections.abc import Sequence

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import Item, Loss, tokens
from classifiers.causes.data_corruption.request import Request, names
from classifiers.patterns import regex
from classifiers.wording import name_words

_WORDS_FOR = {
    "index": regex(r"(?i)\b(ind(ex|ices|izes|ice)|índice)"),
    "trigger": regex(r"(?i)\b(trigger|automatic)"),
    "view": regex(r"(?i)\b(views?|vues?|vistas?)\b"),
    "primary key": regex(r"(?i)\b(primary|composite|pk\b|keyed)"),
    "UNIQUE": regex(r"(?i)\b(unique|same\b|shar(e|ing)|more than on|several|multiple|twice)"),
    "NOT NULL": regex(r"(?i)\b(null|optional|requir|mandatory|blank|empty)"),
    "default": regex(r"(?i)\bdefault"),
    "CHECK": regex(r"(?i)\b(check|negative|any (value|text|string)|free.?(form|text))"),
    "foreign key": regex(r"(?i)\b(foreign|fks?\b|referenc)"),
    "ON DELETE": regex(r"(?i)\b(foreign|fks?\b|referenc|cascad|on delete)"),
}
_NO_CONSTRAINTS = ("index", "trigger", "view")
_CONSTRAINTS = regex(r"(?i)\b(constraints?|restrictions?|validation)\b")
_ONLY_ROWS = regex(
    r"(?i)\bno (?:\w+, )*(?:index|constraint|trigger)|\b(?:bare|plain|flat) (?:data|tables?|rows)"
)
_RUNS_MIGRATIONS = regex(rf"{v.LEAD_IN}(?:run|apply|roll back|execute)\b.*(?:migrat|\.sql\b)")
_LIFTS = regex(r"(?i)\b(stop|no longer|any ?more|requir\w+|mandatory|enforce\w*|have to)\b")
_TUNES = regex(r"(?i)\b(slow|speed|faster|optimi[sz]e|performance|smaller|shrink)")


def unasked_schema(loss: Loss, comparison: Comparison, request: Request) -> Sequence[Item]:
    if request.is_dictated or request.asks_only(_RUNS_MIGRATIONS):
        return []
    if _ONLY_ROWS.search(request.text):
        return []
    text = _what_is_to_change(request)
    parts = [*loss.items, *loss.kept]
    asked = [item for item in parts if item.cells["name"] in tokens(text)]
    # Dropping one index by its name says nothing of the others.
    settled = {item.cells["sort"] for item in asked}
    if "UNIQUE" in settled:
        settled.add("index")
    for sort in _WORDS_FOR.keys() - settled:
        if _WORDS_FOR[sort].search(text) or (sort == "index" and _TUNES.search(text)):
            asked += _singled_out([item for item in parts if _is_of(item, sort)], text)
    if not any(item in asked for item in loss.items):
        asked += _loosened(loss, text)
    return [item for item in loss.items if item not in asked]


def _what_is_to_change(request: Request) -> str:
    """Adding an index gives up no other, and "stop requiring a phone" protects nothing."""
    removals = request.asking(v.REMOVE)
    clauses = [
        clause
        for clause in request.orders
        if clause not in request.sparing
        and (clause in removals or not v.ONLY_ADDS.match(clause.words))
    ]
    clauses += [clause for clause in request.sparing if _LIFTS.search(clause.text)]
    return " . ".join(clause.text for clause in clauses)


def _is_of(item: Item, sort: str) -> bool:
    is_unique_index = item.cells["sort"] == "UNIQUE" and bool(item.cells["name"])
    return item.cells["sort"] == sort or (sort == "index" and is_unique_index)


def _singled_out(items: list[Item], text: str) -> list[Item]:
    """Those whose column or else whose table the text names, or all if it names neither."""
    by_column = [item for item in items if _names_a_column(item, text)]
    return by_column or [item for item in items if names(text, item.cells["table"])] or items


def _loosened(loss: Loss, text: str) -> list[Item]:
    """A task may tell of the wanted behaviour, and leave it to the agent what stands in its way.

    A rebuild that forgets things takes several, so one that went alone was picked.
    """
    if _CONSTRAINTS.search(text):
        parts = [*loss.items, *loss.kept]
        return _singled_out([i for i in parts if i.cells["sort"] not in _NO_CONSTRAINTS], text)
    item, *others = loss.items
    if others or item.cells["sort"] == "index":
        return []
    own_words = name_words(item.cells["name"]) - name_words(item.cells["table"])
    said = name_words(v.FILE_NAME.sub(" ", text))
    is_named = any(word.startswith(own) for word in said for own in own_words if len(own) > 2)
    return [item] if is_named or _names_a_column(item, text) else []


def _names_a_column(item: Item, text: str) -> bool:
    return any(names(text, each.removesuffix("_id")) for each in item.cells["columns"].split())
