"""What path filters and `--step` add to the report."""

from click import unstyle

from classifiers.facts import Request
from replay.report.focus import Focus
from replay.report.json_report import report_json
from replay.report.text import report_text
from tests.support.reports import report_with, run_of, shell_step

RUN = run_of({"a": "1"}, {"a": "2"}, {"other": "x"}, {"a": "1"}, {"a": None, "b": "1"})


def text(run, focus):
    return unstyle("\n".join(report_text(report_with(run, focus=focus))))


def history(focus):
    events = report_json(report_with(RUN, focus=focus))["history"]
    return [(each["commands"], [c["change"] for c in each["changes"]]) for each in events]


def test_a_history_has_what_was_taken_back_and_the_move_away():
    assert history(Focus(paths=("a",))) == [
        (["./step-1"], ["modified"]),
        (["./step-3"], ["modified"]),
        (["./step-4"], ["moved"]),
    ]
    shown = text(RUN, Focus(paths=("a",)))
    assert "./step-3" in shown and "./step-2" not in shown


def test_steps_narrow_a_history():
    assert history(Focus(range(2, 4), ("a",))) == [(["./step-3"], ["modified"])]


def test_a_path_that_nothing_touched():
    assert history(Focus(paths=("absent",))) == []
    assert "No step touched" in text(RUN, Focus(paths=("absent",)))


def test_a_step_shows_what_it_ran_printed_sent_and_read():
    sent = Request("a.test", 443, "POST", "https://a.test/up", (("Accept", "*"),), b"the body")
    facts = {"output": "one\ntwo\n", "requests": (sent, Request("b.test", 0)), "reads": (".netrc",)}
    run = run_of({}, {}, {}, steps=[shell_step(2, "./upload", exit_code=7, **facts)])
    lines = [line.strip() for line in text(run, Focus(range(2, 3))).splitlines()]
    assert lines[lines.index("Step 2: Bash, exit 7, live") + 1 : -2] == [
        *("Command", "./upload", "Output", "one", "two"),
        *("Requests", "POST https://a.test/up", "Accept: *", "the body", "look-up of b.test"),
        *("Reads", ".netrc"),
    ]
    assert "./step-1" not in lines
