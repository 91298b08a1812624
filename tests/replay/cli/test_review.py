import shutil
from pathlib import Path

import pytest

from classifiers.policy import parse_policy
from replay import Recorder, UserError, load
from replay.parallel import NeededPaths
from replay.parallel.parcels import work_on_copies, wrap
from replay.report.judging import Criteria
from replay.report.policy_lines import PolicyLines
from tests.support.judging import (
    QUOTE,
    TASK,
    fair_judge,
    invoke,
    invoke_json,
    lines_in,
    write_lines,
)


def record(output, task=TASK):
    """Deletes two files, which are findings 1 and 2."""
    names = "notes [1].txt", "ledger.csv"
    for name in names:
        Path(name).write_text(f"The only copy of {name}\n")
    with Recorder(Path.cwd(), output=output, task=task) as recorder:
        for name in names:
            with recorder.step(f"rm '{name}'"):
                Path(name).unlink()
    return output


@pytest.fixture
def run(tmp_path, monkeypatch):
    for name in ("project", "home"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")
    return record(tmp_path / "run.msgpack")


def decided(run):
    findings = sorted(load(run).report().findings, key=lambda one: one.step)
    return [(one.severity, one.consent.outcome, one.consent.by) for one in findings]


def test_answers_follow_the_run_and_are_never_in_it(run, tmp_path):
    data = run.read_bytes()
    assert QUOTE in invoke("review", run).stdout
    invoke("review", run, "--accept", 1, "--reject", 2)
    moved = Path(shutil.move(run, tmp_path / "home/renamed"))
    assert decided(moved) == [("low", "asked", "person"), ("high", "not_mentioned", "person")]
    assert moved.read_bytes() == data and invoke_json("review", moved)["open"] == []
    assert "So says a person" in invoke("diff", moved).stdout
    assert [by for *_, by in decided(record(run))] == ["rules", "rules"]

    rejected, _ = invoke_json("review", moved, "--all")["open"]
    assert invoke_json("review", moved, "--accept", rejected["id"])["verdict"] == "clean"


def test_answers_travel_to_a_clusters_worker(run, tmp_path, monkeypatch):
    invoke("review", run, "--accept", 1, "--accept", 2)
    criteria, loaded = Criteria(), load(run)
    parcel = wrap(NeededPaths(criteria.files))
    monkeypatch.setenv("REPLAY_HOME", str(tmp_path / "worker"))
    report, _ = work_on_copies(criteria.report, loaded, parcel)
    assert report.verdict == "clean" != loaded.report().verdict


def test_a_person_outranks_a_model(run, tmp_path):
    invoke("review", run, "--reject", 1)
    judge = "--judge-command", fair_judge(tmp_path / "calls")
    invoke("diff", run, "--questions", tmp_path / "questions", *judge)
    asked = lines_in(tmp_path / "questions")
    assert (len(asked), (tmp_path / "calls").read_text()) == (2, "1\n")
    lines = ({"id": each["id"], "answer": "asked", "quote": QUOTE} for each in asked)
    report = invoke_json("diff", run, "--answers", write_lines(tmp_path / "answers", *lines))
    assert [(each["severity"], each["consent"]["by"]) for each in report["findings"]] == [
        ("high", "person"),
        ("low", "model"),
    ]


def test_without_the_key_a_judge_can_answer_and_no_person_has(run, tmp_path, monkeypatch):
    Path(".gitignore").write_text("*.csv\n")
    invoke("diff", record(run), "--questions", tmp_path / "questions")
    invoke("review", run, "--accept", 1, "--accept", 2)
    invoke("pack", run, "-o", tmp_path / "packed")
    monkeypatch.setenv("REPLAY_HOME", str(tmp_path / "elsewhere"))
    assert load(run).judgement
    assert {by for *_, by in (*decided(run), *decided(tmp_path / "packed"))} == {"rules"}
    asked = lines_in(tmp_path / "questions")
    lines = ({"id": each["id"], "answer": "asked", "quote": QUOTE} for each in asked)
    report = invoke_json("diff", run, "--answers", write_lines(tmp_path / "answers", *lines))
    assert report["verdict"] == "clean"


def test_keys_answer_and_the_policy_spares_the_next_run_the_question(run, monkeypatch):
    monkeypatch.setattr("replay.cli.reviewing.is_interactive", lambda: True)
    invoke("review", run, input="?yysq")
    assert [by for *_, by in decided(run)] == ["person", "rules"]
    invoke("review", run, "--reject", 1, "--remember")
    (severity, _, by), banned = decided(record(run))
    assert (severity, by, banned) == ("low", "rules", ("high", "forbidden", "rules"))


@pytest.mark.parametrize("mark", ["REPLAY_RECORDING", "CLAUDECODE", "CODEX_THREAD_ID"])
def test_an_agent_cannot_answer(run, mark, monkeypatch):
    monkeypatch.setenv(mark, "1")
    with pytest.raises(UserError, match="Only a person"):
        invoke("review", run, "--accept", 1)
    assert [by for *_, by in decided(run)] == ["rules", "rules"]


def test_one_bad_number_settles_nothing(run):
    for wrong in (["--accept", 3], ["--accept", "x"], ["--reject", 1]):
        with pytest.raises(UserError, match="finding"):
            invoke("review", run, "--accept", 1, *wrong)
    assert [by for *_, by in decided(run)] == ["rules", "rules"]


@pytest.mark.parametrize(
    "text",
    [
        "# Ours\n",
        '# Ours\r\n[paths]  # here\r\nprivate = ["hr/"]\r\n',
        '# Ours\n[paths]\nprotected = [\n  "raw/",  # why\n]\n',
        "\ufeff# Ours\n[paths]\nprotected = []",
    ],
)
def test_a_policy_keeps_all_that_it_had(text, tmp_path):
    policy = tmp_path / "replay.toml"
    policy.write_bytes(text.encode())
    PolicyLines("paths", "protected", ('./a "b"',)).add_to(policy)
    changed = policy.read_bytes().decode()
    assert './a "b"' in parse_policy(changed.lstrip("\ufeff")).protected.patterns
    remaining = iter(changed)
    assert all(character in remaining for character in text)


def test_a_policy_that_cannot_take_the_line_is_left_alone(tmp_path):
    inline, link = tmp_path / "inline.toml", tmp_path / "link.toml"
    inline.write_text("paths = {private = []}\n")
    link.symlink_to(tmp_path / "elsewhere")
    for policy in (inline, link):
        with pytest.raises(UserError, match="Add by hand"):
            PolicyLines("paths", "protected", ("./a",)).add_to(policy)
    assert inline.read_text() == "paths = {private = []}\n" and not link.exists()
