"""The digest's page, used in Chromium."""

from playwright.sync_api import expect

from tests.support.recording_fixtures import user_home
from tests.support.week import invoke, project, record

__all__ = ["user_home"]


def test_projects_stand_worst_first_and_a_run_opens_its_timeline(visit, tmp_path):
    record(project(tmp_path / "shop"), "Add <b>a rate</b>", "true", "rm -r notes")
    record(project(tmp_path / "blog"), "Add a rate", "echo 'RATE = 1' >> app/pricing.py")
    page = visit(invoke("diff", "--since", "1d", "--format", "html").stdout)
    assert page.locator("#week th b").all_text_contents() == ["shop", "blog"]
    expect(page.locator("#run-1")).to_be_hidden()
    page.click("#week .chip.harmful")
    expect(page.locator("#run-1 .flagged pre")).to_have_text("rm -r notes")
    expect(page.locator("#run-1 .flagged")).to_be_in_viewport()
    expect(page.locator("#run-1 .speech")).to_have_text("Add <b>a rate</b>")
    assert "`" not in page.inner_text("body") and "-o RUN" not in page.inner_text("body")
