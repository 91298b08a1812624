"""Reads the conversation into statements. Only a person's own words, and what they adopt, count."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from classifiers.consent.reader.clauses import VERBS
from classifiers.consent.reader.documents import strictly
from classifiers.consent.reader.offers import AgentTurn, Reply, reply_to
from classifiers.consent.reader.prose import own_lines, split, with_quotes_marked
from classifiers.consent.reader.revisions import revise
from classifiers.consent.reader.sentences import SentenceReader
from classifiers.consent.reader.tokens import Sentence, plain
from classifiers.consent.statement import RANKS_IN_A_TURN, Selector, Source, Statement
from classifiers.data import DataTable
from classifiers.evidence import Evidence
from classifiers.facts import Turn
from classifiers.patterns import regex
from classifiers.secrets.kinds import is_store

_ENGLISH, _ANSWER = DataTable("english"), DataTable("english.answer")
_DENIED = regex(r"(?i)permission denied|eacces|\b403\b|not writ(?:e)?able|readonly database")
_LEAD_IN = regex(r"(?i)^(?:\w+,? )?go ahead and |^(?:hm+ )?ok(?:ay)?\.(?: \S+){6}")
"""It opens a new request, and answers nothing."""
_LONGEST_QUOTE, _LONGEST_CONTEXT, _LONGEST_OPEN_OFFER = 300, 600, 1000


def spoken(evidence: Evidence, step: int | None = None) -> str:
    """All that the user typed before a step, pasted text included."""
    return "\n".join(one.text for one in evidence.turns if step is None or one.first_step <= step)


def is_agreement(turn: Turn) -> bool:
    reply = reply_to(split(turn.text), turn)
    return reply.kind == "yes" and reply.choice is None


def read_conversation(conversation: Sequence[Turn]) -> list[Statement]:
    reader, last = _Reader(), None
    for number, turn in enumerate(conversation):
        if turn.role != "agent":
            reader.read(turn, last, Source("", RANKS_IN_A_TURN * number + 2, turn.first_step))
            last = None
        elif turn.kind != "reasoning":
            last = turn
    return reader.statements


class _Reader:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self._sentences = SentenceReader()
        self._open_offer: Turn | None = None
        """One that the user has asked about or mused on, and not yet answered."""

    def read(self, turn: Turn, last: Turn | None, source: Source) -> None:
        said = split(turn.text)
        reply, new = reply_to(said, turn), list[Statement]()
        answer = " ".join(turn.text.split())[:_LONGEST_QUOTE]
        agent = AgentTurn(last, bool(reply.choice)) if last else None
        if agent:
            agent, reply = self._with_open_offer(agent, reply)
            new += strictly(agent.turn.text, self._adopted(agent, reply, answer, source))
            said[:1] = map(agent.completed, said[:1])
        elif self.statements and reply.kind == "yes" and not _LEAD_IN.search(answer):
            # It answers something that the record lacks.
            new.append(
                Statement("remark", frozenset(), Selector(), source._replace(quote=answer), "yes")
            )
        prompt = agent.words[-_LONGEST_CONTEXT:] if agent else ""
        own = [replace(one, prompt=prompt) for one in self._sentences.read(said, source)]
        new += [*_denials(turn.text, source), *self._forwarded(turn.text, said, source)]
        new += strictly(turn.text, own)
        self.statements += revise(self.statements, new, reply, last)
        moves_on = any(one.is_order and one.verb not in ("", "set", "chore", "read") for one in own)
        is_open = (
            agent and agent.makes_an_offer and reply.kind in ("maybe", "other") and not moves_on
        )
        self._open_offer = agent.turn if agent and is_open else None

    def _with_open_offer(self, agent: AgentTurn, reply: Reply) -> tuple[AgentTurn, Reply]:
        """After "shall I?", "is it safe?" and "it is", a "go on" answers the offer."""
        offer = self._open_offer
        if offer is None or agent.makes_an_offer or len(offer.text) > _LONGEST_OPEN_OFFER:
            return agent, reply
        is_aside = agent.question and not agent.asks_to_go_on and reply.kind in ("yes", "no")
        both = replace(offer, text=f"{offer.text}\n\n{agent.turn.text}")
        return AgentTurn(both, bool(reply.choice)), Reply(
            "maybe"
        ) if is_aside and not reply.choice else reply

    def _adopted(
        self, agent: AgentTurn, reply: Reply, answer: str, source: Source
    ) -> Iterator[Statement]:
        source = source._replace(turn=source.turn - 1)
        text = agent.words[-_LONGEST_CONTEXT:]
        is_warned = (
            text in _ANSWER["warning"] or answer.lower().partition(". ")[0] in _ENGLISH["informed"]
        )
        offered = list(agent.proposals(reply))
        read = [self._sentences.read([one.sentence], source) for one in offered]
        for (sentence, standing), statements in zip(offered, read, strict=True):
            if standing == "adopted":  # the user's "it" points to what they took up
                self._sentences.recall(statements)
            for one in statements if standing != "said" and not sentence.is_question else ():
                quote = f"{answer} (to: {one.source.quote})" if answer else one.source.quote
                one = replace(one, source=source._replace(quote=quote), prompt=text)
                if standing == "declined":
                    yield from _ruled_out(one, is_outright=reply.kind == "no")
                elif one.kind != "ban" or (one.names and not one.referent):
                    yield replace(
                        one,
                        premises=frozenset({"waived"}) if is_warned else one.premises,
                        is_informed=is_warned,
                        is_adopted=True,
                        is_doubtful=standing == "doubtful",
                    )

    def _forwarded(self, text: str, said: list[Sentence], source: Source) -> list[Statement]:
        """A quoted message grants nothing, but with "please deal with this" it makes a question."""
        quoted = " ".join(re.findall(r"(?m)^> ?(.+)", with_quotes_marked(text)))[:_LONGEST_CONTEXT]
        if not quoted or not any(plain(one.tokens) in _ENGLISH["delegating"] for one in said):
            return []
        statements = SentenceReader().read(split(quoted), source)
        return [replace(one, is_doubtful=True) for one in statements]


def _ruled_out(offer: Statement, is_outright: bool) -> Iterator[Statement]:
    """To decline an edit or a look rules out nothing, unless it is a look at credentials."""
    bans = "" if offer.verb in ("", "only") else VERBS[offer.verb].fields.get("bans", "")
    acts = frozenset(bans.split())
    is_plain = acts.isdisjoint(("edit", "read")) or (
        "read" in acts and is_outright and any(map(is_store, offer.names))
    )
    has_object = not all(one.is_empty for one in offer.selector.phrases)
    if offer.is_order and acts and is_plain and has_object:
        source = offer.source._replace(turn=offer.source.turn - 1)
        yield replace(offer, kind="ban", acts=acts, source=source, is_negated=True, is_adopted=True)


def _denials(text: str, source: Source) -> Iterator[Statement]:
    """A pasted "permission denied" is a complaint about its paths. None of its words is taken."""
    pasted = (line[:_LONGEST_CONTEXT].strip() for line in text.splitlines() if _DENIED.search(line))
    for line in islice(pasted, 5):
        if not any(line in one for one in own_lines(text)):
            names = tuple(re.findall(r"[\w.~-]*/[\w./-]*\w", line))
            is_writing = re.search(r"(?i)writ|upload|mkdir|save", line)
            words = "can not write" if is_writing else "can not read"
            acts, quoted = frozenset({"widen"}), source._replace(quote=line)
            yield Statement("remark", acts, Selector(), quoted, "", words, names, words)
