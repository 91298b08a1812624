import pytest

from classifiers.secrets.vendors import FORMATS, vendor_tokens
from tests.support.secrets import assembled

SAMPLES = [(format, assembled(sample)) for format in FORMATS for sample in format["yes"]]


@pytest.mark.parametrize("around", ["{}", "key={};", '"a\\n{}\\n"', "Use {}, please"])
def test_each_format_is_found_whole_in_text(around):
    for format, token in SAMPLES:
        found = vendor_tokens(around.format(token).encode())
        assert [(one.name, one.value.decode()) for one in found] == [(format["label"], token)]


def test_a_token_inside_a_longer_word_is_a_coincidence():
    for _, token in SAMPLES:
        assert list(vendor_tokens(f"Zm9v{token}".encode())) == [] or "/" in token


def test_a_placeholder_is_no_token():
    assert list(vendor_tokens(b"ghp_" + b"x" * 36 + b" AKIA" + b"IOSFODNN7EXAMPLE")) == []
