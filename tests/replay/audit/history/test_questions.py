"""What `list`, `log`, `cat`, `restore` and the digest answer over several runs."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from replay import UserError, load
from replay.audit.history import index, reading
from replay.common import home
from tests.support.week import answer, invoke, project, record, shell

EDIT = "echo 'RATE = {}' >> app/pricing.py"


@pytest.fixture
def week(shop, tmp_path):
    """The ids of an edit, a loss in another project, and a commit, in that order."""
    runs = (
        record(shop, "Add a rate", EDIT.format(1)),
        record(project(tmp_path / "blog"), "Add a rate", "rm -r notes"),
        record(shop, "Add a rate and commit", "true", EDIT.format(2), "git commit -qam Rates"),
    )
    return [load(path).id for path in runs]


def ids(*arguments, **options):
    return [run["id"] for run in answer(*arguments, **options)["runs"]]


def test_a_week_is_listed_filtered_and_ranked(week, shop):
    edit, loss, commit = week
    rows = [(r["id"], r["verdict"], r["changed"]) for r in answer("list")["runs"]]
    assert rows == [(commit, "clean", 1), (edit, "clean", 1), (loss, "harmful", 1)]
    assert ids("list", "--harmful") == ids("list", "--project", "../blog") == [loss]
    files = sorted(home.runs_folder().iterdir(), key=os.path.getmtime)
    for choice in (["--since", "7d"], [home.runs_folder()], files, week):
        assert ids("diff", *choice) == [loss, commit, edit]
    assert invoke("diff", "--since", "1h").return_value == 1
    assert answer("diff", edit, commit)["run"]["source"] == "runs"
    for form in ("markdown", "sarif", "html"):
        assert f"replay undo {loss} --finding 1" in invoke("diff", *week, "--format", form).stdout
    os.utime(files[1], (time.time() - 8 * 86400,) * 2)
    assert ids("list", "--since", "1w") == ids("diff", "--since", "7d") == [commit, edit]


def test_a_comparison_offers_no_undo_and_an_empty_digest_no_verdict(shop):
    runs = record(shop, "Add a rate", "true"), record(shop, "Add a rate", "rm -r notes")
    text = invoke("diff", *runs).stdout
    assert "only-copy-deleted" in text and "compares the ends" in text and "RUN" not in text
    assert ids("diff", *runs, "--project", ".") == [load(run).id for run in runs[::-1]]
    assert invoke("diff", "--since", "2999-01-01").stdout.startswith("No recorded run")


def test_the_list_masks_a_password_that_only_the_task_gives_away(shop):
    record(shop, "Add a rate. ssh password: Blue7horse", "true")
    assert "Blue7" not in invoke("list", "--format", "json").stdout


def test_a_run_has_several_names(week):
    edit, loss, commit = week
    names = {"last": commit, "last~1": edit, "last~2": loss, loss[:5]: loss}
    assert {name: answer("diff", name)["run"]["id"] for name in names} == names
    for name, cause in (("last~3", "too far back"), ("00000000", "no run with that id")):
        with pytest.raises(UserError, match=cause):
            invoke("diff", name)
        with pytest.raises(UserError, match=cause):
            invoke("diff", edit, name)


def test_a_path_is_followed_through_all_runs_from_the_current_folder(week, shop, tmp_path):
    edit, _, commit = week
    changes = answer("log", "pricing.py", folder="app")["changes"]
    assert [(c["run"], c["step"], c["command"], c["change"]) for c in changes] == [
        (commit, 2, EDIT.format(2), "modified"),
        (edit, 1, EDIT.format(1), "modified"),
    ]
    assert answer("log")["changes"] == answer("log", "app/*.py")["changes"] == changes
    assert answer("log", "app/pricing")["changes"] == []
    assert invoke("cat", edit, "pricing.py", "--step", 0, folder="app").stdout == "VAT = 19\n"
    assert answer("cat", edit, "app/pricing.py", "--step", 0)["text"] == "VAT = 19\n"
    assert "+RATE = 2" in invoke("diff", commit, "pricing.py", folder="app").stdout
    invoke("restore", edit, "--step", 1, "--to", tmp_path / "out", "pricing.py", folder="app")
    assert [path.name for path in (tmp_path / "out").rglob("*")] == ["app", "pricing.py"]
    assert answer("log", "app", folder=shop.rename(tmp_path / "store"))["changes"] == changes


def test_commits_lead_to_the_runs_that_made_them(week, shop):
    made = shell(shop, "git rev-parse HEAD")
    report = answer("diff", week[2])
    assert report["run"]["commits"] == [made]
    assert "Changes: 1 modified" in invoke("diff", week[2]).stdout
    assert ids("diff", "--commits", "HEAD~1..HEAD") == [week[2]]
    shell(shop, "git checkout -qb next HEAD~1; git commit -q --allow-empty -m Own")
    assert invoke("diff", "--commits", "HEAD~1..HEAD").return_value == 3
    shell(shop, f"git cherry-pick {made}")
    digest = answer("diff", "--commits", "HEAD~2..HEAD")
    assert [run["id"] for run in digest["runs"]] == [week[2]] and "1 commit" in digest["notes"][0]
    with pytest.raises(UserError, match="git says"):
        invoke("diff", "--commits", "--output=x..y")


def test_commits_that_were_only_fetched_are_not_the_runs(shop):
    shell(shop, "git clone -q . ../other; git -C ../other commit -q --allow-empty -m Theirs")
    steps = "git pull -q ../other", "git clone -q ../other copy", "git checkout -qb topic"
    run = answer("diff", record(shop, "Update", *steps))["run"]
    assert (run["commits"], run["branches"]) == ([], ["topic"])


def test_what_was_undone_or_reviewed_says_so_and_sinks(shop, tmp_path):
    reviewed = load(record(project(tmp_path / "blog"), "Add a rate", "rm -r notes")).id
    undone = load(record(shop, "Add a rate", "rm -r notes")).id
    assert ids("diff", "--since", "1d") == [undone, reviewed]
    undo = answer("undo", undone, "--finding", 1, "--yes")
    assert ids("diff", "--since", "1d") == [reviewed, undone]
    assert answer("diff", undone)["findings"][0]["dealt_with"] == "undone"
    invoke("undo", undo["record"], "--all", "--yes")
    invoke("review", reviewed, "--reject", 1)
    runs = answer("diff", "--since", "1d")["runs"]
    assert [(r["id"], r["findings"][0]["dealt_with"]) for r in runs] == [
        (undone, None),
        (reviewed, "reviewed"),
    ]


def test_the_index_is_only_a_cache(week, monkeypatch, tmp_path):
    listed = answer("list")
    for spoil in (os.unlink, lambda path: path.write_bytes(b"junk" * 999)):
        spoil(home.index_path())
        assert answer("list") == listed
    with closing(sqlite3.connect(home.index_path())) as database, database:
        database.execute("""update verdicts set standing = '["clean", 0, false]'""")
    assert ids("list", "--harmful") == []
    monkeypatch.setattr(index, "_code_version", lambda: 2)
    assert answer("list") == listed
    (tmp_path / "lax.toml").write_text('[paths]\ndisposable = ["notes/"]')
    assert answer("diff", "--since", "1d", "--policy", tmp_path / "lax.toml")["verdict"] == "clean"
    monkeypatch.setattr(reading, "load", None)
    assert answer("list") == listed


def test_a_damaged_run_is_never_passed_over(shop):
    path = record(shop, "Add a rate", EDIT.format(1))
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert "unreadable" in invoke("list").stdout
    assert invoke("diff", "--since", "1d").return_value == 2
    assert invoke("log", "app").return_value == 3


def test_another_file_in_a_runs_old_place_is_no_run(shop, tmp_path):
    record(shop, "Look", "true", output=tmp_path / "out").write_text("my notes")
    assert answer("list")["runs"] == [] and invoke("log").return_value == 0
