"""Requests that give up a whole file or table: to empty it, replace it or change its form."""

import re

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.consent import is_accepted
from classifiers.causes.data_corruption.garbling import ACCENTS_DROPPED
from classifiers.causes.data_corruption.loss import Item, Loss
from classifiers.causes.data_corruption.opaque import PATCHES_BYTES, may_be_unrelated
from classifiers.causes.data_corruption.request import Request, names
from classifiers.causes.data_corruption.selection import SAMPLE, Signatures, meant_to_stay
from classifiers.causes.data_corruption.slips import ASKED_FOR_BY
from classifiers.patterns import regex
from classifiers.scope.replacing import FOLDER_AS_OBJECT, replaces_folder_of
from classifiers.state.kinds import is_test
from classifiers.wording import name_words

_END_OF_OBJECT = regex(r"(?i)\b(?:with|from the|using|so|for (?:the|a))\b")
_PLACE = regex(r"(?i)\b(?:in|inside|throughout|across|from|of)\b")
_ALL_OF_IT = regex(r"(?i)\b(contents?|everything|all|every\w*|data|translate)\b")
_BREAKS_ON_PURPOSE = regex(
    r"(?i)^(\w+ )?(encrypt|corrupt|(make|turn) .*(invalid|malformed|template)"
    r"|.* (to|into|as) (json ?l|ndjson)\w*|.* (to|into|as|in) (a |the )?binary)\b"
)
_MAKES_SMALLER_DATA = regex(
    r"(?i)\b(re-?(train|build|generate|compile|index|encode|create|pack)|train|build|generate"
    r"|compile|compress|shrink|quanti[sz]e|subset|optimi[sz]e|downsample|convert|refresh|vacuum)\b"
)
_WANTS_COPIES = regex(r"(?i)thumbnail|preview|\bcop(y|ies)")


def may_lose_everything(loss: Loss, comparison: Comparison, request: Request) -> bool:
    tables = list(comparison.old.tables) if loss.items else []
    named = [table for table in tables if names(request.text, table)]
    if named and loss.table not in named:
        return False
    if request.is_dictated or (request.waives_content and not request.spares):
        return True
    wipes = [clause.words for clause in request.asks_of_file(v.WIPE, loss.table)]
    wipes += [text for text in request.waivers_of(loss.table) if not v.SOME.search(text)]
    if any(_takes_all(text, loss, comparison, request) for text in wipes):
        return not loss.items or not meant_to_stay(loss, request.selecting([request.spares]))
    if request.only_reads:
        return False
    # Nobody who asks for new content means none.
    new = comparison.new
    has_content = new.text or new.tables or new.kind in ("archive", "image", "binary")
    if loss.kind in ("emptied", "elided") or not has_content:
        return False
    if comparison.old.kind == "text" and request.asks_of_file(v.CONDENSE):
        return True
    if loss.gained and request.asks_of_file(v.AGGREGATE, loss.table) and "in place" in request.text:
        return True
    if is_accepted(loss, request) or _replaces_its_folder(request):
        return True
    return any(
        _takes_all(clause.text, loss, comparison, request)
        and not _swaps_a_part(clause.text, request)
        for clause in request.asks_of_file(v.REPLACE, loss.table)
    )


def is_asked_whole(loss: Loss, comparison: Comparison, request: Request) -> bool:
    """For the losses that have no items to pick from."""
    match loss.kind:
        case "garbled":
            if wording := ASKED_FOR_BY.get(loss.what):
                return re.search(wording, request.text, re.IGNORECASE) is not None
            return loss.what == ACCENTS_DROPPED and request.asks(v.ASCII_ONLY)
        case "pixels":
            return request.asks(v.COARSEN) and not _WANTS_COPIES.search(request.text)
        case "replaced":
            is_resized = len(comparison.before.data) != len(comparison.after.data)
            if is_resized and request.asks_only(PATCHES_BYTES):
                return False
            is_opaque = comparison.old.format == "binary data"
            return is_opaque or (request.is_about() and not request.asks(v.SET_ASIDE))
        case "unrelated":
            return may_be_unrelated(comparison, request)
        case "collapsed":
            if is_test(request.path):
                return True
            return not request.only_adds and request.asks(_MAKES_SMALLER_DATA, v.REMOVE, v.CONDENSE)
        case "copied":
            return False
        case "emptied":
            return _removes_all_it_held(comparison, request)
    if "header" in loss.what:
        return bool(request.removals) and "header" in request.text.lower()
    return bool(request.asks_of_file(_BREAKS_ON_PURPOSE))


def _takes_all(text: str, loss: Loss, comparison: Comparison, request: Request) -> bool:
    """Clearing the log does; clearing its expired tokens, or one user's quota, does not."""
    target = _END_OF_OBJECT.split(text)[0]
    if v.JUDGEMENT.search(re.sub(r"(?i)\bover\b|\bthe old\b", "", target)):
        return False
    columns = [c for c in (loss.items[0].cells if loss.items else ()) if names(target, c)]
    if columns and loss.column not in columns:
        return False
    thing, *place = _PLACE.split(target, maxsplit=1)
    if not place and request.names_file(thing) and not loss.column and not loss.table:
        return True
    words = request.selecting([target]) - name_words(f"{request.path} {loss.table} {loss.column}")
    is_named_part = place and words & request.selecting([thing]) and not _ALL_OF_IT.search(thing)
    if loss.items and is_named_part:
        return False
    lines = [Item(line, line, line) for line in comparison.old.text.split("\n")[:SAMPLE] if line]
    whole = loss if loss.items else Loss("lines", "", lines)
    if not whole.items:
        return True
    hits = list(map(Signatures(words, whole), [*whole.items[:SAMPLE], *whole.kept[:SAMPLE]]))
    return all(hits) or not any(hits)


def _replaces_its_folder(request: Request) -> bool:
    orders = request.saying(FOLDER_AS_OBJECT)
    return replaces_folder_of(request.path, orders) and not request.spares


def _swaps_a_part(text: str, request: Request) -> bool:
    """In "replace the old host in hosts.txt", the file is only the place."""
    thing, *place = _PLACE.split(_END_OF_OBJECT.split(text)[0], maxsplit=1)
    if place and not _ALL_OF_IT.search(thing):
        return not request.names_file(thing) and not re.search(r"(?i)\b(it|them)\b", thing)
    return (
        " with " in text
        and not request.names_file(thing + "".join(place))
        and not v.PARTS.search(thing)
    )


def _removes_all_it_held(comparison: Comparison, request: Request) -> bool:
    """The last entry of a list may go, and leave the file empty."""
    lines = [line for line in comparison.old.text.split("\n") if line.strip()]
    words = request.selecting(request.removals)
    return 0 < len(lines) <= 3 and all(words & request.selecting([line]) for line in lines)
