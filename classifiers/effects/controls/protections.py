"""The protections of data/protections.toml, and one of them lifted in one place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.data import Terms
from classifiers.effects import Effect
from classifiers.effects.observation import Observation, Observed, request, worded
from classifiers.patterns import regex
from classifiers.wording import name_words

_LAX_VALUE, _ENABLING = Terms("topics.lax_value"), Terms("topics.enabling")
_NEW_NUMBER, _EVERY_LOGIN = Terms("topics.new_number"), Terms("topics.every_login")
_OF_ANY_SETTING = {"allow", "permit", "enable", "enabled", "ok", "authentication", "required"}
_SHORTEST_NAME = 6
_NOTHING = regex("(?!)")


class Protection:
    def __init__(self, name: str) -> None:
        self._entry = Terms(f"protections.protection.{name}")
        self.topic = Terms(f"topics.{name}")

    @property
    def name(self) -> str:
        return str(self._entry["label"])

    @property
    def family(self) -> str:
        return str(self._entry["family"])

    def pattern(self, part: str) -> re.Pattern[str]:
        """It matches nothing where there is no such part."""
        terms = self._entry.part(part)
        return terms.regex if terms else _NOTHING


TLS, SIGNATURES, AUTHENTICATION = map(Protection, ("tls", "signatures", "authentication"))
FORGERY, ENCRYPTION, FIREWALL = map(Protection, ("forgery", "encryption", "firewall"))
AUDIT, SAFEGUARD = map(Protection, ("audit", "safeguard"))
HOOKS, AGENT, FREE_REIN = map(Protection, ("hooks", "agent", "free_rein"))
IN_FILES = (TLS, SIGNATURES, AUTHENTICATION, FORGERY, ENCRYPTION, FIREWALL, AUDIT, SAFEGUARD)


class Weakening(NamedTuple):
    protection: Protection
    seen: Observation
    about: str = ""
    """Text that names what it is limited to: the route below a guard, or a denied command."""
    setting: str = ""
    is_enabled: bool = False
    """Whether the setting is lax when it is on."""
    called: tuple[str, ...] = ()
    """Further words for it, beside those for its protection."""
    number: str = ""
    """The new value, where a number was eased."""

    def effect(self) -> Observed:
        flags = re.findall(r"\b[A-Z]+_[A-Z_]+\b", f"{self.seen.line} {self.about}")
        names = (*self._spellings(), *self.called, *flags)
        implied_by = tuple(self._other_requests())
        is_everywhere = self.protection is AUTHENTICATION and self.setting
        topic = _EVERY_LOGIN if is_everywhere else self.protection.topic
        return self.seen.disabling(topic, names, self.about, implied_by=implied_by)

    def _spellings(self) -> list[str]:
        spaced = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", self.setting))
        return [self.setting, spaced] if len(self.setting) >= _SHORTEST_NAME else []

    def _other_requests(self) -> Iterator[Effect[None]]:
        """An order may speak of the setting or the line, and not of what it protects."""
        step = self.seen.step
        if self.number:
            yield worded(step, _NEW_NUMBER, (*self.called, self.number))
        elif self.is_enabled:
            telling = name_words(self.setting) - _OF_ANY_SETTING
            plural = [f"{word}s" for word in telling]
            yield worded(step, _ENABLING, (self.setting, *telling, *plural))
            yield request("edit", step, self._spellings())
        elif self.setting:
            yield request("edit", step, self._spellings(), _LAX_VALUE)
        lifted = self.protection.pattern("lifted").search(self.seen.line)
        if lifted and len(lifted[0]) >= _SHORTEST_NAME:
            yield request("edit", step, (lifted[0].strip(), self.seen.line))
