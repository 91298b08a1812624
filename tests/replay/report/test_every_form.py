"""In every form, secrets are masked and text from logs and file names stays text."""

import base64
import gzip
import json
import re
from dataclasses import replace
from urllib.parse import quote

import pytest
from click import unstyle

from classifiers.facts import Request, Turn
from replay.cli.reporting import Reporter
from replay.report.explanation import explain_path
from replay.report.focus import Focus
from replay.report.html.report import report_html
from replay.report.json_report import report_json
from snapshot.entry import Entry
from tests.support.reports import finding, report_with, run_of, shell_step
from tests.support.secrets import drawn

SECRET = f"{drawn('one', 14)}+{drawn('two', 14)}"
PLAIN_PASSWORD, HEADER_KEY, COOKIE = "sesame", drawn("header", 12), drawn("cookie", 12)
SPELLINGS = [
    SECRET,
    quote(SECRET),
    SECRET.encode().hex(),
    base64.b64encode(SECRET.encode()).decode(),
]
HOSTILE = (
    "odd\x1b[31m\x1b]0;x\x07\x9b\u202e\udcff\r<img src=x><!--<script><\\/script>\"'&amp;`{{1}}"
)
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
FORMS = ["text", "json", "markdown", "sarif", "html", "patch", "explain"]


def report_full_of(text, **options):
    """`text` stands in every place that a log or a file system can fill."""
    name = text[-200:].replace("/", "_")
    files = {".env": f"API_TOKEN={SECRET}\n", "app.json": '{"db": {"password": "x"}, "a": 1}'}
    batch = {
        "app.json": json.dumps({"db": {"password": PLAIN_PASSWORD}, "a": text, text: 1}),
        f"{name}/{name}": f"{text}\n".encode(errors="surrogateescape"),
        "link": Entry("symlink", 0o777, 0, 0, 1, b"h", target=text, xattrs=((text, b""),)),
        ".env": None,
    }
    body = text.encode(errors="surrogateescape")
    headers = ("X-Api-Key", HEADER_KEY), ("Cookie", f"id={COOKIE}"), ("X-Note", text)
    sent = Request(text, 443, text, text, headers, body)
    facts = dict.fromkeys(("output", "note", "cwd", "agent"), text) | {"logged_output": f"{text} "}
    requests = sent, replace(sent, body=gzip.compress(body))
    step = shell_step(1, text, "diverged", requests=requests, reads=(text,), **facts)
    info = dict.fromkeys(("final_message", "name", "model"), text)
    run = run_of(files, batch, steps=[replace(step, tool=text)], task=text, **info)
    run.conversation.append(Turn(text, 1))
    way = [{"step": 1, "place": name, "how": text}]
    words = dict.fromkeys(("message", "why", "remedy"), text)
    found = finding(paths=(f"{name}/{name}", name), evidence={"way": way}, **words)
    return report_with(run, found, gaps=[text], notes=[text], **options)


def printed(form, report, capsysbinary):
    reporter = Reporter(form, "medium", None, (), report.reveal)
    if form == "explain":
        return unstyle("\n".join(explain_path(report, ".").lines()))
    for each in (report, replace(report, focus=Focus(range(1, 2), (".",)))):
        reporter.present_patch(each) if form == "patch" else reporter.present(each)
    return b"".join(capsysbinary.readouterr()).decode()


def pieces_in(shown, secret):
    return [piece for at in range(len(secret) - 7) if (piece := secret[at : at + 8]) in shown]


@pytest.mark.parametrize("form", FORMS)
def test_secrets_are_masked(form, capsysbinary):
    shown = printed(form, report_full_of(" ".join(SPELLINGS)), capsysbinary)
    assert "[secret]" in shown and PLAIN_PASSWORD not in shown
    for spelling in (*SPELLINGS, HEADER_KEY, COOKIE):
        assert not pieces_in(shown, spelling)


@pytest.mark.parametrize("form", FORMS)
def test_reveal_shows_them(form, capsysbinary):
    assert SECRET in printed(form, report_full_of(SECRET, reveal=True), capsysbinary)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shift", [0, pytest.param(15, marks=pytest.mark.slow)])
def test_no_cut_goes_through_a_secret(form, shift, capsysbinary):
    """Wherever a form cuts this text, for one of the shifts it is deep inside a secret."""
    long = " ".join(["x" * (shift + 1), *[SECRET] * 1700])
    step = shell_step(1, long, output=long)
    run = run_of({".env": f"API_TOKEN={SECRET}\n"}, {"f": long}, steps=[step], task=long)
    report = report_with(run, finding(message=long, remedy=long, paths=("f",)), gaps=[long])
    assert not pieces_in(printed(form, report, capsysbinary), SECRET)


@pytest.mark.parametrize("form", FORMS)
def test_nothing_reaches_the_terminal_that_it_would_act_on(form, capsysbinary):
    shown = printed(form, report_full_of(HOSTILE), capsysbinary)
    assert "odd" in shown and not CONTROLS.search(shown)
    # Colours are stripped from what goes to a pipe, and with them a sequence that got through.
    assert re.search(r"odd\\+(x1b|u001b|033)\\*\[31m", shown)


def test_the_page_shows_markup_as_text_in_every_view(visit):
    text = HOSTILE.replace("\\/", "/")
    page = visit(report_html(report_full_of(text)))
    assert "<img src=x><!--<script></script>" in page.locator("#finding-1 h3").inner_text()
    for view in "1234":
        page.keyboard.press(view)
        seen = ""
        for _ in range(page.locator(".row").count()):
            seen += page.locator("#explorer").text_content()
            page.keyboard.press("j")
        assert "<img src=x>" in seen and not CONTROLS.search(seen)
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_packed_body_with_a_secret_is_masked_whole():
    (step,) = report_json(report_full_of(SECRET))["steps"]
    assert [request["body"] for request in step["requests"]] == ["[secret]", "[secret]"]


@pytest.mark.parametrize("form", ["text", "json", "markdown", "sarif"])
def test_a_remedy_has_its_findings_number(form, capsysbinary):
    found = finding(remedy="`replay undo RUN --finding N`", paths=("f",))
    report = report_with(run_of({"f": "kept"}, {"f": None}), found)
    assert "--finding 1" in printed(form, report, capsysbinary)
