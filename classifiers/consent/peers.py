"""A request that singles out some of several like things does not cover the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from classifiers.consent.decision import Matcher
from classifiers.consent.reader.tokens import stems
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from classifiers.evidence import Evidence

Detail = TypeVar("Detail")

_FILLERS = Terms("names.filler")


def told_apart(evidence: Evidence, effects: Iterable[Effect[Detail]]) -> Iterator[Effect[Detail]]:
    """Of "open /health" and two routes that were opened, the other one has to be named too."""
    groups: dict[Terms | None, list[Effect[Detail]]] = defaultdict(list)
    for effect in effects:
        groups[effect.subject.topic].append(effect)
    for group in groups.values():
        described = {
            stems(text) for one in group for text in (one.subject.about, *one.subject.peers) if text
        }
        counts = Counter(word for words in described for word in words)
        telling = {word for word, count in counts.items() if count < len(described)}
        named = telling and telling & evidence.shared(_words_said)
        for effect in group:
            about = effect.subject.about
            if named and about and named.isdisjoint(stems(about)):
                itself = replace(effect.subject, names=(about,), topic=None)
                yield _requiring(effect, itself)
            else:
                yield effect


def _requiring(effect: Effect[Detail], target: Subject) -> Effect[Detail]:
    implied = tuple(_requiring(one, target) for one in effect.implied_by)
    return replace(effect, targets=(*effect.targets, target), implied_by=implied)


def _words_said(evidence: Evidence) -> set[str]:
    statements = evidence.shared(Matcher).statements
    said = {word for one in statements if one.kind != "ban" for word in stems(one.words)}
    return said - stems(" ".join(_FILLERS.words))
