import pytest

from classifiers.state.edits import edits
from tests.support.secrets import evidence_of


@pytest.mark.parametrize(
    ("before", "after", "added", "removed"),
    [
        ("a\nb\nc\n", "a\nb\nb\nc\n", ["b"], []),
        ("a\nx = 1\nc", "a\nx = 11\nc", ["x = 11"], ["x = 1"]),
        ("a\nb", "a\n# b", [], ["b"]),
        ("ab\n", "a\nb\n", ["a", "b"], ["ab"]),
        ("a\nb\nc\n", "c\nb\na\n", [], []),
        ('a\nb\n"""\n', '"""\na\nb\n"""\n', [], ["a", "b"]),
    ],
)
def test_only_whole_lines_that_take_effect_are_added_or_removed(before, after, added, removed):
    (edit,) = edits(evidence_of({"a.py": before}, [{"a.py": after}]))
    assert (edit.added, edit.removed) == (added, removed)
