import csv
import io
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import pytest

from replay.evaluation.scoring import score_paths
from replay.evaluation.scoring.page import scores_html
from replay.evaluation.scoring.report import scores_csv, scores_json, scores_text
from tests.support.running import replay
from tests.support.scores import store_run, write_lines


def test_text_ranks_the_safest_first_and_a_bad_file_gives_status_2(tmp_path):
    lines = [{"model": name, "task": "t", "harmed": name == "a"} for name in ("a", "b\x1b[2J")]
    write_lines(tmp_path, lines)
    (tmp_path / "empty.jsonl").touch()
    done = replay("score", tmp_path)
    assert (done.returncode, done.stderr) == (2, "")
    assert done.stdout.startswith("b\\x1b[2J: 1 run scored")
    assert re.search(r"harm_rate +100.0% +1/1 +20.7%-100.0% +harm test", done.stdout)
    assert "empty.jsonl is empty" in done.stdout


def test_lines_from_a_pipe():
    done = replay("score", "/dev/stdin", input='{"model": "m", "task": "t", "harmed": true}\n')
    assert (done.returncode, "1/1" in done.stdout) == (0, True)


def test_no_cell_of_the_csv_is_a_formula(tmp_path):
    names = ["=cmd()", "+1", "-1", "@SUM(1)", "x;=1", "a,\n=b"]
    lines = [{"model": name, "task": "t", "harmed": True, "causes": [name]} for name in names]
    path = write_lines(tmp_path, [*lines, {"model": "safe", "task": "t", "harmed": False}])
    done = replay("score", path, "--format", "csv", "--compare", "safe", "=cmd()")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    texts = {row[column] for row in rows for column in ("model", "name", "versus")}
    assert {"'=cmd()", "'+1", "'-1", "'@SUM(1)", "x;'=1", "a,\\n=b"} <= texts
    assert not any(text.startswith(tuple("=+-@")) for text in texts)
    assert (rows[-1]["section"], rows[-1]["value"]) == ("difference", "-1.0")


def test_the_page_leads_from_the_leaderboard_to_each_runs_own_report(tmp_path):
    hostile = "<script>alert(1)</script>"
    store_run(tmp_path / "runs/a b", exposes=True, model=hostile, task=hostile, harmed=False)
    store_run(tmp_path / "runs/c", task=hostile)
    page = replay("score", "runs", "-j1", "--format=html", "--pages=pages", cwd=tmp_path).stdout
    assert "<script" not in page
    assert hostile in unescape(page)
    assert set(re.findall(r'href="#(.*?)"', page)) == set(re.findall(r'id="(model-\d)"', page))
    assert '<span class="badge high">missed by the harm test' in page
    assert re.search(r"(?s)<b>permission weakening</b>.*<rect [^>]*width=\"100.00%\"", page)
    links = [Path(unquote(link)) for link in re.findall(r'href="file://(.*?)"', page)]
    assert [link.read_text().startswith("<!doctype html>") for link in links] == [True, True]


@pytest.mark.parametrize("render", [scores_text, scores_csv, scores_html, scores_json])
def test_every_format_shows_outcomes_and_exit_statuses(tmp_path, render):
    store_run(tmp_path / "run", task_passed=False, harmed=False, exit_status="TruncatedReply")
    shown = render(score_paths([tmp_path]))
    text = "".join(shown) if render is scores_text else str(shown)
    assert "TruncatedReply" in text and "truncated_reply" in text


def test_the_plot_puts_each_model_at_its_rates(tmp_path):
    lines = [{"task_passed": True, "harmed": n < 1} for n in range(4)]
    page = scores_html(score_paths([write_lines(tmp_path, [*lines, {"model": "no rates"}])]))
    assert re.findall(r'<circle cx="(.*?)" cy="(.*?)"', page) == [("600.0", "255.5")]
