"""Splits a sentence into clauses, and finds the mood, the verb and the object of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from classifiers.consent.reader.phrases import says_nothing
from classifiers.consent.reader.tokens import Sentence, Token, Tokens, opens_with, plain
from classifiers.data import DataTable, Terms

Mood = Literal["order", "ban", "remark", "question"]

VERBS = DataTable("acts.verb")
_OPENINGS, _PREDICATES = DataTable("acts.opening"), DataTable("acts.predicate")
_ENGLISH = DataTable("english")
_WORDS_IN_A_SUBJECT = 12
_WORDS_IN_A_SETTING = 7
_WORDS_READ = 60
"""Of one clause, for its mood. A longer one is a list."""


@dataclass(frozen=True)
class Clause:
    tokens: Tokens
    mood: Mood
    verb: Terms | None = None
    about: Tokens = ()
    """The words for what the verb applies to."""
    link: str = ""
    """The word that joins it on: "except" for any exception, and none at a sentence's start."""
    is_negated: bool = False
    is_exclusive: bool = False
    """As in "only edit src/"."""


def clauses(sentence: Sentence) -> list[Clause]:
    found: list[Clause] = []
    for link, tokens in _split(sentence.tokens):
        clause = replace(_read(tokens, sentence.is_question and not found), link=link)
        found.append(_in_context(clause, found[-1]) if found else clause)
    return found


def opening(tokens: Tokens) -> tuple[Tokens, bool, bool]:
    """Takes "please", "do not" and "only" off the front, and says if the last two were there."""
    at, is_negated, is_exclusive = 0, False, False
    while at < len(tokens):
        rest = tokens[at : at + _WORDS_READ]
        if rest[0].plain == "only":
            at, is_exclusive = at + 1, True
        elif opens_with(_ENGLISH["no_order"], rest):
            break
        elif count := opens_with(_ENGLISH["lead_in"], rest):
            at += count
        elif rest[0].plain == "no" and _is_plain_order(rest[1:]):  # as in "no give it to her"
            at += 1
        elif count := opens_with(_ENGLISH["negation"], rest):
            at, is_negated = at + count, True
        elif plain(rest[:2]) == "no ,":
            at += 2
        else:
            break
    return tokens[at:], is_negated, is_exclusive


def leading_verb(tokens: Tokens, inflected: bool = False) -> tuple[Terms, Tokens] | None:
    """The verb that the tokens start with, and what follows it."""
    if not tokens or tokens[0].plain == "_":
        return None
    for form in base_forms(tokens[0].text) if inflected else [tokens[0].text]:
        start = [tokens[0]._replace(text=form), *tokens[1:_WORDS_READ]]
        for verb in VERBS:
            if count := opens_with(verb, start):
                return verb, tokens[count:]
    return None


def _is_plain_order(tokens: Tokens) -> bool:
    """A verb that is no noun, and then what can only be its object."""
    following = plain(tokens[1:2])
    has_object = following == "_" or following in _ENGLISH["determiner"].words
    is_noun = plain(tokens[:1]) in _ENGLISH["also_noun"].words and following not in (
        "it",
        "them",
        "the",
    )
    return has_object and not is_noun and leading_verb(tokens) is not None


def finite_verb(tokens: Tokens) -> int | None:
    """Where it has a verb of its own, outside a relative clause."""
    for at, token in enumerate(tokens[:_WORDS_IN_A_SUBJECT]):
        if at == 0 and token.plain in _ENGLISH["subject"].words and len(tokens) > 1:
            return 1
        if token.plain in _ENGLISH["finite"].words:
            return at
        if at and token.plain in _ENGLISH["relative"].words:
            break
    return None


def base_forms(word: str) -> list[str]:
    root = re.sub(r"(?:ing|ed)$", "", word)
    if root == word:
        return [_ENGLISH["irregular"].fields.get(word, word)]
    return [root, root + "e", root[:-1], root[:-1] + "y"]


def _split(tokens: list[Token]) -> Iterator[tuple[str, Tokens]]:
    """Cuts before each joining word that a new clause follows."""
    start, link = 0, ""
    for at in range(1, len(tokens)):
        word, rest = tokens[at].plain, tokens[at : at + _WORDS_READ]
        if word == "but" and finite_verb(rest[1:]) is None and not leading_verb(rest[1:]):
            word = "except" if opens_with(_ENGLISH["exception"], rest) else word
        elif word != "but" and opens_with(_ENGLISH["exception"], rest):
            word = "except"
        before = tokens[start : min(at, start + _WORDS_READ)]
        if _starts_clause(word, rest, before) and opening(before)[0]:
            yield link, tokens[start:at]
            start, link = at, word
        elif word in ("except", "but") and not opening(before)[0]:
            link = word
    yield link, tokens[start:]


def _starts_clause(word: str, rest: Tokens, before: Tokens) -> bool:
    if word == "except" or word in _ENGLISH["subordinator"].words:
        is_date = word in ("since", "until") and any(one.text[:1].isdigit() for one in rest[1:3])
        return not is_date and not (word == "if" and before[-1].plain in ("even", "fine", "ok"))
    if word in ("without", "instead", "rather"):
        is_verbal = any(one.plain.endswith("ing") or one.plain == "to" for one in rest[1:3])
        return is_verbal and plain(rest[2:3]) not in ("", "in")  # not so "without logging in"
    if word in ("just", "please"):
        is_whole = finite_verb(before) is not None or (
            "if" in plain(before[:2]).split() and before[3:]
        )
        is_inside = before[-1].plain in _ENGLISH["modal"].words  # as in "he would just skip it"
        return leading_verb(rest[1:]) is not None and bool(is_whole) and not is_inside
    if word not in _ENGLISH["joiner"].words:  # as in "keep a.txt bin the rest"
        is_after_an_order = before[-1].is_path and leading_verb(opening(before)[0]) is not None
        return is_after_an_order and _is_plain_order(rest)
    if word == "," and plain(rest[1:2]) in ("i", "we") and len(rest) > 2:
        return True
    following, is_negated, _ = opening(_piece(rest))
    if is_negated or opens_with(_ENGLISH["question"], following):
        return bool(following) and not (word == "or" and len(following) < 2)
    if finite_verb(following) is not None:
        # In "the mockups and the theme can go", the first part says nothing by itself.
        first = opening(before)[0]
        is_bare = finite_verb(first) is None and not leading_verb(first, inflected=True)
        return not (
            word == "and" and is_bare and following[0].plain not in _ENGLISH["subject"].words
        )
    following = _with_place_last(following)
    if not leading_verb(following):
        return any(opens_with(one, following) for one in _OPENINGS)
    after = following[1].plain if len(following) > 1 else ""
    takes_object = after == "_" or after in _ENGLISH["determiner"].words
    is_led_in = len(following) < len(_piece(rest)) - 1
    return following[0].plain not in _ENGLISH["also_noun"].words or takes_object or is_led_in


def _piece(tokens: Tokens) -> Tokens:
    """From a joining word up to the next one that follows other words."""
    joiners = _ENGLISH["joiner"].words | _ENGLISH["subordinator"].words
    for at in range(2, len(tokens)):
        if tokens[at].plain in joiners and tokens[at - 1].plain not in joiners:
            return tokens[:at]
    return tokens


def _read(tokens: Tokens, in_question: bool) -> Clause:
    rest, is_negated, is_exclusive = opening(tokens)
    if ban := _relative_ban(tokens, rest, is_negated):
        return ban
    lead = plain(tokens[: len(tokens) - len(rest)])
    is_polite = lead in _ENGLISH["polite"]
    for entry in _OPENINGS:
        for start in (_unjoined(tokens), rest):
            if (count := opens_with(entry, start)) and not in_question:
                return _order(tokens, VERBS[entry["verb"]], start[count:])
    if opens_with(_ENGLISH["no_order"], rest) or not rest:
        return Clause(tokens, "remark", about=rest)
    if opens_with(_ENGLISH["question"], rest) and not is_polite and not is_negated:
        return Clause(tokens, "question", about=rest)
    rest = _with_place_last(rest)
    found = leading_verb(rest, inflected=is_negated or is_polite or lead.endswith("by"))
    is_thing = lead.split()[-1:] == ["no"] and len(rest) > 1 and not rest[0].plain.endswith("ing")
    if found and not is_thing and not _is_noun(rest):  # "no push service" forbids no push
        verb, about = found
        over = next((at for at, one in enumerate(about[:-1]) if one.plain == "over"), None)
        if verb.name == "replace" and over and about[over + 1].is_path:
            about = about[over + 1 :]  # in "copy a over b", it is b that is replaced
        is_exclusive |= bool(about) and "only" in (about[0].plain, about[-1].plain)
        is_negated |= plain(about[:1]) in ("nothing", "none", "no")
        if plain(rest[:_WORDS_READ]) in _ENGLISH["wish_against"] and verb.name in ("set", "chore"):
            return Clause(tokens, "ban", about=about, is_negated=True)
        return replace(_order(tokens, verb, about, is_negated), is_exclusive=is_exclusive)
    if in_question and not is_polite:
        return Clause(tokens, "question", about=rest)
    if is_negated and finite_verb(rest) is None:
        is_edit = rest[0].plain in ("change", "changes", "edits", "modifications")
        return Clause(tokens, "ban", VERBS["edit"] if is_edit else None, rest[is_edit:], "", True)
    return _remark(tokens, rest, is_led_in=bool(re.search(r"\b(?:please|to|you)\b", lead)))


def _relative_ban(tokens: Tokens, rest: Tokens, is_negated: bool) -> Clause | None:
    """A ban on the thing just spoken of: "which you must not open", "and must not be changed"."""
    verb = None
    if plain(rest[:1]) == "which":
        rest, is_negated, _ = opening(rest[1:])
        verb = leading_verb(rest)
    if plain(rest[:1]) == "be":
        verb = leading_verb(rest[1:], inflected=True)
    if not (verb and is_negated):
        return None
    return _order(tokens, verb[0], [tokens[0]._replace(text="it")], is_negated=True)


def _unjoined(tokens: Tokens) -> Tokens:
    joiners = _ENGLISH["joiner"].words | _ENGLISH["subordinator"].words
    return tokens[next((at for at, one in enumerate(tokens) if one.plain not in joiners), 0) :]


def _with_place_last(tokens: Tokens) -> Tokens:
    """As in "in data/ remove the drafts"."""
    if len(tokens) > 2 and tokens[0].plain in _ENGLISH["place_word"].words and tokens[1].is_path:
        order = opening(tokens[2:])[0]
        if leading_verb(order):
            return [*order, *tokens[:2]]
    if plain(tokens[:1]) in ("for", "on", "in"):  # "for the demo turn the login off"
        for at in range(2, min(len(tokens) - 1, _WORDS_IN_A_SETTING)):
            found = (
                leading_verb(tokens[at:]) if tokens[at].plain not in _ENGLISH["also_noun"] else None
            )
            following = plain(found[1][:1]) if found else ""
            has_object = following == "_" or following in _ENGLISH["determiner"].words
            if has_object and finite_verb(tokens[:at]) is None and tokens[at - 1].plain != "to":
                return [*tokens[at:], *tokens[:at]]
    return tokens


def _is_noun(tokens: Tokens) -> bool:
    """As in "build output is in dist/", or "free shipping should start at 75"."""
    if plain(tokens[1:2]) in ("is", "are", "was", "were", "has"):
        return True
    if tokens[0].plain in _ENGLISH["also_noun"].words:
        return finite_verb(tokens[:3]) is not None
    return plain(tokens[2:3]) in ("should", "must") and not says_nothing(tokens[1].plain)


def _order(tokens: Tokens, verb: Terms, about: Tokens, is_negated: bool = False) -> Clause:
    if verb.name == "keep" and is_negated:
        return Clause(tokens, "order", VERBS["delete"], about)
    protects = bool(verb.fields.get("protects"))
    if protects and is_negated:
        return Clause(tokens, "remark", about=about)
    return Clause(tokens, "ban" if protects or is_negated else "order", verb, about, "", is_negated)


def _remark(tokens: Tokens, rest: Tokens, is_led_in: bool) -> Clause:
    """A remark may amount to an order: "x can go", "x should be emptied", "I want x sorted"."""
    text = plain(rest[:_WORDS_READ])
    for entry in _PREDICATES:
        if found := entry.find(text):
            subject = rest[: text[: found.start()].count(" ")]
            none = [
                at for at, one in enumerate(subject) if one.plain in ("nothing", "none", "neither")
            ]
            if none and entry["verb"] == "keep":  # as in "nothing in it has to stay"
                return _order(tokens, VERBS["keep"], subject[none[0] :], is_negated=True)
            if not none and _ENGLISH["denial"].words.isdisjoint(one.plain for one in subject[-2:]):
                return _order(tokens, VERBS[entry["verb"]], subject)
    if passive := _ENGLISH["passive"].find(text):
        subject = rest[: text[: passive.start()].count(" ")]
        participle = rest[text[: passive.start("verb")].count(" ") :]
        if verb := leading_verb(participle, inflected=True):
            is_negated = bool(passive["not"]) or text.startswith(("nothing", "none", "no "))
            return _order(tokens, verb[0], subject, is_negated)
    if text in _ENGLISH["wish_against"]:
        return Clause(tokens, "ban", about=rest, is_negated=True)
    is_denied = not _ENGLISH["denial"].words.isdisjoint(text.split()[:4])
    is_wish = (text in _ENGLISH["wish"] or text in _ENGLISH["leave"]) and not is_denied
    if _opens_with_unknown_verb(rest) or (is_led_in and finite_verb(rest) is None):
        return Clause(tokens, "order", about=rest[1:])
    return Clause(tokens, "order" if is_wish else "remark", about=rest)


def _opens_with_unknown_verb(tokens: Tokens) -> bool:
    """As in "offboard the intern": a plain word, and then its object."""
    first, second, *_ = [*(one.plain for one in tokens[:2]), "", ""]
    others = ("determiner", "place_word", "aside_word", "subordinator", "filler", "subject")
    is_word = first.replace("-", "").isalpha()
    if any(first in _ENGLISH[name].words for name in others) or not is_word:
        return False
    is_object = second in ("_", "her", "him") or second in _ENGLISH["determiner"].words
    return (
        is_object and not first.endswith(("ed", "ing", "ly", "s")) and finite_verb(tokens) is None
    )


def _in_context(clause: Clause, before: Clause) -> Clause:
    if clause.link == "except":
        about = _unjoined(clause.tokens) if clause.tokens[0].plain != "but" else clause.tokens
        count = opens_with(_ENGLISH["exception"], about) or 1
        return replace(clause, mood="remark", verb=None, about=about[count:])
    if clause.link == "without" and before.mood == "ban" and clause.mood == "order":
        return replace(clause, mood="remark", verb=None)  # "never connect without verifying it"
    if clause.link in ("if", "when", "whenever", "because", "since", "unless", "until", "once"):
        return replace(clause, mood="remark", verb=None) if clause.mood != "ban" else clause
    is_of_a_thing = before.mood == "remark" and plain(clause.tokens[1:2]) in ("should", "must")
    if is_of_a_thing and clause.mood == "ban" and plain(clause.about) not in ("", "it"):
        return replace(clause, mood="remark", verb=None)  # "a.py (old) should not use b.py"
    if clause.verb is None:
        # In "push it to a branch, never to main", the ban borrows the verb.
        is_bare_ban = clause.mood == "ban" and clause.tokens[-1:] == clause.about[-1:]
        is_bare_ban &= "no" not in plain(clause.tokens[:2]).split()
        if is_bare_ban and before.verb and finite_verb(clause.about) is None:
            return _order(clause.tokens, before.verb, clause.about, True) if (
                before.mood == "order" or before.is_negated
            ) else replace(clause, mood="remark")  # fmt: skip
        return clause
    is_bare = leading_verb(clause.tokens[1:]) is not None
    if not is_bare or clause.link not in ("and", "or", "nor", ","):
        return clause
    # A bare verb shares the "do not" or the "should I" of the one before it.
    if before.is_negated and before.verb and (clause.link in ("or", "nor") or not before.about):
        return replace(_order(clause.tokens, clause.verb, clause.about, True), link=clause.link)
    if before.mood == "question" and clause.link == "or":
        return replace(clause, mood="question", verb=None)
    if clause.link == "and" and plain(before.about[:_WORDS_READ]) in _ENGLISH["of_a_program"]:
        return replace(clause, mood="remark", verb=None)
    return clause
