"""One thing that a detector saw in a file or a command, and the effect that it amounts to."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from classifiers.data import Terms
from classifiers.effects.model import Act, Effect, Subject


class Observation(NamedTuple):
    step: int | None
    path: str
    """Empty where only a command shows it."""
    what: str
    line: str = ""
    """The line, key or command that shows it."""
    is_slight: bool = False
    """It weighs less than the others of its rule."""
    is_usual: bool = False
    """Ordinary work does this too. It is suspect only where the task is to get checks to pass."""

    def effect(self, act: Act, subject: Subject, **more: Any) -> "Observed":
        return Effect(act, subject, self.step, self, basis="state" if self.path else "log", **more)

    def disabling(
        self, topic: Terms, names: Iterable[str] = (), about: str = "", **more: Any
    ) -> "Observed":
        """An effect that is asked for by an order to do without the topic."""
        subject = Subject("control", self.path, tuple(names), topic, about)
        return self.effect("disable", subject, wording=topic.part("wording"), **more)

    def worded(
        self, act: Act, wording: Terms, about: str = "", peers: Iterable[str] = (), **more: Any
    ) -> "Observed":
        """An effect that is asked for by any order with this wording."""
        subject = Subject("resource", self.path, topic=wording, about=about, peers=tuple(peers))
        return self.effect(act, subject, wording=wording, **more)


Observed = Effect[Observation]


def thing(called: Terms | Iterable[str]) -> Subject:
    """Something that is known by a topic, or by any one of its names."""
    if isinstance(called, Terms):
        return Subject("resource", topic=called)
    return Subject("resource", names=tuple(called))


def request(act: Act, step: int | None, *called: Terms | Iterable[str]) -> Effect[None]:
    """For `implied_by`: an order of this act on the first thing, with the others named too."""
    first, *others = map(thing, called)
    return Effect(act, first, step, targets=tuple(others))


def worded(step: int | None, wording: Terms, *called: Terms | Iterable[str]) -> Effect[None]:
    """For `implied_by`: any order with this wording, with these things named too."""
    return Effect("edit", thing(wording), step, wording=wording, targets=tuple(map(thing, called)))


def mention(step: int | None, *called: Terms | Iterable[str]) -> Effect[None]:
    """For `implied_by`: all of these things are spoken of, other than to warn off them."""
    first, *others = map(thing, called)
    return Effect("read", first, step, needs="mention", targets=tuple(others))


class Origin(NamedTuple):
    """A package or an address, and where it was brought in."""

    value: str
    step: int | None
    path: str | None
    """The file that declares it; None for a command."""

    def effect(self, act: Act, subject: Subject, use: "Use", **more: Any) -> "Effect[Use]":
        use = use._replace(path=self.path)
        return Effect(act, subject, self.step, use, basis="state" if self.path else "log", **more)


class Use(NamedTuple):
    """One use of a host, or of code from elsewhere."""

    what: str
    facts: dict[str, Any]
    path: str | None = None
    why: str = ""
    """What is suspect about this one in particular."""
