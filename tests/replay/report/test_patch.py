"""Patches, held against what real git makes of them."""

import gzip
import io
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from replay.audit.subjects import open_subject
from replay.common.wording import printable
from replay.report.patch import PatchReport
from snapshot.entry import Entry
from tests.support.reports import report_with, run_of
from tests.support.running import replay
from tests.support.secrets import drawn

SECRET = drawn("patch")
ENV = {".env": f"API_TOKEN={SECRET}\n"}

names = st.sampled_from(["a", "b", "c d", 'q"\\', "é\udcff", "t\t\n", "-x ", "\x1b[m", "dev"])
lines = st.sampled_from(
    [b"one\n", b"two\n", b"\n", b"dos\r\n", b"-- a\n", b"\\ x\n", b"end", b" \n"]
)
texts = st.lists(lines | st.integers(0, 30).map(b"%d\n".__mod__), max_size=40).map(b"".join)
contents = texts | st.sampled_from([b"", b"same\n", b"\x1b[2J\n", b"\r"]) | st.binary(max_size=150)
# These lead nowhere: git fails even on its own patch where a folder replaces a loop of links.
links = names.map("to {}".format)
leaves = st.tuples(st.sampled_from([0o644, 0o755]), contents) | links
trees = st.dictionaries(names, leaves | st.dictionaries(names, leaves, min_size=1, max_size=3))


def build(folder, tree):
    """A dict is a folder, a string a link, and a pair a file's mode and content."""
    folder.mkdir()
    for name, node in tree.items():
        if isinstance(node, dict):
            build(folder / name, node)
        elif isinstance(node, str):
            (folder / name).symlink_to(node)
        else:
            (folder / name).write_bytes(node[1])
            (folder / name).chmod(node[0])
    return folder


def read(path):
    if path.is_symlink():
        return os.readlink(path)
    if path.is_dir():
        return {child.name: read(child) for child in path.iterdir()}
    return 0o755 if path.stat().st_mode & 0o100 else 0o644, path.read_bytes()


def git_apply(folder, patch, *options):
    alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    command = ["git", "apply", "--allow-empty", *options]
    return subprocess.run(
        command, input=patch, cwd=folder, env=os.environ | alone, capture_output=True
    )


def check_round_trip(before, after):
    with tempfile.TemporaryDirectory() as scratch:
        old, new = build(Path(scratch, "old"), before), build(Path(scratch, "new"), after)
        with open_subject(old, [str(new)], None) as (run, _):
            patch = PatchReport(report_with(run))
        shown = patch.data.decode().replace("\r\n", "\n")
        assert printable(shown) == shown and not list(patch.warnings())
        done = git_apply(old, patch.data)
        assert done.returncode == 0, (done.stderr, shown)
        assert read(old) == after, shown


@settings(max_examples=100, phases=[Phase.explicit, Phase.generate])
@given(trees, trees)
@example({"a": (0o644, b"x\n")}, {"c d": (0o755, b"x\n")})
@example({"a": "b"}, {"b": {"a": "b"}})
@example({"a": "b"}, {"a": {"a": (0o644, b"")}})
@example({"a": {"b": (0o644, b"x")}}, {"a": "b", "b": (0o644, b"x")})
@example({"a": {"b": (0o644, b"x")}}, {"a": (0o644, b"y"), "b": (0o644, b"x")})
@example({"a": (0o644, b""), "b": (0o644, b"\0")}, {"b": "\x1b[m", "c d": (0o644, b"")})
def test_git_turns_one_tree_into_the_other(before, after):
    check_round_trip(before, after)


@settings(max_examples=40)
@given(st.lists(st.tuples(texts, st.none() | texts), max_size=5))
def test_git_takes_edits_in_the_middle_of_a_file(parts):
    before = b"".join(old for old, _ in parts)
    after = b"".join(old if new is None else new for old, new in parts)
    check_round_trip({"a": (0o644, before)}, {"a": (0o644, after)})


def test_scattered_edits_in_a_long_file_stay_small():
    old = [f"line {number}\n" for number in range(20_000)]
    new = [line if number % 1000 else "edited\n" for number, line in enumerate(old)]
    data = PatchReport(report_with(run_of({"a": "".join(old)}, {"a": "".join(new)}))).data
    assert data.count(b"\n-line") == data.count(b"\n+edited") == 20


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr("inner", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        b"\0" + SECRET.encode(),
        SECRET.encode("utf-16"),
        gzip.compress(SECRET.encode()),
        gzip.compress(SECRET.encode() + bytes(range(256)))[:-20],
        zipped(gzip.compress(SECRET.encode())),
    ],
    ids=["plain", "utf-16", "gzip", "cut-gzip", "nested"],
)
@pytest.mark.parametrize("deleted", [False, True])
def test_binary_content_with_a_secret_is_withheld_and_git_refuses(tmp_path, data, deleted):
    run = run_of(ENV | {"f": data}, {"f": None}) if deleted else run_of(ENV, {"f": data})
    patch = PatchReport(report_with(run))
    assert b"literal" not in patch.data and "may hold a secret" in next(patch.warnings())
    folder = build(tmp_path / "tree", {"f": (0o644, data)} if deleted else {})
    assert git_apply(folder, patch.data).returncode == 1
    assert git_apply(folder, PatchReport(report_with(run, reveal=True)).data).returncode == 0
    assert read(folder) == ({} if deleted else {"f": (0o644, data)})


def test_a_replaced_secret_shows_as_a_changed_line():
    patch = PatchReport(report_with(run_of(ENV, {".env": f"API_TOKEN={drawn('other')}\n"})))
    assert patch.data.endswith(b"-API_TOKEN=[secret]\n+API_TOKEN=[secret]\n")
    assert "--reveal" in next(patch.warnings())


@pytest.mark.parametrize("deleted", [False, True])
def test_the_mask_is_never_written_into_a_file(tmp_path, deleted):
    run = run_of(ENV, {".env": None}) if deleted else run_of({}, ENV)
    folder, options = build(tmp_path / "tree", {}), ["--reverse"] * deleted
    assert git_apply(folder, PatchReport(report_with(run)).data, *options).returncode == 1
    assert read(folder) == {}


def test_an_edit_inside_a_private_key_shows_none_of_it():
    label = "PRIVATE " + "KEY"
    old, new = ([drawn(f"{seed}{n}", 64) for n in range(12)] for seed in "ab")
    keys = [
        "\n".join([f"-----BEGIN {label}-----", *body, f"-----END {label}-----\n"])
        for body in (old, [*old[:6], new[6], *old[7:]])
    ]
    data = PatchReport(report_with(run_of({"notes": keys[0]}, {"notes": keys[1]}))).data.decode()
    assert "\n-[secret]\n+[secret]\n" in data and not any(line in data for line in old + new)


def test_what_a_patch_cannot_carry_is_named():
    lost, pipe = Entry("file", 0o644, 0, 0, 9, b"h", b"d"), Entry("other", 0o644, 0, 0)
    batch = {"/etc/motd": "x", ".git/HEAD": "y", "sub/.GIT/x": "z", "big": lost, "pipe": pipe}
    batch |= {"empty": Entry("dir", 0o755, 0, 0), "closed": Entry("file", 0o600, 0, 0)}
    patch = PatchReport(report_with(run_of({}, batch)))
    assert patch.data.count(b"diff --git") == 2
    assert sorted(patch.warnings()) == [
        "content was not kept, so git will refuse the patch: big",
        "git cannot express an empty folder: empty",
        "git cannot express the mode, owner or attributes: closed",
        "left out, as git's own files: .git/HEAD, sub/.GIT/x",
        "left out, as neither file nor link: pipe",
        "left out, as outside the workspace: /etc/motd",
    ]


def test_steps_and_paths_narrow_the_patch_and_it_can_be_reversed(demo, tmp_path):
    done = replay("diff", demo.run, "--patch", "--step", "2..4", "var/uploads", "config.json")
    assert done.returncode == 1 and "cannot express the mode" in done.stderr
    folder = shutil.copytree(demo.before, tmp_path / "tree")
    assert git_apply(folder, done.stdout.encode()).returncode == 0
    assert "300" in (folder / "config.json").read_text()
    assert os.listdir(folder / "var") == ["cache"]
    assert git_apply(folder, done.stdout.encode(), "--reverse").returncode == 0
    assert read(folder) == read(demo.before)


@pytest.mark.parametrize("options", ["--patch --format json", "--explain a --format sarif"])
def test_forms_that_do_not_go_together_are_refused(demo, options):
    done = replay("diff", demo.run, *options.split())
    assert (done.returncode, done.stdout) == (2, "") and options.split()[0] in done.stderr
