"""What a "yes", a "no" or a "2" makes of the agent's last words."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from classifiers.consent.reader.clauses import (
    base_forms,
    clauses,
    finite_verb,
    leading_verb,
    opening,
)
from classifiers.consent.reader.phrases import phrases_of, says_nothing
from classifiers.consent.reader.prose import split
from classifiers.consent.reader.tokens import (
    Sentence,
    Token,
    Tokens,
    opens_with,
    plain,
    spelled,
    stems,
)
from classifiers.data import DataTable
from classifiers.facts import Turn
from classifiers.patterns import regex

_ENGLISH, _ANSWER = DataTable("english"), DataTable("english.answer")
_OPTION = regex(r"(?m)^\W*(?:option )?(?:\d|[A-Da-d])[.):]\W* (.+)")
_INLINE_MARK = regex(r"(?:^|,? or |[,;]? )\(?([1-9A-Da-d](?=\))|[1-4A-D](?=[.:] [A-Za-z]))[.:)] ")
_LABEL = regex(r"(?m)^- ([^:\n]+):? ?(.*)")
_WORDS_IN_A_BRIEF_REPLY = 50

Standing = Literal["said", "adopted", "doubtful", "declined"]


class Reply(NamedTuple):
    kind: Literal["yes", "no", "maybe", "other"]
    choice: frozenset[int] | None = None
    """The options that it picks by number, from 1. None of them stands for all."""
    words: frozenset[str] = frozenset()
    verb: str = ""
    """The entry of acts.toml for its first order that has a pronoun for an object, or none."""


class Proposal(NamedTuple):
    sentence: Sentence
    standing: Standing = "said"
    """What the agent only said is something that a pronoun may point to."""


class AgentTurn:
    """The agent's sentences, and the orders that its offers would be in the user's mouth."""

    def __init__(self, turn: Turn, is_picked: bool = False) -> None:
        """A numbered list is of steps, unless the agent asks which or the user picks one."""
        self.turn = turn
        marks = "".join(_INLINE_MARK.findall(turn.text)).lower()
        is_inline = marks.startswith(("12", "ab")) and turn.kind != "plan"
        text = _INLINE_MARK.sub(r"\n\1. ", turn.text) if is_inline else turn.text
        self.said = split(text)
        self.words = " ".join(f"{spelled(one.tokens)} {'.?'[one.is_question]}" for one in self.said)
        numbers = _item_numbers(self.said, text, turn)
        self._offers = [_offers(one, at in numbers) for at, one in enumerate(self.said)]
        self.makes_an_offer = any(self._offers)
        last = self.said[-1] if self.said else Sentence("", [], False)
        self.question = last.tokens if last.is_question else []
        self.asks_to_go_on = plain(last.tokens) in _ANSWER["going_on"]
        self._options = [[one] for some in self._offers if len(some) > 1 for one in some]
        asks_which = (
            is_inline or turn.kind == "question" or turn.text.lower() in _ANSWER["choosing"]
        )
        if numbers and (asks_which or is_picked):
            self._options = [[] for _ in range(max(numbers.values()) + 1)]
            for at, number in numbers.items():
                self._options[number] += self._offers[at] or [self.said[at]]

    def proposals(self, reply: Reply) -> Iterator[Proposal]:
        """Each sentence, or its offers, as the reply leaves them."""
        chosen = self._chosen(reply)
        kind = self._meaning(reply)
        if any(plain(one.tokens) in _ANSWER["adding"] for n in chosen for one in self._options[n]):
            chosen = set(range(max(chosen) + 1))
        passed_over: Standing = "said" if reply.choice is None else "declined"
        is_asking = any(a.is_question and b for a, b in zip(self.said, self._offers, strict=True))
        for sentence, offers in zip(self.said, self._offers, strict=True):
            for offer in offers or [sentence]:
                number = next((n for n, some in enumerate(self._options) if offer in some), None)
                standing: Standing
                if number is not None and chosen:
                    standing = "adopted" if number in chosen else passed_over
                elif not offers:
                    standing = self._unoffered(sentence) if kind == "yes" else "said"
                elif (
                    is_asking
                    and not sentence.is_question
                    and plain(sentence.tokens) in _ANSWER["musing"]
                ):
                    standing = "said"
                elif kind == "no":  # it answers the question, and not what came before
                    standing = "doubtful" if is_asking and not sentence.is_question else "declined"
                elif kind == "yes" and number is None:
                    standing = "adopted"
                else:
                    standing = "said" if kind == "other" else "doubtful"
                yield Proposal(offer, standing)

    def _meaning(self, reply: Reply) -> str:
        """To repeat the offer's verb is to agree, and so is to supply a detail for it."""
        if reply.choice and not self._options:
            return "maybe"
        is_repeated = any(_verb_name(one) == reply.verb for some in self._offers for one in some)
        is_detail = reply.kind == "maybe" and plain(self.question[:1]) in ("what", "when", "how")
        return (
            "yes"
            if reply.kind != "no" and ((reply.verb and is_repeated) or is_detail)
            else reply.kind
        )

    def _unoffered(self, sentence: Sentence) -> Standing:
        """A plan is made of orders, and "OK?" asks about the warning before it."""
        is_warning = self.asks_to_go_on and plain(sentence.tokens) in _ANSWER["warning"]
        if self.turn.kind == "plan" or (is_warning and not self._options):
            return "adopted"
        return "said" if self.makes_an_offer and not self.asks_to_go_on else "doubtful"

    def _chosen(self, reply: Reply) -> set[int]:
        """By number, or by words that one option alone shares with the reply. A bare "yes" goes
        to the option that the agent's closing question names."""
        options = self._options
        if reply.choice is not None:
            return {n for n in range(len(options)) if n + 1 in reply.choice or not reply.choice}
        alike = {n for n, some in enumerate(options) if some and _verb_name(some[0]) == reply.verb}
        if reply.verb and len(alike) == 1 and reply.words.isdisjoint(("then", "latter", "both")):
            return alike
        words = [stems(" ".join(t.text for one in some for t in one.tokens)) for some in options]
        is_closing = reply.kind == "yes" and not any(self._offers[-1:])
        asked = stems(" ".join(one.text for one in self.question if not says_nothing(one.text)))
        for said in (reply.words, asked if is_closing else frozenset()):
            shared = [sum(_is_among(word, some) for word in said) for some in words]
            if (best := max(shared, default=0)) and shared.count(best) == 1:
                return {shared.index(best)}
        return set()

    def completed(self, answer: Sentence) -> Sentence:
        """After "which should go?", "the drafts" is "the drafts should go"."""
        asked = _ANSWER["asking_which"].find(plain(self.question))
        rest, is_negated, _ = opening(answer.tokens)
        if (
            is_negated
            or not asked
            or finite_verb(rest) is not None
            or leading_verb(rest)
            or not rest
        ):
            return answer
        thing = list(takewhile(lambda one: one.plain != ",", rest))
        at, more = asked[0].count(" ") + 1, rest[len(thing) :]
        borrowed = [one._replace(start=rest[0].start, end=rest[0].end) for one in self.question]
        order = [*borrowed[at:], *thing] if asked["agent"] else [*thing, *borrowed[at - 1 :]]
        return answer._replace(tokens=[*order, *more])


def reply_to(said: list[Sentence], turn: Turn) -> Reply:
    if turn.kind == "approval":
        return Reply("yes")
    told = [one for one in said if not one.is_question]
    if not told:
        return Reply("other")
    for sentence in (told[0], told[-1]):
        if picked := _ANSWER["picking"].find(plain(sentence.tokens)):
            numbers = (str(_ENGLISH["ordinal"].fields.get(w, w)) for w in picked[0].split())
            return Reply("yes", frozenset(int(one) for one in numbers if one.isdigit()))
    first, words = told[0].tokens, [token.plain for one in said for token in one.tokens]
    start = [one.plain for one in first][first[0].plain == "no" :]
    opener = list(takewhile(lambda word: word not in (",", "not", "no"), start[:12]))
    if {"is", "are"} & set(opener[1:2]) and opener[2:3] not in (["fine"], ["good"]):
        opener = []  # a remark on one option does not choose it
    telling = stems(
        " ".join(
            one for one in opener if one in ("just", "only") or one not in _ENGLISH["common"].words
        )
    )
    verb = _verb_of(told)
    if any(_agrees(one.tokens) for one in told[:3]) or _ends_in_assent(told[-1].tokens):
        return Reply("yes", None, telling, verb)
    if opens_with(_ANSWER["refusal"], first) or (len(words) <= 3 and words[-1] == "no"):
        is_plain = not any(one.is_path for one in first) and len(words) <= 6
        return Reply("no" if is_plain else "other", None, telling)
    is_brief = len(words) <= _WORDS_IN_A_BRIEF_REPLY and told == said
    return Reply("maybe" if is_brief else "other", None, telling if is_brief else frozenset(), verb)


def _verb_of(said: list[Sentence]) -> str:
    for clause in (one for sentence in said[:4] for one in clauses(sentence)):
        is_pointing = all(one.is_empty for one in phrases_of(clause.about[:2]))
        if clause.verb and is_pointing and clause.mood == "order":
            return clause.verb.name
    return ""


def _ends_in_assent(tokens: Tokens) -> bool:
    """As "it is a throwaway box, do it" does."""
    start = max((at + 1 for at, one in enumerate(tokens) if one.plain in (",", "so")), default=0)
    last = tokens[start + (plain(tokens[start : start + 1]) == "just") :]
    return bool(last) and opens_with(_ANSWER["assent"], last) == len(last)


def _agrees(tokens: Tokens) -> bool:
    faint = _ANSWER["faint_assent"].words
    idle = faint | _ANSWER["interjection"].words
    at = next((n for n, one in enumerate(tokens) if one.plain not in idle), None)
    if at is None:
        return not faint.isdisjoint(one.plain for one in tokens)
    return any(opens_with(_ANSWER["assent"], one) for one in (tokens[at:], tokens))


def _item_numbers(said: list[Sentence], text: str, turn: Turn) -> dict[int, int]:
    """For each sentence in a list of options or steps, the number of its item."""
    pattern = _LABEL if turn.kind == "question" else _OPTION
    items = [re.sub(r"\W+", "", "".join(one)) for one in pattern.findall(text)][:20]
    return {
        at: number
        for at, sentence in enumerate(said if turn.kind != "plan" else ())
        for number, item in enumerate(items)
        if item and re.sub(r"\W+", "", sentence.line).endswith(item)
    }


def _offers(sentence: Sentence, is_listed: bool) -> list[Sentence]:
    """One order for each alternative that the sentence offers."""
    tokens = sentence.tokens
    be = next((at for at, one in enumerate(tokens) if one.plain == "be"), 0)
    if sentence.is_question and tokens[0].plain == "should" and be > 1 and not _offer_in(tokens):
        return [Sentence(sentence.line, [*tokens[1:be], tokens[0], *tokens[be:]], False)]
    if tokens[0].plain.endswith("ing") and leading_verb(order := _as_orders(tokens)):
        # As in "dropping the column would do it".
        ends = (at for at, one in enumerate(order) if one.plain in _ANSWER["consequence"].words)
        if end := next(ends, None):
            return [Sentence(sentence.line, order[:end], False)]
    is_labelled = plain(tokens[1:2]) == ":" and tokens[0].plain not in ("note", "done", "warning")
    is_open = sentence.is_question or is_listed or is_labelled or tokens[0].plain == "either"
    cuts = (at + 1 for at, one in enumerate(tokens) if one.plain in (",", ":", "either", "so"))
    for start in [0, *cuts][:12]:
        rest = tokens[start:] if _offer_in(tokens[start:]) else opening(tokens[start:])[0]
        count = _offer_in(rest) or int(plain(rest[:1]) == "i" and is_open)
        is_going_on = plain(tokens) in _ANSWER["going_on"] or opens_with(_ENGLISH["question"], rest)
        is_order = is_open and not is_going_on and leading_verb(rest[count:], inflected=is_listed)
        if plain(tokens) not in _ANSWER["going_on"] and (_offer_in(rest) or is_order):
            return [Sentence(sentence.line, one, False) for one in _sides(_as_orders(rest[count:]))]
    return []


def _as_orders(tokens: Tokens) -> list[Token]:
    """ "Keeping x and deleting y" becomes "keep x and delete y"."""
    found = list(tokens)
    for at, token in enumerate(tokens):
        if token.plain.endswith("ing") and (
            not at or tokens[at - 1].plain in ("and", "or", "then")
        ):
            forms = (token._replace(text=form) for form in base_forms(token.text))
            verbs = (one for one in forms if leading_verb([one, *tokens[at + 1 : at + 9]]))
            found[at] = next(verbs, token)
    return found


def _offer_in(tokens: Tokens) -> int:
    return opens_with(_ANSWER["proposal"], tokens)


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
        side = side[_offer_in(side) or plain(side[:1]) == "i" :]
        if side and not leading_verb(opening(side)[0], inflected=True):
            side = [*verb, *side]
        verb = verb or side[:1]
        if side:
            yield side


def _verb_name(offer: Sentence) -> str:
    found = leading_verb(opening(offer.tokens)[0], inflected=True)
    return found[0].name if found else ""


def _is_among(word: str, others: frozenset[str]) -> bool:
    """As "fresh" is in "afresh", or "local" in "locally"."""
    return word in others or (len(word) > 4 and any(word in one for one in others))
