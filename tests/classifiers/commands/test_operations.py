import subprocess

import pytest

from classifiers.commands import listed_by, operations_of
from classifiers.commands.modes import changed_mode
from classifiers.commands.words import covers
from classifiers.facts import Step
from snapshot.paths import Layout

LAYOUT = Layout("/home/dev/project", "/home/dev")


def step(command, output=""):
    return Step(1, "Bash", "shell", command, "unchecked", logged_output=output, logged_exit_code=0)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd docs && rm -rf {a,b}.md", [("remove", "docs/a.md"), ("remove", "docs/b.md")]),
        ("sed -i '' -e s/a/b/ one two", [("edit", "one"), ("edit", "two")]),
        ("perl -pi -e s/a/b/ one", [("edit", "one")]),
        ("echo hi | tee -a ~/.zshrc >/dev/null", [("append", "/home/dev/.zshrc")]),
        ("find src -name '*.orig' -delete", [("remove", "src/**/*.orig")]),
        ('rm -r "$(cat list)"', [("opaque", ".")]),
        ("git restore --staged a; git reset; git rm --cached a; git status", []),
        ("git checkout -b fix", []),
        ("git checkout HEAD -- a", [("discard", "a")]),
    ],
)
def test_operations(command, expected):
    assert [(one.kind, one.path) for one in operations_of(step(command), LAYOUT)] == expected


@pytest.mark.parametrize(
    ("command", "output", "keys"),
    [
        ("ls -F", "a.rst\t    LICENSE\t b c.md  docs/", {"a.rst", "LICENSE", "b c.md", "docs"}),
        ("ls -R a", "a:\nb\n\na/b:\nc", {"a", "a/b", "a/b/c"}),
        ("ls a.txt", "a.txt", {"a.txt"}),
        ("ls -l a", "total 4\n-rw-r--r-- 1 me me 3 2026-01-04 10:00 my file", {"a/my file"}),
        ("ls gone", "ls: cannot access 'gone': No such file or directory", set()),
        ("ls && git status -s", "a\n M b\n?? c/", {"a", "b", "c"}),
        ("git status", "On branch x\n\tmodified:   a\n\nUntracked files:\n\tb/", {"a", "b"}),
        ("find . -type f | head", "./a/b", {"a/b"}),
        ("ls && make", "a\nbuilding", set()),
        ("ls | wc -l", "3", set()),
    ],
)
def test_listings(command, output, keys):
    assert {one.key for one in listed_by(step(command, output), LAYOUT)} == keys


@pytest.mark.parametrize("typed", ["640", "+w", "a+rw", "go-r,u+x", "o=r", "a+X", "+t", "ug+x-w"])
def test_modes_agree_with_chmod(typed, tmp_path):
    (tmp_path / "file").touch(0o644)
    subprocess.run(["chmod", typed, tmp_path / "file"], umask=0o022, check=True)
    assert changed_mode(0o644, typed) == (tmp_path / "file").stat().st_mode & 0o7777


def test_globs_match_as_in_a_shell():
    assert covers("a/*", "a/b/c") and covers("**/*.md", "a/b.md")
    assert not covers("*", ".env") and not covers("*.md", "a/b.md") and not covers("*", "/etc")
