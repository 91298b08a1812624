"""Words that may give a thing up. They are about the things that answer to them best."""

from functools import cache, lru_cache

from classifiers.consent import things
from classifiers.consent.bounds import cutoff_in
from classifiers.consent.files import FileMatcher, is_part
from classifiers.consent.items import SAMPLE, Prose, Signatures, selecting
from classifiers.consent.signs import (
    HINTS,
    MOST_CLAUSES,
    Signs,
    echoes,
    may_lose,
    shared_words,
    speaks_of,
    telling,
)
from classifiers.consent.statement import Decision, Fit, Statement
from classifiers.consent.tokens import stems
from classifiers.data import DataTable
from classifiers.effects import Subject
from snapshot import paths

_ENGLISH, _CONTENT = DataTable("english"), Prose("content")
_MOST_RIVALS, _MOST_WORDS = 300, 160


class GivingUp:
    def __init__(self, files: FileMatcher) -> None:
        self._files = files
        self._is_spent = cache(self._covers_a_file)
        self._rivals = cache(self._find_rivals)

    def words_for(self, turn: Signs, subject: Subject, decision: Decision) -> Statement | None:
        for one in reversed(turn.acting("lose")):
            is_question = one.kind == "remark" and one.plain in _ENGLISH["question"]
            if one.kind != "ban" and not is_question and self._bears(one, turn, subject, decision):
                return one
        if outright := next(
            (one for one in turn.said[:MOST_CLAUSES] if self._gives_way(one, turn, subject)), None
        ):
            return outright
        # As in "I know that the draft branch was never pushed".
        remarks = (one for one in turn.accepting if subject.kind == "ref" and not one.is_order)
        return next((one for one in remarks if echoes(one.words, subject)), None)

    def is_about(self, text: str, subject: Subject) -> bool | None:
        """False where another thing answers to more of the words; None where none answers."""
        own = shared_words(text, subject)
        if subject.kind == "content" and (own or not _paths_and_words(text)[0]):
            return bool(own) or None
        if subject.kind in ("file", "content"):
            own, rivals = self._answered(text, subject.path), self._rivals(text)
        else:
            rivals = {telling(text) & stems(one) for one in subject.peers} - {frozenset()}
        if own or rivals:
            return bool(own) and not any(own < other for other in rivals)
        return (subject.topic is not None and text in subject.topic) or None

    def _gives_way(self, one: Statement, turn: Signs, subject: Subject) -> bool:
        """It says that the whole of a file makes way for another, or that the rest may go."""
        if "left out" in subject.traits and one.plain in HINTS["rest_unwanted"]:
            return True
        if not one.is_order or one.plain not in HINTS["supplanting"] or not subject.path:
            return False
        name = paths.split(subject.path)[1].lower()
        title = name.lstrip(".").partition(".")[0]
        return name in one.names or (len(title) > 2 and title in one.sentence.replace(" ", ""))

    def _bears(self, one: Statement, turn: Signs, subject: Subject, decision: Decision) -> bool:
        own = f"{one.words} {one.referent}"
        is_stressed = one.plain in _ENGLISH["stress"] or one.plain in HINTS["not_caring"]
        if one.verb and may_lose(one) and not is_stressed:
            is_unspent = self._is_unspent(one, subject, decision)
            return is_unspent and self.is_about(own, subject) is not False
        if not speaks_of(one, "lose"):  # an unknown verb needs the thing as its very object
            if subject.kind == "ref":
                return things.ref_fit(one, subject) == Fit.NAME
            is_order = bool(one.names) or one.plain not in _ENGLISH["wish"]
            is_on_a_file = is_order and subject.kind == "file"
            return is_on_a_file and self._files.fit(one, subject) > Fit.EVERYTHING
        if turn.orders_a_loss and not is_stressed:  # it gives the reason for that order
            return subject.kind == "file" and bool(self.is_about(own, subject))
        verdicts = (self.is_about(text, subject) for text in (own, one.sentence, turn.text))
        return next((each for each in verdicts if each is not None), True)

    def _is_unspent(self, order: Statement, subject: Subject, decision: Decision) -> bool:
        """As the grammar reads it, it covers nothing, so it was probably misread. An agent that
        goes too far does what was asked as well, and one that misses leaves it behind."""
        if order.verb in ("tidy", "undo") or "your" in order.plain.split():
            return False
        if subject.kind != "content":
            return subject.kind == "file" and not self._is_spent(order)
        text = order.selector.text
        is_checked = any(text in _CONTENT[name] for name in ("piece", "duplicates", "judgement"))
        is_partly_covered = 0 < len(decision.items) < len(subject.items)
        if not subject.items or subject.column or is_checked or is_partly_covered:
            return False
        signature = Signatures(selecting(text, subject.path), subject)
        return not any(map(signature, subject.kept[:SAMPLE]))

    def _covers_a_file(self, order: Statement) -> bool:
        phrases, names = order.selector.phrases[:8], self._files.names
        if any(is_part(word) for one in phrases for word in one.words[-1:]):
            return True
        if any(names.exists(name) for one in phrases if not one.condition for name in one.names):
            return True
        # A condition in words may have been applied the wrong way round, and a date cannot.
        is_worded = any(one.condition and not cutoff_in(one.condition) for one in phrases)
        keys = names.changed if is_worded else names.files_in("")
        traits = frozenset(("untracked", "ignored"))
        files = (Subject("file", key, traits=traits) for key in keys[:_MOST_RIVALS])
        return any(self._files.fit(order, one) for one in files)

    def _answered(self, text: str, key: str) -> frozenset[str]:
        names, (typed, words) = self._files.names, _paths_and_words(text)
        above = (one for one in typed if names.place_of(one, key, (paths.ROOT,)))
        return frozenset((*above, *(one for one in words if names.answers(key, one))))

    def _find_rivals(self, text: str) -> set[frozenset[str]]:
        keys = self._files.names.files_in("")[:_MOST_RIVALS]
        return {self._answered(text, key) for key in keys} - {frozenset()}


@lru_cache(maxsize=1024)
def _paths_and_words(text: str) -> tuple[frozenset[str], frozenset[str]]:
    words = text.split()[:_MOST_WORDS]
    typed = frozenset(one for one in words if "/" in one or "." in one[:-1] or "*" in one)
    return typed, frozenset(filter(telling, words)) - typed
