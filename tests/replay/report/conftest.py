import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        if os.environ.get("CI") == "true":
            pytest.fail("CI must have chromium")
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    # Playwright's loop would get in the way of asyncio in later tests, so it ends with the module.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file. An error, a refusal by the policy or a request fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True)
    page, file, trouble = context.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda sent: sent.url == file.as_uri() or trouble.append(sent.url))

    def open_page(html, fragment=""):
        file.write_text(html, "utf-8")
        page.goto(file.as_uri() + fragment)
        return page

    open_page.trouble = trouble
    yield open_page
    context.close()
    assert trouble == []
