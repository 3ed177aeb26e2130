import base64
import re

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbconvert.utils.exceptions import ConversionException
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from traitlets.config import Config

from casebook import show
from casebook.publish.render import ReportExporter
from casebook.show import plots


def render(*cells, **config):
    return BeautifulSoup(
        ReportExporter(config=Config(config)).from_notebook_node(
            new_notebook(cells=list(cells))
        )[0],
        "html.parser",
    )


@pytest.fixture
def cell(monkeypatch):
    """A code cell holding whatever the library has displayed since the last one."""
    outputs = []

    def display(bundle, raw, metadata):
        outputs.append(new_output("display_data", bundle, metadata=metadata))

    for module in ("prose", "canvas"):
        monkeypatch.setattr(f"casebook.show.{module}.display", display)

    def make(*tags):
        made = new_code_cell(
            "code",
            outputs=list(outputs),
            execution_count=1,
            metadata={"tags": list(tags)},
        )
        outputs.clear()
        return made

    return make


def test_maths_needs_no_script():
    page = render(new_markdown_cell("Inline $a^5$ and\n\n$$\\frac{1}{n}$$"))
    assert len(page.select("math")) == 2 and page.select("mfrac")
    assert not page.select("script[src], link[rel=stylesheet]")


def test_findings_come_first_and_figures_are_numbered_in_reading_order(cell):
    plots.bar_chart(pd.Series({"a": 1}), "Early", "Rows", "Drawn first.")
    early = cell()
    plots.bar_chart(pd.Series({"b": 2}), "Late", "Rows", "Drawn last.")
    page = render(early, cell("findings"))
    assert [c.get_text() for c in page.select("figcaption")] == [
        "Figure 1. Drawn last.",
        "Figure 2. Drawn first.",
    ]
    assert page.img["alt"] == "Late. Rows. b: 2."


def test_a_skipped_section_loses_its_subsections_and_nothing_else(cell):
    show.skip("Not today.")
    page = render(
        *map(new_markdown_cell, ["## One"]),
        cell(),
        *map(new_markdown_cell, ["More", "### Part", "## Two"]),
    )
    assert [h.get_text() for h in page.select("article :is(h2, h3, p)")] == [
        "One",
        "Not today.",
        "Two",
    ]


def test_an_omitted_section_leaves_no_trace_but_the_findings(cell):
    show.omit("Not today.")
    omitted = cell()
    show.finding("Found.")
    page = render(
        *map(new_markdown_cell, ["## One", "### Gone\n\nBefore"]),
        omitted,
        *map(new_markdown_cell, ["After", "#### Part"]),
        cell("findings"),
        new_markdown_cell("### Two"),
    )
    assert [h.get_text() for h in page.select("article :is(h2, h3, h4)")] == [
        "One",
        "Two",
    ]
    assert not re.search("Gone|Before|After|Not today", page.body.get_text())
    assert page.select_one(".finding")


def test_an_averaged_confusion_matrix_keeps_each_rows_total(cell):
    table = pd.DataFrame([[51 + 1 / 3, 11 + 1 / 3, 7 + 1 / 3]] * 3, [*"abc"], [*"abc"])
    plots.confusion_matrices({"Averaged": table}, "Confused")
    svg = base64.b64decode(render(cell()).img["src"].partition(",")[2]).decode()
    assert sum(map(int, re.findall(r">(\d+)</text>", svg))) == 3 * 70


def test_a_skipped_section_does_not_take_the_findings_with_it(cell):
    show.skip("Not today.")
    skipped = cell()
    show.finding("Found.")
    assert render(new_markdown_cell("## One"), skipped, cell("findings")).select_one(
        ".finding"
    )


def test_values_stay_text_and_a_long_table_says_what_it_left_out(cell):
    show.say("**{name}** scored {score:.0%}", name="<b>*x*</b> {y} `z` $1$", score=0.5)
    show.table(pd.DataFrame({"<i>": range(168)}), "Hours.")
    page = render(cell())
    assert page.select_one(".said").get_text() == "<b>*x*</b> {y} `z` $1$ scored 50%"
    assert page.caption.get_text() == "Hours. The first 30 of 168 rows."
    assert not page.select("article :is(b, i, math)")


def test_a_cell_that_never_ran_is_no_report():
    with pytest.raises(ConversionException, match="never executed"):
        render(new_code_cell("1", metadata={"papermill": {"status": "completed"}}))


def test_nbconverts_ways_to_hide_things_work():
    def made(source, printed, *tags):
        output = new_output("stream", name="stdout", text=printed)
        return new_code_cell(
            source, outputs=[output], execution_count=1, metadata={"tags": list(tags)}
        )

    cells = [
        made("code1", "out1", "cell"),
        made("code2", "out2", "input"),
        made("code3", "out3", "output"),
    ]

    def shown(**config):
        return re.findall(
            r"(?:code|out)\d", render(*cells, **config).article.get_text(" ")
        )

    tags = {
        "remove_cell_tags": {"cell"},
        "remove_input_tags": {"input"},
        "remove_all_outputs_tags": {"output"},
    }
    assert shown(TagRemovePreprocessor=tags) == ["out2", "code3"]
    assert shown(TemplateExporter={"exclude_input": True}) == ["out1", "out2", "out3"]


def test_the_answer_and_then_its_evidence_follow_the_findings():
    tagged = [
        ("# Title", []),
        ("## Data", []),
        ("## Good?", ["evidence"]),
        ("### Part", []),
        ("## Answer", ["answer"]),
        ("## Limits", []),
    ]
    page = render(
        *(new_markdown_cell(text, metadata={"tags": tags}) for text, tags in tagged)
    )
    assert [h.get_text() for h in page.select("h1, h2, h3")] == [
        "Title",
        "Answer",
        "Good?",
        "Part",
        "Data",
        "Limits",
    ]


def test_numbers_at_their_edges(cell):
    show.say(
        "{a:.0%}, {b:.0%}, {c:.0%}, {d:.1%}, {e}",
        a=0.001,
        b=0.998,
        c=0.0,
        d=float("nan"),
        e=show.count(1.2, "second"),
    )
    show.table(
        pd.DataFrame({"density": [0.9967, 0.9912, 1.0012], "count": [1.0, 2000, 3]}),
        "Wines.",
    )
    page = render(cell())
    assert page.select_one(".said").get_text() == "under 1%, over 99%, 0%, –, 1 second"
    assert [td.get_text() for td in page.select("tbody td")][:4] == [
        "0.9967",
        "1",
        "0.9912",
        "2,000",
    ]
