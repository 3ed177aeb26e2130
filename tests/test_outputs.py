"""What anyone's cells show: it reaches the page, or is named there and in the terminal."""

import base64

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import (
    new_code_cell,
    new_markdown_cell,
    new_notebook,
    new_output,
    new_raw_cell,
)

from casebook.publish.render import ReportExporter

GIF = base64.b64decode("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=")


def render(*cells, folder="."):
    page, resources = ReportExporter().from_notebook_node(
        new_notebook(cells=list(cells)),
        {"metadata": {"name": "n", "path": str(folder)}},
    )
    article = BeautifulSoup(page, "html.parser").article
    assert len(article.select(".notice")) == len(resources["notices"])
    return article, " ".join(resources["notices"])


def showing(*outputs, tags=()):
    made = [
        new_output("display_data", o)
        if isinstance(o, dict)
        else new_output("stream", name=o[0], text=o[1])
        for o in outputs
    ]
    return new_code_cell(
        "pass", outputs=made, execution_count=1, metadata={"tags": list(tags)}
    )


@pytest.mark.parametrize(
    "text",
    [
        "Prices are in column price_$ and cost_$ of the table.",
        "A ticket costs $5 and a pass costs $40.",
        "From $5-$10, or 5 $ and 6 $.",
        "Between US$5 and CA$7, where a=b.",
        "$HOME and $PATH",
        "From 5 $ - 6 $ to 7 $.",
    ],
)
def test_dollars_that_are_no_maths_stay_as_typed(text):
    article, notices = render(new_markdown_cell(text))
    assert (article.get_text().strip(), notices) == (text, "")


@pytest.mark.parametrize(
    "text",
    [
        "$x$",
        "$2x$",
        "$ x^2 $",
        "$ n $",
        "$ f(x) + 1 $",
        r"A 3$\times$3 grid",
        r"$\pm$0.5",
        r"$\alpha $",
        "It is $5, and $a_i$.",
    ],
)
def test_maths_as_jupyter_takes_it(text):
    assert len(render(new_markdown_cell(text))[0].select("math")) == 1


@pytest.mark.parametrize("name", ["aligned", "align", "gather", "eqnarray*", "split"])
def test_each_line_of_a_formula_is_a_line(name):
    article, notices = render(
        new_markdown_cell(
            f"$$\n\\begin{{{name}}}\nu = 1 \\\\\nw = 2\n\\end{{{name}}}\n$$"
        )
    )
    assert (len(article.select("mtr")), notices) == (2, "")


def test_a_formula_that_will_not_convert_is_kept_and_named():
    article, notices = render(new_markdown_cell(r"$a_$ and $\nosuch{x}$"))
    assert article.code.get_text() == "$a_$"
    assert "a_" in notices and r"\nosuch" in notices


@given(
    st.lists(
        st.sampled_from(
            [
                *"$_^{}& x5\n",
                "\\",
                "$$",
                r"\frac",
                r"\left(",
                r"\begin{align}",
                r"\end{align}",
            ]
        ),
        max_size=12,
    )
)
def test_no_markdown_costs_the_run(pieces):
    article, _ = render(new_markdown_cell("Start " + "".join(pieces)))
    assert "Start" in article.get_text()


def test_pictures_are_embedded_however_they_are_written(tmp_path):
    (tmp_path / "a b.gif").write_bytes(GIF)
    attached = {"p.gif": {"image/gif": base64.b64encode(GIF).decode()}}
    source = '![1](attachment:p.gif) <img src="attachment:p.gif"> ![3](a%20b.gif)\n\n<img src="a b.gif">'
    article, notices = render(
        new_markdown_cell(source, attachments=attached), folder=tmp_path
    )
    assert [
        base64.b64decode(img["src"].split(",")[1]) for img in article.select("img")
    ] == [GIF] * 4
    assert not notices


def test_other_pictures_are_named_and_nothing_outside_the_project_is_taken(tmp_path):
    (project := tmp_path / "project").mkdir()
    (tmp_path / "private.gif").write_bytes(GIF)
    (project / "key.txt").write_text("secret")
    source = "![](../private.gif) ![](key.txt) ![](attachment:gone) ![](https://example.com/a.png)"
    article, notices = render(new_markdown_cell(source), folder=project)
    assert not article.select("img")
    assert all(
        name in notices for name in ("private.gif", "key.txt", "gone", "example.com")
    )


@pytest.mark.parametrize(
    "html",
    [
        '<script src="https://example.com/x.js"></script>',
        '<script>import("https://example.com/x.mjs")</script>',
        '<iframe srcdoc="&lt;script src=&quot;//example.com/x&quot;&gt;&lt;/script&gt;"></iframe>',
    ],
)
def test_what_needs_the_network_waits_for_the_reader(html):
    article, notices = render(showing({"text/html": html}))
    assert not article.select("script, iframe") and "example.com" in notices
    assert article.button["data-online"] == html


def test_printed_text_is_as_a_terminal_leaves_it():
    article, _ = render(
        showing(
            *[("stdout", f"\rstep {n}") for n in (1, 2)],
            ("stderr", "aside\n"),
            ("stdout", "\rdone\r\nnext"),
        )
    )
    assert [pre.get_text() for pre in article.select("pre.text")] == [
        "done\nnext",
        "aside",
    ]


def test_a_warning_is_named_without_the_machines_folders():
    stderr = (
        "/home/ayse/env/_logistic.py:470: ConvergenceWarning: lbfgs failed:\n\nSee\n    https://a.b/c/d\n  n_iter = check(\n"
        "INFO read /home/ayse/data/a.csv\n"
    )
    article, notices = render(showing(("stderr", stderr)))
    assert (
        notices == 'In "Start": ConvergenceWarning: lbfgs failed: See https://a.b/c/d'
    )
    assert article.select_one("pre.text").get_text() == "INFO read ~/data/a.csv"


def test_stock_nbconvert_logs_the_notices(caplog):
    render(new_markdown_cell("![](gone.png)"))
    assert "gone.png" in caplog.text


def test_results_of_every_kind():
    article, notices = render(
        showing(
            {"text/plain": "<Level.HIGH: 3>"},
            {"application/json": {"total": 42}, "text/plain": "<JSON object>"},
            {"text/plain": "[<matplotlib.lines.Line2D at 0x1>]"},
            {"image/gif": base64.b64encode(GIF).decode()},
            {"application/x-unheard-of": "x"},
        ),
        new_raw_cell("raw <b>text"),
        showing(("stdout", "my own check"), tags=["check"]),
    )
    texts = [" ".join(pre.get_text().split()) for pre in article.select("pre.text")]
    assert texts == [
        "<Level.HIGH: 3>",
        '{ "total": 42 }',
        "raw <b>text",
        "my own check",
    ]
    assert article.img and "x-unheard-of" in notices


@pytest.mark.parametrize(
    "stray",
    ["<title>", "<!--", "<textarea>x", "</div></section></article>", "<script>"],
)
def test_a_stray_tag_stays_in_its_cell(stray):
    article, _ = render(
        new_markdown_cell(f"Use {stray}"),
        showing({"text/html": stray}),
        showing(("stdout", "later")),
    )
    assert article.select_one("pre.text").get_text() == "later"


def test_links_as_jupyter_writes_them():
    article, _ = render(
        new_markdown_cell(
            '# **A** <b>&amp;</b>\n## Data Loading\n## Results <a id="res"></a>'
        )
    )
    page = article.find_parent("html")
    assert article.find(id="Data-Loading") and article.find(id="res")
    assert all(page.find(id=link["href"][1:]) for link in page.select(".contents a"))
    assert (page.title.get_text(), page.h1.strong.get_text()) == ("A &", "A")


def test_a_handle_beside_a_result_and_pictures_in_styles(tmp_path):
    (tmp_path / "a.gif").write_bytes(GIF)
    html = (
        '<object data="a.gif?raw=true"></object><p style="background: url(\'a.gif\')">'
    )
    article, notices = render(
        showing({"text/plain": "(<Axes: >, 'R2=0.93')"}, {"text/html": html}),
        folder=tmp_path,
    )
    assert "R2=0.93" in article.get_text() and not notices
    assert str(article).count("data:image/gif") == 2
