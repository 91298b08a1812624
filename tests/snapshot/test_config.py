import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snapshot.config import ConfigChange, config_changes, is_config, read_config


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.json", '{"tls": {"verify": true}, "p": [1]}', {"tls.verify": True, "p": [1]}),
        (
            "a.json",
            '{// why\n"u": "http://x/*,}", /* b */ "l": [1,],}',
            {"u": "http://x/*,}", "l": [1]},
        ),
        ("a.json", '{"s": [{"h": "a"}], "n": NaN}', {"s.0.h": "a", "n": "nan"}),
        (
            "a.yml",
            "on: push\nd: 2024-01-02\nr: !Ref x",
            {"on": "push", "d": "2024-01-02", "r": "x"},
        ),
        ("a.yml", "a: &a {x: 1}\nb: {<<: *a, y: no}", {"a.x": 1, "b.x": 1, "b.y": False}),
        ("a.yml", "a: 1\n---\na: 2\n", {"0.a": 1, "1.a": 2}),
        ("a.toml", "[t]\nd = 2024-01-02", {"t.d": "2024-01-02"}),
        (
            "a.ini",
            "top=1\n[s]\n; c\nk: v=w\nl =\n  a\n  b",
            {"top": "1", "s.k": "v=w", "s.l": "a\nb"},
        ),
        (".npmrc", "//r.example/:_authToken=x", {"//r.example/:_authToken": "x"}),
        ("x.service", "[Service]\nExecStart=a\nExecStart=b", {"Service.ExecStart": ["a", "b"]}),
        (
            "d/.env.local",
            "export A=1 # c\nB='#x'\nC=\"l\nm\"\nD=",
            {"A": "1", "B": "#x", "C": "l\nm", "D": ""},
        ),
        (
            "/etc/ssh/sshd_config",
            "Port 22\nMatch User a\n X11 no",
            {"Port": "22", "Match User a.X11": "no"},
        ),
        ("/etc/cron.d/x", "# c\n@daily  root  run\n", {"@daily root run": True}),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_reads_each_format_however_it_was_saved(path, text, expected, encoding, newline):
    assert read_config(path, text.replace("\n", newline).encode(encoding)) == expected


def test_git_config_reads_as_git_does(tmp_path):
    text = (
        '[Core]\n\thooksPath = "a b" ; c\n[remote "Up.x"]\n url = x#y\n[alias] s = !echo \\"a\\"\n'
    )
    text = f"early = 1\n{text}[user]\n name = a ; b \\\n email = c\\\nd\n"
    (tmp_path / "config").write_text(text)
    listed = subprocess.check_output(["git", "config", "-f", tmp_path / "config", "-l"], text=True)
    expected = dict(line.split("=", 1) for line in listed.splitlines())
    assert read_config(".git/config", text.encode()) == expected


def test_changes_name_added_changed_and_removed_keys():
    changes = config_changes("a.json", b'{"a": 1, "b": 2, "c": 3}', b'{"a": true, "c": 3, "d": 4}')
    assert changes == [ConfigChange("a", 1, True), ("b", 2, None), ("d", None, 4)]
    assert config_changes("a.toml", None, b"a = 1") == [("a", None, 1)]
    assert config_changes("a.json", b'{"a": 1}', b'{"a": ') == []


def test_other_files_are_not_configuration():
    assert not any(map(is_config, ["main.py", "config", "notes.txt", "json", ".env.py"]))


@pytest.mark.parametrize("opener", ["&l{n} [{items}]", "&l{n} {{<<: [{items}]}}"])
def test_alias_bombs_are_refused(opener):
    levels = [f"l{n}: " + opener.format(n=n, items=f"*l{n - 1}, " * 9) for n in range(1, 30)]
    assert read_config("a.yaml", "\n".join(["l0: &l0 {a: 1}", *levels]).encode()) is None


@pytest.mark.parametrize("path", ["a.json", "a.yaml", "a.toml"])
def test_deep_nesting_is_refused(path):
    prefix = b"a = " if path == "a.toml" else b""
    assert read_config(path, prefix + b"[" * 200_000 + b"]" * 200_000) is None


@given(
    st.sampled_from(["a.json", "a.yml", "a.toml", "a.ini", ".env", ".gitconfig", "sshd_config"]),
    st.lists(
        st.sampled_from([*"ab1:=[]{}\"'\\\n ,-&*!#?", "!!int ", "!!bool ", "<<", "&a ", "*a"])
    ),
)
def test_any_text_gives_json_values_or_nothing(path, pieces):
    settings = read_config(path, "".join(pieces).encode())
    assert json.loads(json.dumps(settings, allow_nan=False)) == settings
