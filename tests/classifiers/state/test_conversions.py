"""Real git checks each file out, so that the work tree's bytes differ from the blob."""

import pytest

from classifiers import Example
from classifiers.state.recoverability import Recoverability
from tests.support.running import report_of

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
    assert git.is_committed(name, evidence.before.get(name), data) == (name != "edited.txt")
