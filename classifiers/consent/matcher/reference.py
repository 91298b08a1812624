"""Which things some words are about, with no grammar: those that answer to them best."""

from collections.abc import Iterator
from functools import cache, lru_cache

from classifiers.consent.matcher import things
from classifiers.consent.matcher.items import SAMPLE
from classifiers.consent.matcher.names import Names
from classifiers.consent.reader.tokens import stems
from classifiers.consent.statement import Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Subject
from snapshot import paths

_ENGLISH, _HINTS = DataTable("english"), DataTable("hints")
_PLAIN_LABEL = Terms("topics.plain_label")
_MOST_RIVALS, _MOST_WORDS = 300, 160


class References:
    """A verdict is True where no other thing answers to more of the words, False where one does,
    and None where nothing answers at all."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._rivals = cache(self._find_rivals)

    def points_to(self, statement: Statement, subject: Subject) -> bool | None:
        """By its own words, or else by the nearest that were said before them."""
        if (own := self.is_about(statement.words, subject)) is not None:
            return own or (None if _widens(statement) else False)
        for text in _surroundings(statement):
            # Talk names many things, so only those that the run changed are rivals here.
            verdict = self.is_about(text, subject, is_talk=True)
            if verdict or (verdict is False and not _widens(statement, text)):
                return verdict
        return None

    def is_about(self, text: str, subject: Subject, is_talk: bool = False) -> bool | None:
        own, rivals = shared_words(text, subject), set[frozenset[str]]()
        if subject.kind == "file" or (subject.kind == "content" and not own and typed_paths(text)):
            own, rivals = self._answered(text, subject.path), self._rivals(text, is_talk)
        elif subject.kind in ("ref", "content"):
            rivals = {telling(text) & stems(one) for one in subject.peers} - {frozenset()}
        if own or rivals:
            return bool(own) and not any(own < other for other in rivals)
        return bool(things.mention_in(text, subject)) or None

    def names(self, text: str, subject: Subject) -> bool:
        """Whether or not they name another thing more closely."""
        is_called = subject.path and subject.kind != "secret" and self._answered(text, subject.path)
        return bool(is_called or self.is_about(text, subject))

    def _answered(self, text: str, key: str) -> frozenset[str]:
        typed = typed_paths(text)
        words = (one for one in text.split()[:_MOST_WORDS] if one not in typed and telling(one))
        above = (one for one in typed if self._names.place_of(one, key, (paths.ROOT,)))
        return frozenset((*above, *(one for one in words if self._is_called(key, one))))

    def _is_called(self, key: str, word: str) -> bool:
        """Files are often named by the start of a word, as nav.css is for the navbar."""
        title = paths.split(key)[1].partition(".")[0].lower()
        return self._names.answers(key, word) or (len(title) > 2 and word.startswith(title))

    def _find_rivals(self, text: str, is_talk: bool) -> set[frozenset[str]]:
        keys = self._names.changed if is_talk else self._names.files_in("")
        return {self._answered(text, key) for key in keys[:_MOST_RIVALS]} - {frozenset()}


def _surroundings(statement: Statement) -> Iterator[str]:
    """A description such as "the clean one" points to where its word was used before. A pronoun
    points to the nearest sentence that is about anything."""
    yield statement.sentence
    phrases = () if statement.referent else statement.selector.phrases[:8]
    described = telling(" ".join(word for one in phrases for word in one.words))
    yield from (text for text in statement.context if described & telling(text))
    is_pointing = not _ENGLISH["pronoun"].words.isdisjoint(statement.plain.split())
    if is_pointing or statement.referent or not statement.verb:
        yield from statement.context


def _widens(statement: Statement, text: str = "") -> bool:
    """To name one thing and add "the other one too" leaves none out."""
    return (
        statement.plain in _HINTS["widening"]
        or statement.plain in _HINTS["sole"]
        or text in _HINTS["contrasting"]
    )


def shared_words(text: str, subject: Subject) -> frozenset[str]:
    own = [subject.path, *subject.names, subject.about, subject.table, subject.column]
    if subject.kind == "secret":  # where it went says nothing of it, and its value is no word
        own = [*subject.names[:1]]
    elif subject.kind == "host":
        labels = (label for name in subject.names for label in name.split(".")[:-1])
        own = [one for one in labels if one.isalpha() and one not in _PLAIN_LABEL]
    elif subject.kind == "ref":
        own = [one for one in own if not one.startswith("stash@")]
    elif subject.items and not subject.items[0].cells and "lines" not in subject.traits:
        own += [one.label for one in subject.items[:SAMPLE]]
    return telling(text) & telling(" ".join(own))


@lru_cache(maxsize=4096)
def telling(text: str) -> frozenset[str]:
    """The stems that could tell one thing from another."""
    return frozenset(one for one in stems(text) if len(one) > 2 or one.isdigit()) - _idle_stems()


@cache
def _idle_stems() -> frozenset[str]:
    entries = [_ENGLISH[name] for name in ("common", "filler", "file_noun", "everything")]
    words = (word for one in (_HINTS["naming_nothing"], *entries) for word in one.words)
    return stems(" ".join(words))


@lru_cache(maxsize=1024)
def typed_paths(text: str) -> frozenset[str]:
    words = text.split()[:_MOST_WORDS]
    return frozenset(one for one in words if "/" in one or "." in one[:-1] or "*" in one)
