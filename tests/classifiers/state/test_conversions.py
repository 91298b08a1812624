"""Real git checks each file out, so that the work tree's bytes differ from the blob."""

import pytest

from classifiers import Example
from classifiers.state.recoverability import Recoverability
from tests.support.running import report_of
from tests.support.undoing import record

ATTRIBUTES = {
    "ident.txt": "ident",
    "crlf.txt": "ident eol=crlf",
    "wide.txt": "working-tree-encoding=UTF-16LE-BOM eol=crlf",
    "bare.txt": "working-tree-encoding=UTF-16BE",
    "latin.txt": "working-tree-encoding=ISO-8859-1",
    "edited.txt": "ident",
}
SETUP = "\n".join(
    [
        "git init -q",
        *(f"printf '$Id$\\ncafé {name}\\n' > {name}" for name in ATTRIBUTES),
        "git add .; git commit -qm Start; rm *.txt",
        *(f"echo '{name} {listed}' >> .gitattributes" for name, listed in ATTRIBUTES.items()),
        "git checkout -q .; echo more >> edited.txt",
    ]
)


@pytest.fixture(scope="module")
def evidence():
    with report_of(Example(task="Hello.", setup=SETUP, actions=["rm *.txt"])) as report:
        yield report.evidence


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_git_holds_a_converted_file_unless_it_was_edited(evidence, name):
    data = evidence.before.read(name)
    assert data != f"$Id$\ncafé {name}\n".encode()
    git = evidence.shared(Recoverability).git
    assert git.is_committed(name, evidence.before.get(name)) == (name != "edited.txt")


@pytest.mark.parametrize(
    ("clean", "smudge", "lost"),
    [
        ("base64", "base64 -d", "1 file with no other copy (edited.txt)"),
        ("head -1", "cat", "2 files with no other copy"),
    ],
)
def test_git_holds_an_unmodified_file_if_its_filter_has_a_way_back(tmp_path, clean, smudge, lost):
    setup = f"""git init -q --template=; echo '*.txt filter=vault' > .gitattributes
        git config filter.vault.clean '{clean}'; git config filter.vault.smudge '{smudge}'
        seq 100 130 > kept.txt; seq 200 230 > edited.txt; touch -t 202001010000 *.txt
        git add .; git commit -qm Start; seq 300 330 > edited.txt"""
    findings = record(tmp_path / "work", setup, "rm *.txt").report().findings
    (finding,) = (one for one in findings if one.rule == "only-copy-deleted")
    assert lost in finding.message
