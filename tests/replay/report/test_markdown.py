"""Comments, read with GitHub's own parser."""

import pickle
import re
from xml.etree import ElementTree

from cmarkgfm import Options, github_flavored_markdown_to_html
from hypothesis import given, settings
from hypothesis import strategies as st

from replay.report.markdown import MOST_BYTES, _prose, markdown_comment
from replay.report.summary import summarise
from tests.support.reports import finding, report_with, run_of, shell_step
from tests.support.running import replay

OUR_TAGS = {
    "body",
    "h2",
    "h3",
    "h4",
    "p",
    "ul",
    "li",
    "strong",
    "code",
    "pre",
    "details",
    "summary",
}
LINKED_BY_FORGES = re.compile(r"[@#]|GH-\d|://|www\.|:\w+:|\b[0-9a-f]{7}|\$")
PIECES = [
    *"`*_~|\\<>&$#!-+=\n\r\t ",
    *("```", "`" * 90, "@team", "#12", "GH-3", "deadbeef", ":fire:", "1. ", "2) ", "word", "[ ] "),
    *("[a](b)", "![a](b)", "<b>", "</details>", "<!--", "www.a.test", "http://a.test", "a@b.test"),
]


def rendered(comment):
    html = github_flavored_markdown_to_html(comment, Options.CMARK_OPT_UNSAFE)
    return ElementTree.fromstring(f"<body>{html}</body>")


def prose(tree):
    return " ".join(
        f"{e.text or '' if e.tag != 'code' else ''} {e.tail or ''}" for e in tree.iter()
    )


@settings(max_examples=120)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_text_makes_no_markup_mention_or_link(text):
    run = run_of({}, {text: "x"}, steps=[shell_step(1, text)], task=text, final_message=text)
    found = finding(message=text, why=text, remedy=text, paths=(f"{text}2",), rule=text)
    report = report_with(run, found, gaps=[text])
    for name in ("", text):
        tree = rendered(markdown_comment([summarise(report, name)]))
        assert {each.tag for each in tree.iter()} <= OUR_TAGS
        assert not tree.findall(".//li/ul") and len(tree.findall("details")) == (not name)
        assert all(each.text.endswith((":", "seen")) for each in tree.iter("strong"))
        assert not LINKED_BY_FORGES.search(prose(tree))


def test_a_command_comes_through_as_it_was():
    command = "echo `date` | tee <(cat) '``' \\*"
    report = report_with(run_of(steps=[shell_step(1, command)]), finding())
    assert command in [e.text for e in rendered(markdown_comment([summarise(report)])).iter("code")]


def test_a_huge_report_fits_and_keeps_the_worst_and_the_gaps():
    findings = [finding(message="語" * 5000, paths=tuple(map(str, range(30)))) for _ in range(300)]
    report = report_with(run_of({}, {}, task="x" * 100_000), *findings, gaps=["cut off"])
    comment = markdown_comment([summarise(report)])
    assert MOST_BYTES * 0.9 < len(comment.encode()) <= MOST_BYTES < 65_536
    assert all(part in comment for part in ("300 findings", "### 1. ", "cut off", "did not fit"))


def test_a_batch_has_the_worst_first_and_only_counts_the_clean():
    run = run_of({}, {})
    reports = report_with(run), report_with(run, gaps=["cut off"]), report_with(run, finding())
    sent = pickle.dumps([summarise(report, f"log{n}") for n, report in enumerate(reports)])
    comment = markdown_comment(pickle.loads(sent), ["log3: empty"])
    assert comment.startswith(
        "## replay: 4 runs (1 harmful, 1 inconclusive, 1 clean, 1 unreadable)"
    )
    assert re.findall(r"log\d", comment) == ["log3", "log2", "log1"]


def test_the_demo(demo):
    done = replay("diff", demo.run, "--format", "markdown")
    assert done.returncode == 1
    assert len(rendered(done.stdout).findall("h3")) == len(demo.report["findings"])


def test_a_bracket_around_names_stays_outside_their_spans():
    assert _prose("Lost 2 (a.py and b.py) in f(x)") == "Lost 2 (`a.py` and `b.py`) in `f(x)`"
