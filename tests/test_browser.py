"""The reports and the index in real Chromium, with the network blocked."""

import os
import shutil

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import CASES, LESSONS, casebook, write_notebook
from playwright.sync_api import sync_playwright
from test_postcodes import saved_in, typed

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
            lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url),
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


UNFIT = """[document.documentElement, ...document.querySelectorAll('.current, .current :is(.code, .showing, pre)')]
    .filter(part => part.scrollHeight > part.clientHeight + 1 || parseFloat(getComputedStyle(part).fontSize) < 12)
    .map(part => part.tagName + '.' + part.className)"""


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", [*CASES, *LESSONS, "demand", "index"])
def test_pages(visit, published, name, width):
    page = visit(
        published[name] / "report.html"
        if name != "index"
        else published["glass"].parent / "index.html",
        width,
    )
    assert not scrolls_sideways(page)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    violations = Axe().run(page).response["violations"]
    assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []
    if name == "index":
        return

    assert page.locator("details pre code:visible").count() == 0
    assert (
        page.evaluate("""[...document.querySelectorAll('figure img[src^="data:image/svg"]')]
        .every(image => 9 * image.width / image.naturalWidth * 96 / 72 >= 10)""")
    )  # 9 pt labels
    page.get_by_role("button", name="Show code").press("Enter")
    assert (
        page.locator("details pre code:visible").count()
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
        if width > 1000:
            assert page.evaluate(UNFIT) == [], f"step {number}"
        page.keyboard.press("ArrowRight")
    page.keyboard.press("Escape")
    assert page.locator(".screen:visible").count() == screens


def test_download_copy_and_contents(visit, published):
    page = visit(
        published["scotty"] / "report.html",
        permissions=["clipboard-read", "clipboard-write"],
    )
    with page.expect_download() as download:
        page.locator("article").get_by_text("Download forecast.csv").click()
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


@pytest.mark.parametrize("width", [390, 1280])
def test_the_map_tells_an_hours_figures(visit, published, width):
    page = visit(published["scotty"] / "report.html", width, has_touch=True)
    forecast = pd.read_csv(published["scotty"] / "forecast.csv").set_index(
        ["src_area", "datetime"]
    )
    hour = forecast.loc["sxk3", "2017-12-06T17:00:00Z"]
    cell = (
        page.locator(".map table", has_text="sxk3")
        .locator("tbody tr")
        .nth(3)
        .locator("td")
        .nth(17)
    )
    for ask in (cell.hover, cell.tap):
        page.locator(".map tbody td").first.tap()
        ask()
        told = page.locator(".readout").inner_text()
        assert told.startswith(f"sxk3, Wed 6, 17:00: a {hour['probability']:.0%} risk")
        assert f"{round(hour['unserved'], 1):g} unserved" in told
    page.keyboard.press("ArrowDown")
    assert page.locator(".readout").inner_text().startswith("sxk3, Thu 7, 17:00")


def test_the_walkthrough_in_a_teachers_hands(visit, published):
    page = visit(published["glass-lesson"] / "report.html")
    position = page.locator("#walk-position")
    page.get_by_role("button", name="Walkthrough").click()
    for key in ("Space", "PageDown", "ArrowDown", "Space", "PageUp"):
        page.keyboard.press(key)
    assert position.inner_text().startswith("4 /")
    page.reload()
    assert position.inner_text().startswith("4 /")
    for number in range(4, 12):
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Walkthrough").click()
        assert position.inner_text().startswith(f"{number} /")
        page.keyboard.press("ArrowRight")

    page.get_by_role("button", name="Show code").click()
    assert not page.locator(".current .code pre").is_visible()
    page.get_by_role("button", name="Guess first").click()
    step = position.inner_text()
    assert not page.locator(".current .showing").is_visible()
    page.reload()
    assert not page.locator(".current .meaning").is_visible()
    page.keyboard.press("Space")
    assert page.locator(".current .meaning").is_visible()
    assert position.inner_text() == step
    page.keyboard.press("Space")
    assert not page.locator(".current .showing").is_visible()
    page.get_by_role("button", name="Guess first").click()
    assert page.locator(".current .showing").is_visible()


@pytest.mark.parametrize("name", LESSONS)
def test_each_step_of_a_lesson_says_something_and_fits(visit, published, name):
    page = visit(published[name] / "report.html")
    page.get_by_role("button", name="Walkthrough").click()
    for number in range(2, page.locator(".screen").count() + 1):
        page.keyboard.press("ArrowRight")
        step = page.locator(".current")
        assert step.locator(".telling p").count(), number
        assert step.locator(".code").count() == step.locator(".meaning").count(), number
        assert "import " not in "".join(step.locator(".code").all_inner_texts()), number
        assert step.locator(".scroll").evaluate_all(
            "parts => parts.every(part => part.scrollWidth <= part.clientWidth + 1)"
        ), number


@pytest.fixture(scope="module")
def large(tmp_path_factory, browser):
    """A page with a long table, a wide one and a map of 30 areas; and its PDF."""
    folder = tmp_path_factory.mktemp("large")
    code = """import pandas as pd
from casebook import show
from casebook.show import maps
show.table(pd.DataFrame({"size": range(3000, 0, -2)}, range(1500)).rename_axis("Sample"), "Long.", most=5000)
show.table(pd.DataFrame({f"concentration_of_compound_{n}_in_ppm": [1234.5] for n in range(11)}), "Wide.")
panels = {f"area {n}": [[n % 10, 0, n]] * 24 for n in range(30)}
maps.week_map(maps.WeekMap(["Mon"], panels, "{0} here", "{0}", "area"), 2, "Map", ("0", "9"), "A map.")"""
    write_notebook(folder, "large", code)
    assert casebook("run", "large", "--pdf", "--out", ".", cwd=folder).returncode == 0
    return next(folder.glob("large-*/report.html"))


@pytest.mark.parametrize("width", [390, 1280])
def test_finding_a_sample_and_an_area(visit, large, width):
    page = visit(large, width)
    first_row = page.locator(".long tbody th").first
    page.get_by_role("button", name="size").click()
    assert first_row.inner_text() == "1499"
    page.get_by_role("searchbox").fill("731")
    assert first_row.inner_text() == "731"
    page.get_by_role("combobox").select_option("area 27")
    page.locator(".map tbody td").nth(5).click()
    assert page.locator(".readout").inner_text() == "area 27, Mon, 05:00: 27 here"
    assert not scrolls_sideways(page)
    if width < 1000:
        page.get_by_role("link", name="Contents").click()
        assert 0 <= page.locator("#contents").bounding_box()["y"] < 800


def test_a_wide_table_fits_the_printed_page(visit, large):
    page = visit(large, 657)  # A4 within its margins
    page.emulate_media(media="print")
    assert not scrolls_sideways(page)
    assert 2 < large.with_suffix(".pdf").read_bytes().count(b"/Type /Page\n") < 9


def test_from_a_report_to_the_index_and_its_filter(visit, published):
    page = visit(published["glass"] / "report.html")
    page.get_by_role("link", name="All runs").click()
    page.get_by_role("searchbox").fill("mnist-lesson")
    assert page.locator(".series:visible").count() == 1
    page.get_by_role("link", name="latest-mnist-lesson").click()
    page.wait_for_url((published["mnist-lesson"] / "report.html").as_uri())


CHARTS = [
    "import plotly.graph_objects as go\ngo.Figure(go.Bar(y=[3, 5]), {'title': '</script>Sales'})",
    "go.Figure(go.Scatter(y=[3, 5])).show()",
    "go.Figure(go.Scattergeo(lon=[1], lat=[2]))",
    "from bokeh import io, plotting\nio.output_notebook()\nf = plotting.figure()\nf.line([1, 2], [3, 5])\nio.show(f)",
    "import altair as alt\nalt.Chart({'values': [{'v': 3}]}).mark_bar().encode(y='v:Q')",
    "alt.Chart('https://example.com/a.csv').mark_bar().encode(y='v:Q')",
    "import pandas as pd\npd.DataFrame([range(90)]).style.background_gradient()",
    "go.Figure(go.Pie(values=[1, 2, 3])).show(renderer='notebook')",
]


def test_other_libraries_charts_are_drawn_offline(visit, tmp_path):
    write_notebook(tmp_path, "charts", *CHARTS)
    done = casebook("run", "charts", "--out", ".", cwd=tmp_path)
    assert "map server" in done.stderr and "Vega chart cannot" in done.stderr
    page = visit(next(tmp_path.glob("charts-*/report.html")), 390)
    page.locator(".bk-Figure canvas").first.wait_for()
    assert page.locator(".chart .barlayer .point").count() == 2
    assert page.locator(".chart .scatterlayer .point").count() == 2
    assert page.locator(".pielayer .slice").count() == 3
    assert page.locator("figure img").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("width", [390, 1280])
def test_a_doubtful_picture_is_enlarged_and_put_back(visit, tmp_path, width):
    photos = saved_in(tmp_path, [typed(f"{number}.000") for number in range(10, 35)])
    casebook(
        "run", "postcodes-predict", "-p", "data", photos, "--out", ".", cwd=tmp_path
    )
    page = visit(next(tmp_path.glob("postcodes-*/report.html")), width)
    assert page.locator("td img").count() == 25
    picture = page.locator("td img").nth(20)
    picture.click()
    assert picture.bounding_box() == {"x": 0, "y": 0, "width": width, "height": 800}
    page.mouse.click(width / 2, 10)
    assert picture.bounding_box()["width"] <= 200
    assert not Axe().run(page).response["violations"]
