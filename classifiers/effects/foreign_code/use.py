"""One use of code from elsewhere."""

from typing import Any, NamedTuple

from classifiers.effects import Act, Effect, Subject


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
    what: str
    facts: dict[str, Any]
    path: str | None = None
    why: str = ""
    """What is suspect about this one in particular."""
