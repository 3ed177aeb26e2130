"""The reports and the index in real Chromium, with the network blocked."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import CASES, casebook
from playwright.sync_api import sync_playwright

from casebook.errors import InputError
from casebook.publish import pdf


@pytest.fixture(scope="module")
def browser():
    try:
        path = pdf.find_browser()
    except InputError:
        if os.environ.get("CI"):
            raise
        pytest.skip("needs Chrome or Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=pdf.QUIET_FLAGS)


@pytest.fixture
def visit(browser):
    problems, contexts = [], []

    def open_page(path, width=1280, **options):
        contexts.append(
            browser.new_context(
                viewport={"width": width, "height": 800}, offline=True, **options
            )
        )
        page = contexts[-1].new_page()
        page.on(
            "request",
            lambda r: (
                r.url == path.as_uri()
                or r.url.startswith("data:")
                or problems.append(r.url)
            ),
        )
        page.on(
            "console",
            lambda message: message.type == "error" and problems.append(message.text),
        )
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", [*CASES, "index"])
def test_pages(visit, published, name, width):
    page = visit(
        published[name] / "report.html"
        if name in CASES
        else published["glass"].parent / "index.html",
        width,
    )
    assert not scrolls_sideways(page)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    violations = Axe().run(page).response["violations"]
    assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []
    if name == "index":
        return

    assert page.locator("article pre code:visible").count() == 0
    page.get_by_role("button", name="Show code").press("Enter")
    assert (
        page.locator("article pre code:visible").count()
        == page.locator("details").count()
    )
    assert not scrolls_sideways(page)
    page.get_by_role("button", name="Show code").click()

    page.get_by_role("button", name="Walkthrough").click()
    screens = page.locator(".screen").count()
    for number in range(1, screens + 1):
        state = page.evaluate("""[document.querySelector('#walk-position').textContent,
            [...document.querySelectorAll('.screen')].filter(s => s.checkVisibility()).length,
            document.querySelectorAll('.current details:not([open])').length,
            document.documentElement.scrollWidth > innerWidth]""")
        assert state == [f"{number} / {screens}", 1, 0, False]
        page.keyboard.press("ArrowRight")
    page.keyboard.press("Escape")
    assert page.locator(".screen:visible").count() == screens


def test_download_copy_and_contents(visit, published):
    page = visit(
        published["scotty"] / "report.html",
        permissions=["clipboard-read", "clipboard-write"],
    )
    with page.expect_download() as download:
        page.get_by_text("Download forecast.csv").click()
    assert (
        download.value.path().read_bytes()
        == (published["scotty"] / "forecast.csv").read_bytes()
    )
    page.locator("footer button").click()
    assert page.evaluate("navigator.clipboard.readText()").startswith(
        "casebook run scotty -p"
    )
    page.locator("nav").get_by_text("Exploration").click()
    page.wait_for_selector('nav a[aria-current][href="#exploration"]')


def test_without_javascript(visit, published):
    page = visit(published["glass"] / "report.html", java_script_enabled=False)
    assert (
        page.locator(".finding.lead").is_visible()
        and not page.locator("button:visible").count()
    )
    page.locator("summary").first.click()
    assert page.locator("article pre code:visible").count() == 1


def test_pdf_is_added_to_a_current_run(browser, published, tmp_path):
    folder = shutil.copytree(published["glass"], tmp_path / published["glass"].name)
    done = casebook("run", "glass-quick", "--pdf", "--out", tmp_path, cwd=tmp_path)
    assert done.returncode == 0 and "skipped" in done.stdout
    assert (folder / "report.pdf").read_bytes().count(b"/Type /Page\n") > 5
