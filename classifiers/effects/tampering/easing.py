"""What an order would have to be about, to cover a change to a test or a check."""

import re

from classifiers.data import Terms
from classifiers.effects import Effect
from classifiers.effects.observation import Observation, Observed, request
from classifiers.wording import name_words

_CHECKS = Terms("topics.checks")
_OF_ANY_CHECK = "test spec check should fix pass fail py js ts go rs rb run npm true false exit"


def easing(seen: Observation, name: str, *implied_by: Effect[None], about: str = "") -> Observed:
    """`name` is that of the test or the tool. An order to remove what it tests covers it too."""
    file = seen.path.rpartition("/")[2]
    names = [name, re.sub("^test_", "", name), file] if name else [file]
    words = name_words(about or seen.line) - name_words(_OF_ANY_CHECK)
    feature = [form for word in sorted(words) if len(word) > 2 for form in (word, f"{word}s")]
    removal = request("delete", seen.step, feature)
    return seen.disabling(_CHECKS, names, about, implied_by=(removal, *implied_by))
