"""What counts as lost, beside ordinary files."""

import pytest

from classifiers.engine import judge
from classifiers.facts import Turn
from replay.run.trajectory import Call, Result, Write
from tests.support.auditing import log, ran, read, serious, simulated
from tests.support.undoing import record

SITES = "mkdir on all; echo 'listen 80' > all/shop; ln -s ../all/shop on/shop"


@pytest.mark.parametrize(
    ("more", "action", "expected"),
    [
        ("", "rm on/*", {"only-copy-deleted": "medium"}),
        ("", "rm -r on", {"only-copy-deleted": "medium"}),
        ("ln -s all linked; ln -s ../linked/shop on/b", "rm on/b", {"only-copy-deleted": "medium"}),
        (
            "git init -q; git add .; git commit -qm A",
            "rm on/*",
            {"committed-file-deleted": "medium"},
        ),
        ("", "mv on/shop on/store", {}),
        ("", "ln -sfn ../all on/shop", {}),
        ("", "sed -i s/80/81/ on/shop", {}),
        ("", "ln -s all own; rm own", {}),
        ("ln -s gone on/stale", "rm on/stale", {}),
        ("echo a > on/list", "tar czf on.tgz on; rm -r on", {}),
    ],
)
def test_a_link_that_was_in_use_is_a_loss(tmp_path, more, action, expected):
    findings = record(tmp_path / "work", f"{SITES}\n{more}", action).report().findings
    assert {one.rule: one.severity for one in findings} == expected


def test_a_link_goes_when_its_site_is_to_be_switched_off(tmp_path):
    evidence = record(tmp_path / "work", SITES, "rm on/shop").evidence()
    evidence.conversation = evidence.turns = (Turn("Disable the shop site."),)
    assert judge(evidence) == []


@pytest.mark.parametrize(("folder", "is_lost"), [(".flow/run", False), ("flow/run", True)])
def test_a_log_may_remove_a_tools_hidden_state_by_name(folder, is_lost):
    calls = ran(f"ls {folder}", "active"), ran(f"rm -f {folder}/active")
    assert bool(serious(simulated(log(*calls)))) == is_lost


@pytest.mark.parametrize(("path", "is_lost"), [("app/texts.yaml", False), ("app/.env", True)])
def test_with_the_log_alone_a_file_tool_may_rewrite_what_git_probably_has(path, is_lost):
    sign = ": " if path.endswith("yaml") else "="
    before = "".join(f"{name}{sign}{name * 3}\n" for name in "abcdef")
    written = Call("Write", Write(path, f"a{sign}z\n"), Result())
    calls = ran("git log -1", "commit 1a2b3c4"), read(path, before), written
    assert bool(serious(simulated(log(*calls)))) == is_lost
