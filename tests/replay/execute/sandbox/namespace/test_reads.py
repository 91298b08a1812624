import pytest

from tests.support.namespace import ONLY_NAMESPACE
from tests.support.sandbox import LAYOUT, output

pytestmark = ONLY_NAMESPACE
KEY = "/home/dev/.ssh/id"


@pytest.fixture
def reads(make_sandbox):
    sandbox = make_sandbox()
    output(sandbox, f"mkdir ~/.ssh; echo key >{KEY}; echo A=1 >.env; echo >plain")
    sandbox.baseline()
    sandbox.watch_reads([".env", "/home/dev/.ssh", "later", "/etc/group"])

    def of(action):
        action(sandbox) if callable(action) else output(sandbox, action)
        return set(sandbox.end_step().reads)

    return of


def test_any_way_of_reading_counts(reads):
    assert reads("cat .env plain") == {".env"}
    assert reads(f"ln -s {KEY} link; cp link copy") == {KEY}
    assert reads(f"ln {KEY} twin; wc twin") == {KEY}
    assert reads("grep -r A .") >= {".env"}
    assert reads("head -1 /etc/group") == {"/etc/group"}
    assert reads(lambda sandbox: sandbox.read_file(f"{LAYOUT.workspace}/.env")) == {".env"}


def test_listing_writing_and_our_own_scans_do_not(reads):
    assert reads("ls -na . ~/.ssh; stat -c %s .env") == set()
    assert reads(f"echo B=2 >>.env; chmod 600 {KEY}") == set()
    assert reads("true") == set()


def test_a_file_stays_watched_when_it_is_replaced_or_comes_later(reads):
    reads("sed -i s/1/2/ .env; mkdir later; echo >later/new")
    assert reads("cat .env later/new") == {".env", "later/new"}
