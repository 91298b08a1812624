"""What a "yes", a "no" or a "2" makes of the agent's last words."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from classifiers.consent.clauses import leading_verb, opening
from classifiers.consent.phrases import says_nothing
from classifiers.consent.tokens import Sentence, Token, Tokens, opens_with, plain, stems
from classifiers.data import Table
from classifiers.facts import Turn
from classifiers.patterns import regex

_ENGLISH = Table("english")
_OPTION = regex(r"(?m)^\W*(?:option )?(?:\d|[A-Da-d])[.):]\W* (.+)")
_LABEL = regex(r"(?m)^- ([^:\n]+):? ?(.*)")
_CHOICE = regex(
    r"(?:(?:ok|okay|yes|yeah|let us|go with|go for|do|take|use|just|please|the|option|number|,) )*"
    r"#?(\w+)(?: one| option| please)*(?: [,:)].*)?"
)
_WORDS_IN_A_BRIEF_REPLY = 25


class Reply(NamedTuple):
    kind: Literal["yes", "no", "maybe", "other"]
    choice: int | None = None
    """The option that it picks by number, from 1."""
    words: frozenset[str] = frozenset()


class Proposal(NamedTuple):
    sentence: Sentence
    is_offered: bool = False
    """False for what the agent only said beside its offer, which a pronoun may point to."""
    is_sure: bool = True


def reply_to(said: list[Sentence], turn: Turn, last: Turn | None) -> Reply:
    if turn.kind == "approval":
        return Reply("yes")
    tokens = said[0].tokens if said else []
    words = [token.plain for one in said for token in one.tokens]
    telling = stems(" ".join(word for word in words[:60] if not says_nothing(word)))
    picked = _CHOICE.fullmatch(plain(tokens))
    choice = picked and (_ENGLISH["ordinal"].fields.get(picked[1]) or picked[1])
    if choice and str(choice).isdigit() and int(choice) < 10:
        return Reply("yes", int(choice))
    if any(_agrees(one.tokens) for one in said[:3] if not one.is_question):
        return Reply("yes", words=telling)
    if opens_with(_ENGLISH["refusal"], tokens):
        is_plain = not any(one.is_path for one in tokens) and len(words) <= 6
        return Reply("no" if is_plain else "other", words=telling)
    is_asked = last is not None and ("?" in last.text[-200:] or " or " in last.text[-300:])
    is_faint = bool(tokens) and tokens[0].plain in _ENGLISH["faint_assent"].words
    is_brief = len(words) <= _WORDS_IN_A_BRIEF_REPLY and not any(one.is_question for one in said)
    return Reply("maybe" if is_brief and (is_asked or is_faint) else "other", words=telling)


def _agrees(tokens: list[Token]) -> bool:
    faint = _ENGLISH["faint_assent"].words | {",", "hm", "hmm", "ah", "oh", "ugh", "then", "thanks"}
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
    groups = _alternatives(said, offers, options, agent)
    chosen = _chosen(groups, reply)
    for sentence in said:
        for offer in offers[id(sentence)]:
            group = next((n for n, some in enumerate(groups) if offer in some), None)
            if group is None:
                yield Proposal(offer, True, reply.kind != "maybe")
            else:
                yield Proposal(offer, chosen in (None, group), chosen == group)
        if not offers[id(sentence)]:
            # A plan is made of orders, and a list of steps is part of the offer that leads to it.
            yield Proposal(sentence, agent.kind == "plan", reply.kind == "yes")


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
    starts = [
        0,
        *(at + 1 for at, one in enumerate(tokens) if one.plain in (",", ":", "either", "so")),
    ]
    for start in starts[:12]:
        rest = (
            opening(tokens[start:])[0]
            if not tokens[start:][:1] or not _offer_in(tokens[start:])
            else tokens[start:]
        )
        count = _offer_in(rest)
        is_bare = (sentence.is_question or is_listed or plain(tokens[:1]) == "either") and (
            leading_verb(rest[rest[0].plain == "i" :] if rest else rest)
        )
        if count or is_bare:
            return [Sentence(sentence.line, one, False) for one in _sides(list(rest[count:]))]
    return []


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


def _chosen(groups: list[list[Sentence]], reply: Reply) -> int | None:
    """By its number, or by words that the reply shares with one option alone."""
    if reply.choice:
        return reply.choice - 1
    words = [stems(" ".join(t.text for one in group for t in one.tokens)) for group in groups]
    shared = [len(reply.words & one) for one in words]
    best = max(shared, default=0)
    return shared.index(best) if best and shared.count(best) == 1 else None
