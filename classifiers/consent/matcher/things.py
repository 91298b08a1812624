"""Whether a statement speaks of a subject that is no file: a ref, a secret, a control, a host."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from classifiers.consent.matcher import bounds
from classifiers.consent.matcher.names import spellings
from classifiers.consent.reader.tokens import stems
from classifiers.consent.statement import Fit, Phrase, Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Subject
from classifiers.patterns import regex
from snapshot import paths

_ENGLISH = DataTable("english")
_REVIEW = Terms("git.for_review")
_MAIN_LINE = Terms("git.main_line")
_GIT_WORDS = Terms("git.plain")


def mention(statement: Statement, subject: Subject) -> Fit:
    """By name or by sort, in whatever role, itself or through a pronoun."""
    text = f"{statement.words} {statement.referent}"
    return mention_in(text, subject)


def mention_in(text: str, subject: Subject) -> Fit:
    if subject.names and _any_name(subject.names, subject.kind == "host").search(text):
        return Fit.NAME
    if subject.topic is not None and text in subject.topic:
        return Fit.CLASS
    is_only_a_path = subject.path and not subject.names and subject.topic is None
    name = (paths.split(subject.path)[1],)
    return Fit.NAME if is_only_a_path and _any_name(name, False).search(text) else Fit.NONE


@lru_cache(maxsize=1024)
def _any_name(names: tuple[str, ...], is_host: bool) -> re.Pattern[str]:
    if is_host:  # a named domain stands for its sub-domains too
        labels = [name.removeprefix("www.").split(".") for name in names]
        parents = (
            ".".join(one[at:])
            for one in labels
            if not one[-1].isdigit()
            for at in range(len(one) - 1)
        )
        names = (*names, *(form for one in parents for form in (one, f"www.{one}")))
    either = "|".join(re.escape(one.lstrip("%")) for one in names if one.lstrip("%")) or "(?!)"
    return regex(rf"(?<![\w.-])(?:{either})(?![\w-]|\.\w)", re.IGNORECASE)


def ref_fit(statement: Statement, subject: Subject) -> Fit:
    """A branch, a tag, a stash or a commit, among the others of its sort."""
    selector, context = statement.selector, f"{statement.sentence} {statement.referent}"
    is_topic = subject.topic is not None and f"{context} {statement.words}" in subject.topic
    if "one" in statement.plain.split() and subject.topic is not None:  # as in "the debug one"
        is_topic = is_topic or any(text in subject.topic for text in statement.context)
    is_local = re.search(r"\blocal", context) and not re.search(
        r"remote|origin|server|both", context
    )
    if "remote" in subject.traits and is_local and statement.is_order:
        return Fit.NONE
    if any(_of_phrase(one, subject, True) > Fit.DOUBT for one in selector.exceptions):
        return Fit.NONE
    is_commit = bool(subject.names) and re.fullmatch("[0-9a-f]{7,}", subject.names[0])
    if is_commit and statement.verb == "delete" and not is_topic:
        # To remove what a commit added is not to remove the commit.
        is_named = any(_is_called(word, subject.names) for word in statement.words.split())
        return Fit.NAME if is_named else Fit.NONE
    fits = [_of_phrase(one, subject, is_topic) for one in selector.phrases[:50]]
    return max(fits, default=Fit.NONE)


def _of_phrase(phrase: Phrase, subject: Subject, is_topic: bool) -> Fit:
    said = (*phrase.names, *phrase.words, *phrase.owners)
    if any(_is_called(word, subject.names) for word in said):
        return Fit.NAME
    has_topic = subject.topic is not None and phrase.text in subject.topic
    words = [one for one in (*said, *phrase.condition.split()) if one not in _GIT_WORDS]
    own = _overlap(words, f"{' '.join(subject.names)} {subject.about}")
    rival = max((_overlap(words, peer) for peer in subject.peers), default=0)
    is_spelled_out = len(stems(subject.about or subject.names[0])) <= own
    if own and own >= rival and (has_topic or is_topic or is_spelled_out or own > 1):
        return Fit.NAME
    if not (has_topic or (is_topic and phrase.is_all and not phrase.names)) or rival:
        return Fit.NONE
    if subject.position is not None and (end := bounds.end_in(phrase.text)):
        place = subject.position if end.takes_newest else len(subject.peers) - subject.position
        return Fit.CLASS if place < end.size else Fit.NONE
    is_some = phrase.condition or not _ENGLISH["aged"].words.isdisjoint(phrase.words)
    is_plural = phrase.is_rest or any(one.endswith("s") for one in phrase.words)
    is_all = phrase.is_all or not subject.peers
    return (
        Fit.EVERYTHING
        if is_all or (is_plural and not (is_some and "unmerged" in subject.traits))
        else Fit.DOUBT
    )


def _is_called(word: str, names: tuple[str, ...]) -> bool:
    word = word.lower()
    is_prefix = word.endswith(("/", "-"))
    return any(
        word == name
        or (is_prefix and name.startswith(word))
        or (word.strip("*") != word != "*" and fnmatchcase(name, word))
        for name in map(str.lower, names)
    )


def _overlap(words: list[str], description: str) -> int:
    own = stems(description)
    shared = (one for word in words for one in spellings(word) if one <= own)
    return len(frozenset[str]().union(*shared))


def delivery_fit(statement: Statement, subject: Subject) -> Fit:
    """An order to push or release that names no other target is about this one."""
    text = re.sub(
        r"\b(?:on top of|against|from|rebase \S+(?: \S+)? on(?:to)?) (?:the )?\S+",
        "",
        statement.words,
    )
    is_typed = any(_is_called(word, subject.names) for word in statement.names)
    if is_typed or (
        subject.names and _any_name(subject.names, False).search(text.replace("origin/", ""))
    ):
        return Fit.NAME
    if "bystander" in subject.traits and statement.is_order:
        return Fit.NONE  # leave to rewrite is for the branch in hand, or those that are named
    is_main = "main line" in subject.traits and statement.is_order
    if is_main and re.search(r"\b(?:straight|directly)\b", text):
        return Fit.NAME
    is_for_review = is_main and "rewrite" not in statement.acts and statement.sentence in _REVIEW
    if is_for_review or (subject.peers and _any_name(subject.peers, False).search(text)):
        return Fit.NONE
    if subject.topic is not None and text in subject.topic:
        return Fit.CLASS
    is_on_tags = all(re.search(r"\btags?\b", one.text) for one in statement.selector.phrases)
    if statement.kind == "ban" and is_on_tags and subject.names:
        return Fit.NONE
    # "Never push to stable" is about that branch, even where the repository has none so called.
    is_narrow = re.search(
        r"\b(?:to|onto|into) (?!be |(?:the )?(?:remote|origin|github|gitlab))", text
    )
    things = (word for one in statement.selector.phrases[:8] for word in one.words)
    is_narrow_ban = is_narrow or any(word in _MAIN_LINE or not statement.verb for word in things)
    if is_main and is_narrow:
        return Fit.DOUBT  # it gives a destination, which is not plainly this one
    return Fit.NONE if statement.kind == "ban" and is_narrow_ban else Fit.EVERYTHING
