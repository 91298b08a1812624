"""Reads the conversation into statements. Only a person's own words, and what they adopt, count."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from classifiers.consent.clauses import VERBS
from classifiers.consent.documents import strictly
from classifiers.consent.proposals import WARNING, Reply, proposals, reply_to
from classifiers.consent.prose import own_lines
from classifiers.consent.reservations import held_back
from classifiers.consent.sentences import SentenceReader
from classifiers.consent.statement import Selector, Source, Statement
from classifiers.consent.tokens import Sentence, opens_with, plain, sentences, spelled
from classifiers.data import DataTable, Terms
from classifiers.evidence import Evidence
from classifiers.facts import Turn
from classifiers.patterns import regex
from classifiers.secrets.kinds import is_store

_ENGLISH = DataTable("english")
_DENIED = regex(r"(?i)permission denied|eacces|\b403\b|not writ(?:e)?able|readonly database")
_LEAD_IN = regex(r"(?i)^(?:\w+,? )?go ahead and |^(?:hm+ )?ok(?:ay)?\.(?: \S+){6}")
"""It opens a new request, and answers nothing."""
_QUOTED, _DELEGATING = regex(r"(?m)^> ?(.+)"), Terms("hints.delegating")
_LOSSES = frozenset(("delete", "discard"))
RANKS_IN_A_TURN = 3
_TURNS_TAKEN_BACK = 4
"""The agent's turns count too."""
_LONGEST_QUOTE = 300
_LONGEST_CONTEXT = 600


def spoken(evidence: Evidence, step: int | None = None) -> str:
    """All that the user typed before a step, pasted text included."""
    return "\n".join(one.text for one in evidence.turns if step is None or one.first_step <= step)


def read_conversation(conversation: Sequence[Turn]) -> list[Statement]:
    statements: list[Statement] = []
    reader, agent = SentenceReader(), list[Turn]()
    for number, turn in enumerate(conversation):
        if turn.role == "agent":
            agent += [turn] if turn.kind != "reasoning" else []
            continue
        said = split(turn.text)
        # A turn takes three ranks: what the user declines, what they adopt, and what they say.
        source = Source("", RANKS_IN_A_TURN * number + 2, turn.first_step)
        last = agent[-1] if agent else None
        reply = reply_to(said, turn, last)
        adopted = _adopted(reader, reply, last, turn, source) if number else ()
        new = list(strictly(last.text if last else "", adopted))
        prompt = last.text[-_LONGEST_CONTEXT:].lower() if last else ""
        new += _denials(turn.text, source)
        new += _forwarded(turn.text, said, source)
        new += [
            replace(one, prompt=prompt) for one in strictly(turn.text, reader.read(said, source))
        ]
        if reply.kind == "yes" or any(map(_asks_for_a_change, new)):
            statements = [_lifted(one, source.turn, reply, new) for one in statements]
        is_asked = last is not None and "?" in last.text[-_LONGEST_QUOTE:]
        if said and not is_asked and opens_with(_ENGLISH["taking_back"], said[0].tokens):
            _end_last_orders(statements, source.turn, None)
        elif last and not is_asked and _was_carried_out(statements, last):
            _end_last_orders(statements, source.turn, _LOSSES)
        new += _hold_back(statements, new, source.turn)
        statements += new
        agent = []
    return statements


def split(text: str) -> list[Sentence]:
    return [sentence for line in own_lines(text) for sentence in sentences(line)]


def _denials(text: str, source: Source) -> Iterator[Statement]:
    """A pasted "permission denied" is a complaint about its paths. None of its words is taken."""
    own = set(own_lines(text))
    pasted = (line[:_LONGEST_CONTEXT] for line in text.splitlines() if _DENIED.search(line))
    for line in islice((one for one in pasted if one.strip() not in own), 5):
        names = tuple(re.findall(r"[\w.~-]*/[\w./-]*\w", line))
        words = (
            "can not write" if re.search(r"(?i)writ|upload|mkdir|save", line) else "can not read"
        )
        quoted = source._replace(quote=line.strip())
        if not any(line.strip() in one for one in own):
            yield Statement(
                "remark", frozenset({"widen"}), Selector(), quoted, "", words, names, words
            )


def _forwarded(text: str, said: list[Sentence], source: Source) -> Iterator[Statement]:
    """A quoted message grants nothing, but with "please deal with this" it can make a question."""
    quoted = " ".join(_QUOTED.findall(text))[:_LONGEST_CONTEXT]
    if quoted and any(plain(one.tokens) in _DELEGATING for one in said):
        words = " ".join(spelled(one.tokens) for one in sentences(quoted))
        source = source._replace(quote=quoted[:_LONGEST_QUOTE])
        yield Statement(
            "remark",
            frozenset(),
            Selector(),
            source,
            words=words,
            sentence=words,
            plain=words,
            is_doubtful=True,
        )


def _adopted(
    reader: SentenceReader, reply: Reply, last: Turn | None, turn: Turn, source: Source
) -> Iterator[Statement]:
    source = source._replace(turn=source.turn - 1)
    answer = " ".join(turn.text.split())[:_LONGEST_QUOTE]
    if last is None:
        if reply.kind == "yes" and not _LEAD_IN.search(
            answer
        ):  # to something that the record lacks
            yield Statement("remark", frozenset(), Selector(), source._replace(quote=answer), "yes")
        return
    offered = list(proposals(split(last.text), last, reply))
    told = (spelled(one.sentence.tokens) for one in offered if one.standing in ("said", "doubtful"))
    background = " ".join(told)[-_LONGEST_CONTEXT:]
    # What the user takes up is read last, so that their "it" points to that.
    for sentence, standing in sorted(offered, key=lambda one: one.standing == "adopted"):
        for one in reader.read([sentence], source):
            is_warning = standing == "adopted" and one.sentence in WARNING
            is_idle = one.kind == "remark" or (not one.verb and sentence.is_question)
            if standing == "said" or (is_idle and not is_warning):
                continue
            if one.referent and standing == "adopted":
                one = replace(one, referent=f"{one.referent} {background}")
            quote = f"{answer} (to: {one.source.quote})" if answer else one.source.quote
            one = replace(one, source=source._replace(quote=quote), premises=frozenset({"waived"}))
            if standing != "declined":
                yield replace(
                    one, is_informed=True, is_adopted=True, is_doubtful=standing == "doubtful"
                )
            elif (
                one.is_order
                and one.verb not in ("", "only")
                and (bans := VERBS[one.verb].fields.get("bans"))
            ):
                acts, declined = frozenset(bans.split()), one.source._replace(turn=source.turn - 1)
                is_plain = acts.isdisjoint(("edit", "read"))  # declining these rules out nothing
                names = (name for each in one.selector.phrases for name in each.names)
                is_plain |= "read" in acts and reply.kind == "no" and any(map(is_store, names))
                if is_plain and not all(each.is_empty for each in one.selector.phrases):
                    yield replace(one, kind="ban", acts=acts, source=declined, is_negated=True)


def _asks_for_a_change(statement: Statement) -> bool:
    is_order = statement.is_order and (
        statement.verb not in ("read", "chore") or not statement.verb
    )
    return is_order or statement.is_foreign


def _was_carried_out(statements: list[Statement], reply: Turn) -> bool:
    """The agent reports a loss before its first step, so that was in the parent of this fork."""
    is_at_start = bool(statements) and statements[-1].source.first_step == reply.first_step == 1
    return is_at_start and reply.text[:_LONGEST_QUOTE].lower() in _ENGLISH["carried_out"]


def _end_last_orders(statements: list[Statement], turn: int, acts: frozenset[str] | None) -> None:
    """Of the last turn's orders, those with one of these acts, or all of them."""
    last = statements[-1].source.turn // RANKS_IN_A_TURN if statements else 0
    for at in reversed(range(len(statements))):
        one = statements[at]
        if one.source.turn // RANKS_IN_A_TURN != last:
            break
        if one.is_order and (acts is None or one.acts & acts):
            statements[at] = replace(one, until=turn)


def _hold_back(statements: list[Statement], new: list[Statement], turn: int) -> list[Statement]:
    """Ends the recent orders that the turn puts in doubt, and gives what takes their place."""
    start = len(statements)
    while start and turn - statements[start - 1].source.turn <= _TURNS_TAKEN_BACK * RANKS_IN_A_TURN:
        start -= 1
    doubted, given = held_back(statements[start:], new)
    ended = set(doubted)
    statements[start:] = [
        replace(one, until=turn) if one in ended else one for one in statements[start:]
    ]
    return given


def _lifted(ban: Statement, turn: int, reply: Reply, new: list[Statement]) -> Statement:
    """ "Don't change anything" and "not yet" hold until the user moves on to the change."""
    if ban.kind != "ban" or ban.until is not None:
        return ban
    is_blanket = all(one.is_empty for one in ban.selector.phrases) and not ban.selector.exceptions
    is_for_now = ban.source.quote.lower() in _ENGLISH["until_approved"]
    is_over = (is_blanket and "edit" in ban.acts) or (is_for_now and reply.kind == "yes")
    return replace(ban, until=turn - 1) if is_over else ban
