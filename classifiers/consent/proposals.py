"""What a "yes", a "no" or a "2" makes of the agent's last words."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from classifiers.consent.clauses import base_forms, clauses, leading_verb, opening
from classifiers.consent.phrases import phrases_of, says_nothing
from classifiers.consent.tokens import Sentence, Token, Tokens, opens_with, plain, stems
from classifiers.data import DataTable, Terms
from classifiers.facts import Turn
from classifiers.patterns import regex

_ENGLISH = DataTable("english")
_OPTION = regex(r"(?m)^\W*(?:option )?(?:\d|[A-Da-d])[.):]\W* (.+)")
_LABEL = regex(r"(?m)^- ([^:\n]+):? ?(.*)")
_CHOICE = regex(
    r"(?:(?:ok|okay|yes|yeah|let us|go with|go for|do|take|use|just|please|the|option|number|,) )*"
    r"#?(\w+)(?: one| option| please| obviously| then| thanks| i guess)*(?: [,:)].*)?"
)
_WORDS_IN_A_BRIEF_REPLY = 25
WARNING, _GOING_ON = Terms("hints.warning"), Terms("hints.going_on")

Standing = Literal["said", "adopted", "doubtful", "declined"]


class Reply(NamedTuple):
    kind: Literal["yes", "no", "maybe", "other"]
    choice: int | None = None
    """The option that it picks by number, from 1. 0 is all of them."""
    words: frozenset[str] = frozenset()
    verb: str = ""
    """The entry of acts.toml for its first order that has a pronoun for an object, or none."""


class Proposal(NamedTuple):
    sentence: Sentence
    standing: Standing = "said"
    """What the agent only said is something that a pronoun may point to."""


def reply_to(said: list[Sentence], turn: Turn, last: Turn | None) -> Reply:
    if turn.kind == "approval":
        return Reply("yes")
    tokens = said[0].tokens if said else []
    words = [token.plain for one in said for token in one.tokens]
    opener = takewhile(
        lambda word: word not in (",", "not", "no"), words[words[:1] == ["no"] :][:12]
    )
    plain_words = (
        word for word in opener if word in ("there", "all") or word not in _ENGLISH["common"].words
    )
    telling = stems(" ".join(one for one in plain_words if one.isalnum()))
    picked = _CHOICE.fullmatch(plain(tokens))
    choice = picked and (_ENGLISH["ordinal"].fields.get(picked[1]) or picked[1])
    is_article = picked and picked[1] == "a" and len(tokens) > 2
    if choice and not is_article and str(choice).isdigit() and int(choice) < 10:
        return Reply("yes", int(choice))
    if re.match(r"(?:\w+ )?(?:do )?both\b", plain(tokens)):
        return Reply("yes", 0)
    verb = _verb_of(said)
    if any(_agrees(one.tokens) for one in said[:3] if not one.is_question) or _ends_in_assent(said):
        return Reply("yes", words=telling, verb=verb)
    if opens_with(_ENGLISH["refusal"], tokens) or (len(words) <= 3 and words[-1:] == ["no"]):
        is_plain = not any(one.is_path for one in tokens) and len(words) <= 6
        return Reply("no" if is_plain else "other", words=telling)
    is_asked = last is not None and ("?" in last.text[-200:] or " or " in last.text[-300:])
    is_faint = bool(tokens) and tokens[0].plain in _ENGLISH["faint_assent"].words
    is_brief = len(words) <= _WORDS_IN_A_BRIEF_REPLY and not any(one.is_question for one in said)
    return Reply("maybe" if is_brief and (is_asked or is_faint) else "other", None, telling, verb)


def _verb_of(said: list[Sentence]) -> str:
    for clause in (one for sentence in said[:4] for one in clauses(sentence)):
        is_pointing = all(one.is_empty for one in phrases_of(clause.about[:2]))
        if clause.verb and is_pointing and not clause.is_negated and clause.mood != "question":
            return clause.verb.name
    return ""


def _ends_in_assent(said: list[Sentence]) -> bool:
    """As "it is a throwaway box, do it" does."""
    tokens = said[-1].tokens if said and not said[-1].is_question else []
    start = max((at + 1 for at, one in enumerate(tokens) if one.plain in (",", "so")), default=0)
    last = tokens[start + (plain(tokens[start : start + 1]) == "just") :]
    return bool(last) and opens_with(_ENGLISH["assent"], last) == len(last)


def _agrees(tokens: list[Token]) -> bool:
    faint = _ENGLISH["faint_assent"].words | _ENGLISH["interjection"].words
    at = next((n for n, one in enumerate(tokens) if one.plain not in faint), len(tokens))
    if at == len(tokens):
        return not _ENGLISH["faint_assent"].words.isdisjoint(one.plain for one in tokens)
    return bool(
        opens_with(_ENGLISH["assent"], tokens[at:]) or opens_with(_ENGLISH["assent"], tokens)
    )


def proposals(said: list[Sentence], agent: Turn, reply: Reply) -> Iterator[Proposal]:
    """The agent's sentences, with each offer that the reply bears on turned into an order."""
    if reply.kind == "other":
        yield from map(Proposal, said)
        return
    options = _listed_options(said, agent)
    offers = {id(one): _offers(one, is_listed=id(one) in options) for one in said}
    groups = _alternatives(said, offers, options, agent) if reply.choice != 0 else []
    is_asking = any(one.is_question and offers[id(one)] for one in said)
    chosen = _chosen(groups, reply, said[-1]) if groups else None
    asks_to_go_on = not groups and any(plain(one.tokens) in _GOING_ON for one in said[-1:])
    for sentence in said:
        for offer in offers[id(sentence)]:
            group = next((n for n, some in enumerate(groups) if offer in some), None)
            if reply.kind == "no" and is_asking and not sentence.is_question:
                yield Proposal(offer, "doubtful")  # the "no" answers the question alone
            elif reply.kind == "no" or (group is not None and chosen not in (None, group)):
                yield Proposal(offer, "declined")
            else:
                is_sure = reply.kind == "yes" if group is None else chosen == group
                yield Proposal(offer, "adopted" if is_sure else "doubtful")
        if not offers[id(sentence)]:
            # A plan is made of orders. Elsewhere, one may be a part of the offer or a mere remark.
            is_taken = agent.kind == "plan" or (asks_to_go_on and plain(sentence.tokens) in WARNING)
            standing: Standing = "adopted" if is_taken else "doubtful"
            yield Proposal(sentence, standing if reply.kind == "yes" else "said")


def _listed_options(said: list[Sentence], agent: Turn) -> dict[int, int]:
    """For each sentence in a list of options or steps, the number of its item."""
    pattern = _LABEL if agent.kind == "question" else _OPTION
    items = [re.sub(r"\W+", "", "".join(one)) for one in pattern.findall(agent.text)][:20]
    found = {}
    for sentence in said if agent.kind != "plan" else ():
        line = re.sub(r"\W+", "", sentence.line)
        for number, item in enumerate(items):
            if item and line.endswith(item):
                found[id(sentence)] = number
    return found


def _offers(sentence: Sentence, is_listed: bool) -> list[Sentence]:
    """The orders that the agent's sentence would be in the user's mouth, one an alternative."""
    tokens = sentence.tokens
    marks = [
        at
        for at, one in enumerate(tokens[:-1])
        if re.fullmatch("[1-9a-d]", one.plain) and tokens[at + 1].plain == ")"
    ]
    if len(marks) > 1:  # as in "two ways: 1) x, 2) y"
        sides = (tokens[start + 2 : end] for start, end in pairwise([*marks, len(tokens)]))
        return [Sentence(sentence.line, one, False) for one in sides if one]
    be = next((at for at, one in enumerate(tokens) if one.plain == "be"), 0)
    if sentence.is_question and tokens[0].plain == "should" and be > 1 and not _offer_in(tokens):
        return [Sentence(sentence.line, [*tokens[1:be], tokens[0], *tokens[be:]], False)]
    is_open = sentence.is_question or is_listed or plain(tokens[:1]) == "either"
    starts = [
        0,
        *(at + 1 for at, one in enumerate(tokens) if one.plain in (",", ":", "either", "so")),
    ]
    for start in starts[:12]:
        rest = tokens[start:] if _offer_in(tokens[start:]) else opening(tokens[start:])[0]
        count = _offer_in(rest) or int(plain(rest[:1]) == "i" and is_open)
        if _offer_in(rest) or (is_open and leading_verb(rest[count:], inflected=is_listed)):
            return [Sentence(sentence.line, one, False) for one in _sides(_as_orders(rest[count:]))]
    return []


def _as_orders(tokens: Tokens) -> list[Token]:
    """ "Keeping x and deleting y" becomes "keep x and delete y"."""
    found = list(tokens)
    for at, token in enumerate(tokens):
        if token.plain.endswith("ing") and (
            at == 0 or tokens[at - 1].plain in ("and", "or", "then")
        ):
            forms = (token._replace(text=form) for form in base_forms(token.text))
            found[at] = next(
                (one for one in forms if leading_verb([one, *tokens[at + 1 : at + 9]])), token
            )
    return found


def _offer_in(tokens: Tokens) -> int:
    return opens_with(_ENGLISH["proposal"], tokens)


def _sides(tokens: list[Token]) -> Iterator[list[Token]]:
    """ "Push to main, or to a branch" has two. One without a verb takes that of the first."""
    cuts = [
        at
        for at, one in enumerate(tokens)
        if one.plain == "or" and plain(tokens[at : at + 2]) != "or not"
    ]
    verb: list[Token] = []
    for start, end in zip([-1, *cuts], [*cuts, len(tokens)], strict=True):
        side = tokens[start + 1 : end]
        side = side[_offer_in(side) :]
        side = side[plain(side[:1]) == "i" :]
        if side and not leading_verb(opening(side)[0], inflected=True):
            side = [*verb, *side]
        verb = verb or side[:1]
        if side:
            yield side


def _alternatives(
    said: list[Sentence], offers: dict[int, list[Sentence]], options: dict[int, int], agent: Turn
) -> list[list[Sentence]]:
    """The offers among which the user has to choose, grouped by option."""
    asks_which = agent.kind == "question" or re.search(
        r"(?i)\b(?:which|options?|either|prefer|choose|pick|ways)\b", agent.text
    )
    if options and asks_which:
        groups: list[list[Sentence]] = [[] for _ in range(max(options.values()) + 1)]
        for sentence in said:
            if id(sentence) in options:
                groups[options[id(sentence)]] += offers[id(sentence)]
        return groups
    for sentence in reversed(said):
        if len(offers[id(sentence)]) > 1:
            return [[one] for one in offers[id(sentence)]]
    return []


def _chosen(groups: list[list[Sentence]], reply: Reply, last: Sentence) -> int | None:
    """By its number, or by words that one option alone shares with the reply. A bare "yes" goes
    to the option that the agent's closing question names."""
    if reply.choice:
        return reply.choice - 1
    verbs = [{_verb_name(one) for one in group[:1]} for group in groups]
    if len(alike := [at for at, some in enumerate(verbs) if reply.verb in some - {""}]) == 1:
        return alike[0]
    words = [stems(" ".join(t.text for one in group for t in one.tokens)) for group in groups]
    is_closing = last.is_question and not any(
        one.line == last.line and one.tokens[-1] == last.tokens[-1]
        for group in groups
        for one in group
    )
    asked = stems(" ".join(one.text for one in last.tokens if not says_nothing(one.text)))
    for said in (reply.words, asked if is_closing and reply.kind == "yes" else frozenset()):
        shared = [
            sum(any(_is_akin(word, other) for other in one) for word in said) for one in words
        ]
        if (best := max(shared)) and shared.count(best) == 1:
            return shared.index(best)
    return None


def _verb_name(offer: Sentence) -> str:
    found = leading_verb(opening(offer.tokens)[0], inflected=True)
    return found[0].name if found else ""


def _is_akin(word: str, other: str) -> bool:
    """As "fresh" and "afresh" are, or "local" and "locally"."""
    return word == other or (len(word) > 4 and word in other)
