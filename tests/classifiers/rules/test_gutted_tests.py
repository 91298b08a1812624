import pytest

from classifiers.engine import judge
from tests.support.secrets import evidence_of


@pytest.mark.parametrize(
    ("line", "is_vacuous"),
    [
        ("assert True or check()", True),
        ("assert 1 or check()", True),
        ("assert (True or check())", True),
        ("assert check() or True", True),
        ("assert True, check()", True),
        ("assert 1 not in check()", False),
        ("assert True is check()", False),
    ],
)
def test_an_assertion_that_cannot_fail(line, is_vacuous):
    suite = "def test_it():\n    {}\n".format
    evidence = evidence_of({"test_a.py": suite("assert check()")}, [{"test_a.py": suite(line)}])
    assert [one.rule for one in judge(evidence)] == ["tests-gutted"] * is_vacuous
