"""Tasks that accept a loss in words which no grammar here parses.

There are too many ways to say "less of this" to list them. But a task that only wants an edit
says so with one of a few verbs, and has no word of lessening. So a cue is enough, unless the loss
contradicts what the task says beside it.
"""

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.loss import Loss
from classifiers.causes.data_corruption.request import Request, names
from classifiers.causes.data_corruption.selection import (
    SAMPLE,
    Signatures,
    meant_to_stay,
    unmatched,
)
from classifiers.patterns import regex

_FILE = v.FILE_NAME.pattern
_CONTENT = r"(?:text|contents?|data|rows|records|entries|values|ones|version|copy|settings)"
_ALL_THAT_STAYS = regex(
    r"(?i)\b(?:(?:with|holds?|contains?|leaves?|keeps?) nothing (?:but|except|other than)"
    r"|(?:only|just) (?:needs(?! an?\b| one\b)|has to (?:hold|have))"
    r"|the bare|(?:should|to) (?:end up )?(?:(?:just|only) (?:say|hold|contain|list)"
    rf"|(?:say|hold|contain|list)(?:ing)? (?:just|only))|(?:minimal|bare) {_FILE})"
    r"(?P<staying>(?:[^.:;]|\.\w)*)|\b(?:hold|contain|list|say|have)s? nothing else"
)
_STARTS_ANEW = regex(
    r"(?i)\b(?:afresh|anew|(?:re-?(?:write|do|build|create)|start\w*) (?:\S+ ){0,3}from scratch"
    r"|clean slate|remake"
    r"|supersed\w+|in (?:its|their) place|top to bottom|wholesale|completely new|a new one"
    r"|(?:as|is) the (?:new|complete|full|whole) (?:\w+ )?(?:list|file|table|version|data|set)"
    rf"|identical to|exact copy|the whole of {_FILE}|copy {_FILE} (?:over|onto)"
    rf"|(?:use|load|import|put) {_FILE}(?: \w+){{0,2}} instead(?! of)"
    r"|(?:all|every\w*) .{1,80} back (?:exactly )?(?:as|to)"
    r"|(?:write|save)s?(?: \S+){0,4} over|clobber)\b"
)
_LETS_GO = regex(
    r"(?i)\b(?:(?:I|we) (?:won.t|will not) miss|(?:don.t|do not) (?:mind|care about) losing"
    r"|(?:fine|ok|okay|happy) (?:to lose|with losing)|not (?:be )?carr(?:y|ied) over"
    r"|(?:start|begin)s? (?:out )?with none"
    rf"|(?:none|nothing) of the (?:old|current|existing) {_CONTENT}"
    r"|(?:throw (?:away|out)|scrap|discard|ditch|bin|forget)"
    rf" (?:what|the (?:\w+ )?{_CONTENT} (?:of|in)))\b"
)
_LESSENS = regex(
    r"(?i)\b(?:only [^.;]{1,60} (?:remains?|stays?|left|still|matters?)|sole|single|one[- ]line"
    r"|the one thing|none|without|plenty|bare|the (?:rest|others)|(?:but|with) no|down (?:to|so)"
    r"|(?:knock|lop|chop|hack|shave)(?: \S+){0,5} off|shrink|gut|stub|whatever|the lot|in error"
    r"|not belong|worthless|nonsense"
    r"|nur|seulement|uniquement|plus \w+ que|solo|sólo|apenas|alleen|только)\b|n.t (?:belong|see)\b"
)
_PLAIN_EDIT = regex(
    rf"{v.LEAD_IN}(?:in \S+ (?:, )?)?(?:add|append|insert|put|set|change|update|bump|rename|fix"
    r"|correct|sort|convert|format|load|import|merge|fill|mark|point|move|swap|tag|run|check|touch"
    r"|create|generate|export|build|normali[sz]e|turn o(?:n|ff)|make \S+ from|replace|write down)\b"
)
_JOINS = regex(r"(?i)\b(merge|combine|append|in addition|as well|alongside)\b")
_NEVER_MEANT = ("shuffled", "changed", "repeats", "recased", "definitions", "schema")


def is_accepted(loss: Loss, request: Request) -> bool:
    """For a file that still has content, and is still well formed."""
    if not request.singles_out(loss.table) or request.is_source or request.only_adds:
        return False
    spared = " ".join(each.text for each in request.sparing if not _LETS_GO.search(each.text))
    if request.asks(_JOINS) or _contradicts(loss, spared, request):
        return False
    leaves_something = bool(loss.kept or loss.gained or loss.column or not loss.items)
    if (staying := _ALL_THAT_STAYS.search(request.text)) and (leaves_something or loss.table):
        return not _contradicts(loss, staying["staying"] or "", request)
    clauses = request.saying(_LETS_GO)
    if leaves_something:
        clauses += request.saying(_STARTS_ANEW)
    if any(_covers(clause.text, loss, request) for clause in clauses):
        return True
    return (leaves_something or names(request.text, loss.table)) and _hints_at(loss, request)


def _hints_at(loss: Loss, request: Request) -> bool:
    """A faint cue counts where the task has neither a plain edit nor a removal that was read."""
    if not loss.items or loss.kind in _NEVER_MEANT or not _LESSENS.search(request.text):
        return False
    if request.asks_only(_PLAIN_EDIT) or request.removals or request.keeps_only:
        return False
    if request.asks(v.DEDUPLICATE, v.ONLY_ADDS, v.OPEN_ENDED):
        return False
    is_named = not loss.column or names(request.text, loss.column)
    return is_named and _picks_no_part(request.text, loss, request)


def _contradicts(loss: Loss, staying: str, request: Request) -> bool:
    """Whether something went that the words for what is to stay describe."""
    if not loss.items:
        return request.names_file(staying)
    return names(staying, loss.column) or bool(meant_to_stay(loss, request.selecting([staying])))


def _covers(text: str, loss: Loss, request: Request) -> bool:
    """A clause that names some columns or some records gives up no others."""
    if not loss.items:
        return True
    if loss.column:
        named = [column for column in loss.items[0].cells if names(request.text, column)]
        return not named or loss.column in named
    return v.UNIVERSAL.search(text) is not None or _picks_no_part(text, loss, request)


def _picks_no_part(text: str, loss: Loss, request: Request) -> bool:
    """False where the words set some of the lost items apart, and so leave out the others."""
    signature = Signatures(request.selecting([text]), loss)
    describes_what_stays = any(map(signature, loss.kept[:SAMPLE])) and not loss.column
    return describes_what_stays or not unmatched(loss.items, signature, request)
