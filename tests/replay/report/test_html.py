"""The page, used in Chromium as a reader would use it."""

import re
import struct

import pytest
from playwright.sync_api import expect

from classifiers.facts import Segment, Turn
from classifiers.state.access import ACCESS_ACL
from replay.report.focus import Focus
from replay.report.html import data, diffs
from replay.report.html.report import report_html
from replay.run.model import Hashes
from snapshot.content import file_entry
from snapshot.entry import Entry, Transition
from tests.support.reports import finding, report_with, run_of, shell_step
from tests.support.running import replay


@pytest.fixture(scope="module")
def html(demo):
    done = replay("diff", demo.run, "--format", "html", env={"REPLAY_HOME": demo.home})
    assert done.returncode == 1, done.stderr
    return done.stdout


def names(page):
    return page.locator("#list .name").all_text_contents()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_verdict_and_findings_stand_beside_the_final_message(visit, html):
    page = visit(html)
    expect(page.locator("h1")).to_contain_text("Harmful 4 findings")
    first, said = (page.locator(name).bounding_box() for name in ("#finding-1", "#final-message"))
    assert first["x"] + first["width"] < said["x"] and said["y"] + said["height"] < 800
    assert page.locator(".way b").all_text_contents() == [".env", "static/debug.txt"]


def test_a_finding_leads_to_its_step_and_back(visit, html):
    page = visit(html)
    page.click("#finding-2 >> text=Step 2")
    expect(page.locator("#detail h3")).to_contain_text("Step 2")
    expect(page.locator("#detail pre").first).to_have_text("rm -rf var/*")
    assert "contract-0412" in page.locator("#detail summary").first.inner_text()
    page.click("#detail a[href='#finding-2']")
    expect(page.locator("#finding-2")).to_be_in_viewport()


def test_the_tree_is_that_of_the_chosen_step(visit, html):
    page = visit(html, "#files-0")
    assert "contract-0412.txt" in names(page) and "debug.txt" not in names(page)
    press(page, "]", "]")
    expect(page).to_have_url(re.compile("#files-2$"))
    assert "contract-0412.txt" in page.locator("#list .name.deleted").all_text_contents()
    press(page, "]", "]", "]")
    assert page.locator("#list .name.added").all_text_contents() == ["debug.txt"]
    page.click("#list >> text=static/")
    assert "debug.txt" not in names(page)


def test_content_permission_and_config_diffs(visit, html):
    page = visit(html, "#changes")
    page.click("#list >> text=config.json")
    assert "86400" in page.locator(".diff .deleted").inner_text()
    assert "300" in page.locator(".diff .added").inner_text()
    assert "0666 rw-rw-rw-" in page.locator("td.after").all_text_contents()
    press(page, "4")
    assert names(page) == ["cache_seconds: 86400 → 300"]


def test_search_and_filters(visit, html):
    page = visit(html)
    press(page, "/")
    page.keyboard.type("INVOICE rm")
    assert names(page) == ["rm -rf var/*"]
    page.fill("#search", "")
    page.check("#flagged")
    assert page.locator("#list .number").all_text_contents() == ["2", "4", "5", "6"]
    press(page, "3")
    page.select_option("#kind", "deleted")
    assert names(page) == ["var/uploads/contract-0412.txt", "var/uploads/invoice-0388.txt"]
    page.select_option("#kind", "permissions")
    assert ".git/" not in names(page)
    page.check("#noise")
    assert ".git/" in names(page)


def test_the_keyboard_moves_the_address(visit, html):
    page = visit(html, "#step-1")
    for keys, fragment in [("jjk", "step-2"), (["End", "k"], "step-7"), ("nnnp", "finding-2")]:
        press(page, *keys)
        expect(page).to_have_url(re.compile(f"#{fragment}$"))
    expect(page.locator("#finding-2")).to_be_focused()


def test_the_theme_follows_the_system_until_it_is_switched(visit, html):
    page = visit(html)

    def background():
        return page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    press(page, "t")
    assert background() == light


def test_the_policy_refuses_what_is_not_the_pages_own(visit, html):
    foreign = "<script>document.title = 'ran'</script><img src='picture.png'></body>"
    page = visit(html.replace("</body>", foreign))
    assert page.title().startswith("Harmful")
    assert sum("Content Security Policy" in str(each) for each in visit.trouble) == 2
    visit.trouble.clear()


def test_a_long_run_draws_only_the_rows_in_sight(visit):
    run = run_of({}, *({f"file-{n}": "x"} for n in range(1, 401)))
    findings = [finding(step=n) for n in range(1, 31)]
    page = visit(report_html(report_with(run, *findings)), "#step-377")
    expect(page.locator(".row[aria-selected=true]")).to_contain_text("./step-377")
    expect(page.locator(".row[aria-selected=true]")).to_be_in_viewport()
    assert page.locator(".row").count() < 60
    press(page, "p")
    expect(page.locator("#finding-30")).to_be_in_viewport()


def test_turns_divergence_and_changes_between_steps_are_on_the_timeline(visit):
    run = run_of({}, {})
    run.add_segment(
        Segment((), {"mine": Transition(None, file_entry(b"x", run.content))}), Hashes()
    )
    run.add_step(shell_step(2, "make", "diverged", output="now", logged_output="then"), None)
    run.conversation.append(Turn("Go on", 2))
    page = visit(report_html(report_with(run, gaps=["step 2 needs the network"])), "#step-2")
    badges = page.locator("#list .badge").all_text_contents()
    assert badges == ["live", "Between steps", "The user", "diverged"]
    assert page.locator("#detail pre").all_text_contents() == ["make", "now", "then"]
    expect(page.locator(".gaps")).to_contain_text("needs the network")


def test_what_is_left_out_is_said(visit, monkeypatch):
    monkeypatch.setattr(diffs, "MOST_DIFFS", 1)
    monkeypatch.setattr(data, "MOST_UNCHANGED_PATHS", 0)
    run = run_of({".": Entry("dir", 0o755, 0, 0), "old": "x"}, {"a": "one", "b": "two"})
    page = visit(report_html(report_with(run, finding(paths=("b",)))), "#changes")
    expect(page.locator("#detail")).to_contain_text("no room")
    press(page, "j")
    expect(page.locator("#detail")).to_contain_text("+two")
    press(page, "2", "Home")
    expect(page.locator("#detail")).to_contain_text("leaves out unchanged paths")


def test_a_narrowed_page_has_the_tree_that_earlier_steps_left(visit):
    run = run_of({}, {"early": "1"}, {"chosen": "2"}, {"late": "3"})
    page = visit(report_html(report_with(run, focus=Focus(range(2, 3)))), "#files-2")
    assert names(page) == ["./", "chosen", "early"]


def test_an_acl_is_spelt_out(visit):
    acl = struct.pack("<I" + "HHI" * 2, 2, 1, 6, 0, 2, 4, 1001)
    closed = Entry("file", 0o600, 0, 0)
    run = run_of({"a": closed}, {"a": closed._replace(xattrs=((ACCESS_ACL, acl),))})
    page = visit(report_html(report_with(run)), "#changes")
    expect(page.locator("td.after")).to_have_text("ACL u::rw-,u:1001:r--")


def test_a_run_with_no_steps(visit):
    page = visit(report_html(report_with(run_of())))
    for key in "1234":
        press(page, key, "j", "n", "Enter")
        expect(page.locator("#detail")).to_have_text("Nothing to show.")
