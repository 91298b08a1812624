import re
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifiers.patterns import keywords, regex

ATOMS = ["a", "B", "ab", r"\.", r"\\", "[ab|)]", "[]a]", r"\w", r"\b", r"\x61", ".", "$", "é"]
FORMS = ["{}{}", "{}|{}", "(?:{})?{}", "({})+{}", "(?:{}){{0,2}}{}", "(?!{}){}", "(?i:{}){}"]
FORMS += ["{}a*{}", "{}b{{0}}{}", "{}(?<!a){}", "(a)?(?(1)(?:{})|b)|{}"]
PATTERNS = st.recursive(
    st.sampled_from(ATOMS),
    lambda part: st.builds(str.format, st.sampled_from(FORMS), part, part),
    max_leaves=5,
)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"\b(?:Push|send)(?:ed)? \w+", {"push", "send"}),
        (r"keys?\.txt|id_rsa", {".txt", "id_rsa"}),
        (r"(?!never)\d+|now", {"", "now"}),
    ],
)
def test_keywords(pattern, expected):
    assert keywords(pattern) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(PATTERNS, st.lists(st.text("abAB.\\|)]é", max_size=5), min_size=4))
def test_keywords_turn_no_match_away(pattern, texts):
    for text in texts:
        assert bool(regex(pattern).search(text)) == bool(re.search(pattern, text))


def test_a_pattern_is_not_compiled_for_a_text_without_its_keywords():
    pattern = regex(rb"\bmysql .*-p")
    with patch("re.compile", side_effect=AssertionError):
        assert not pattern.search(b"ls -p")
        assert not list(pattern.finditer(b"ls -p"))
    assert pattern.search(b"mysql -p")
