import pytest

from tests.support.fuzzing import FUZZERS, try_seed


@pytest.mark.parametrize(("name", "seeds"), [("runs", 40), ("logs", 300), ("patches", 100)])
def test_only_errors_meant_for_the_user(name, seeds):
    fuzzer = FUZZERS[name]()
    for seed in range(seeds):
        try_seed(fuzzer, seed)
