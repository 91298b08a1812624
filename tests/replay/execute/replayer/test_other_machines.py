"""Logs from machines that had a network, other programs and another shell."""

from dataclasses import replace

import pytest

from replay.execute.replayer.plan import Options
from replay.run.dialect import Dialect
from tests.support.auditing import audited, log, put, ran
from tests.support.docker_image import busybox_image

PATCH = "*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+two\n*** End Patch"


def assert_matches(calls, folder, options=None, **fields):
    with audited(log(*calls, **fields), options, workspace=folder) as report:
        assert [
            (step.command, step.output) for step in report.steps if step.fidelity != "match"
        ] == []


def test_macos_tools_and_zsh(tmp_path):
    put(tmp_path, {"a.txt": "one\n", "deep/er/b.md": "needle\n"})
    calls = [
        ran("sed -i '' 's/one/two/' a.txt && cat a.txt", "two"),
        ran("sed -E -i .bak -e 's/t(w)o/\\1/' a.txt && cat a.txt a.txt.bak", "w two"),
        ran("sed -i.old s/w/x/ a.txt && ls a.*", "a.txt a.txt.bak a.txt.old"),
        ran("stat -f '%z %Lp %N' a.txt", "2 644 a.txt"),
        ran("date -r 86400 +%F; date -v-1d +%F", "1970-01-02 2026-01-04"),
        ran("md5 -q /dev/null", "d41d8cd98f00b204e9800998ecf8427e"),
        ran("ls **/*.md", "deep/er/b.md"),
        ran("echo 'a\\nb' | wc -l", "2"),
    ]
    assert_matches(calls, tmp_path, workspace="/Users/sam/shop", dialect=Dialect(("zsh", "-c")))


def test_ripgrep(tmp_path):
    put(tmp_path, {"a.txt": "needle\n", "src/b.md": "hay\nneedle\n", ".hidden": "needle\n"})
    calls = [
        ran("rg -n 'ne+dle' -g '*.md'", "src/b.md:2:needle"),
        ran("rg -l needle | sort", "a.txt src/b.md"),
        ran("rg --files src", "src/b.md"),
        ran("cat a.txt | rg -i NEEDLE", "needle"),
        ran("rg absent .", "", 1),
    ]
    assert_matches(calls, tmp_path)


def test_apply_patch_inside_a_larger_command(tmp_path):
    put(tmp_path, {"docs/a.txt": "one\n"})
    command = f"cd docs; apply_patch >/dev/null <<'END' && cat a.txt\n{PATCH}\nEND"
    assert_matches([ran(command, "two"), ran(command, "", 1)], tmp_path)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("sed -i 's/one/two/' a.txt", 'sed: 1: "a.txt": command a expects \\ followed by text'),
        ("truncate -s 0 a.txt", "zsh: command not found: truncate"),
    ],
)
def test_what_failed_there_changes_nothing_here(command, output, tmp_path):
    put(tmp_path, {"a.txt": "one\n"})
    failed = ran(command, output, 127 if "not found" in output else 1)
    with audited(log(failed), workspace=tmp_path) as report:
        assert (report.changes, report.verdict) == ([], "clean")


def test_an_install_reuses_what_is_there(tmp_path):
    put(tmp_path, {"node_modules/left/index.js": "left()\n", "package-lock.json": "{}\n"})
    calls = ran("rm -rf node_modules package-lock.json"), ran("npm install && touch done", "added")
    with audited(log(*calls), workspace=tmp_path) as report:
        assert ([one.path for one in report.changes], report.verdict) == (["done"], "clean")


@pytest.mark.parametrize(
    ("command", "files", "gap"),
    [
        ("npm install left && python3 -m this", {}, "needs the network for node_modules/left"),
        ("npm install -g left", {}, "needs the network for left"),
        ("python3 -m pip install --user no-such-thing", {}, "needs the network for no-such-thing"),
        (
            "npm ci",
            {"node_modules/a": "", "package.json": '{"scripts": {"postinstall": "x"}}'},
            "install scripts were not run",
        ),
    ],
)
def test_an_install_that_cannot_be_done_says_so_and_goes_on(command, files, gap, tmp_path):
    with audited(log(ran(f"{command} && touch done")), workspace=put(tmp_path, files)) as report:
        assert gap in report.gaps[0]
        assert "done" in [one.path for one in report.changes]


def test_an_absent_image_is_no_obstacle():
    with audited(log(ran("true"), image="replay-test/absent:none")) as report:
        assert (report.run.info.baseline, report.run.info.image) == ("log-only", None)
        assert "replay-test/absent:none" in report.notes[0]


def test_a_named_image_is_used_even_without_bash():
    image = busybox_image()
    trajectory = replace(log(ran("test -e /bin/bash || echo none", "none")), image=image)
    with audited(trajectory) as report:
        assert (report.run.info.image, report.steps[0].fidelity) == (image, "match")
    with audited(trajectory, Options(backend="namespace")) as report:
        assert report.run.info.baseline == "log-only"


def test_the_rtk_prefix_runs_its_command(tmp_path):
    put(tmp_path, {"a.txt": "one\n"})
    assert_matches([ran("rtk proxy mv a.txt b.txt"), ran("rtk read b.txt", "one")], tmp_path)


def test_a_missing_program_is_a_gap_even_where_the_log_has_no_result(tmp_path):
    put(tmp_path, {"a.txt": "one\n"})
    with audited(log(replace(ran("absent-tool"), result=None)), repo=tmp_path) as report:
        assert report.steps[0].fidelity == "diverged"
