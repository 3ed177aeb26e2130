"""What holds for every bundled notebook, executed for real."""

import ast
import base64
import csv
import inspect
import io
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pytest
from conftest import CASES, ROOT, casebook, metrics, page_of
from test_logs import log_text
from test_pictures import IMAGES, LABELS, grey
from test_scotty import requests
from test_tables import saved, text

from benchmarks.cells import run
from casebook.cases.digits.datasets import reference_digits

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
ODD = [
    "<script>alert(1)</script>",
    "$5 (10%) to $6",
    "a_b*c*",
    "_zone",
    "{x}",
    'it\'s "q"',
    "../x",
    "=1+1",
]


def plotted_text(page):
    images = [
        base64.b64decode(image["src"].partition(",")[2]) for image in page.select("img")
    ]
    return [{*ElementTree.fromstring(svg).itertext()} for svg in images]


def bound_names(source):
    """The variables that a cell sets, outside its functions and comprehensions."""
    found, pending = set(), list(ast.parse(source).body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef):
            found.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.add(node.id)
        elif isinstance(node, ast.For):  # a loop's own variable is never read after it
            pending += node.body
        elif not isinstance(node, ast.comprehension | ast.withitem):
            pending += ast.iter_child_nodes(node)
    return found


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_sources_have_no_outputs_and_give_each_name_one_meaning(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(
        cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells
    )
    # A lesson's bookkeeping puts the user's data under the names of the bundled data.
    code = [
        cell.source
        for cell in notebook.cells
        if cell.cell_type == "code"
        and "bookkeeping" not in cell.metadata.get("tags", [])
    ]
    settings = Counter(name for source in code for name in bound_names(source))
    assert [name for name, cells in settings.items() if cells > 1 and name != "_"] == []


def test_every_name_that_a_notebook_takes_from_the_library_is_in_the_manual():
    manual, names = (ROOT / "docs/library.md").read_text("utf-8"), set()
    for path in NOTEBOOKS:
        code = "\n".join(
            c.source for c in nbformat.read(path, 4).cells if c.cell_type != "markdown"
        )
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("casebook"):
                for alias in node.names:
                    names.add(alias.name)
                    is_module = alias.name not in dir(
                        __import__(node.module, fromlist=["_"])
                    ) or inspect.ismodule(getattr(sys.modules[node.module], alias.name))
                    if is_module:
                        names |= {
                            *re.findall(
                                rf"(?<![\w.]){alias.asname or alias.name}\.(\w+)", code
                            )
                        }
    assert len(names) > 50
    assert (
        sorted(
            name
            for name in names - {"csv"}
            if not re.search(rf"[`.]{name}[`(.]", manual)
        )
        == []
    )


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("scotty", ["Simulated data", "At the same threshold"]),
        ("scotty-lesson", ["6,506", "6,310", "4,032 hours", "61 dummies", "McNemar"]),
        ("demand", ["Fanaee-T", "Without conditions"]),
        ("mnist", ["235,146", "7,850"]),
        ("glass", ["Headlamp"]),
        ("glass-lesson", ["342 training, 57 validation, 57 test"]),
        ("mnist-lesson", ["235,146", "7,850"]),
    ],
)
def test_reports(published, case, expected):
    folder = published[case]
    page = page_of(folder)
    for part in page.select("script, style, pre code"):
        part.extract()
    prose = page.get_text()
    assert (folder / "report.html").stat().st_size < 3_000_000
    assert [words for words in expected if words not in prose] == []
    assert not re.search(
        r"Warning|oneDNN|0x[0-9a-f]{8}|\bnan\b|ms/step|epoch \d+/", prose
    )
    assert not page.select(".notice, .showing details")
    assert str(ROOT) not in prose and f"{Path.home()}/" not in prose
    assert all(len(image["alt"]) > 20 for image in page.select("img"))
    assert page.select_one("#findings figure")
    assert len(page.select("figure")) >= (3 if case == "demand" else 5)
    if case in CASES:
        found = metrics(folder)
        assert found["chosen"] in found["models"]
        assert (
            found["score"]["accuracy"]
            > {"scotty": 0.7, "mnist": 0.97, "glass": 0.7}[case]
        )


@pytest.mark.parametrize("case", ["scotty", "scotty-lesson"])
def test_every_simulated_figure_and_table_says_so(published, case):
    page = page_of(published[case])
    assert page.select_one(".bar .simulated")
    # The diagram of folds shows no data.
    figures = [texts for texts in plotted_text(page) if "Fold" not in texts]
    assert all("simulated" in "".join(texts) for texts in figures)
    assert all(
        "Simulated" in caption.get_text() for caption in page.select("article caption")
    )


@pytest.mark.parametrize("case", ["glass", "scotty"])
def test_each_cell_can_be_run_again(tmp_path, published, case):
    run(case, tmp_path, twice=True)
    assert metrics(tmp_path) == metrics(published[case])


def idx_folder(folder, test_labels):
    images, labels = (array[:1500] for array in reference_digits())
    folder.mkdir()
    parts = {
        "train-images": images,
        "train-labels": labels,
        "t10k-images": IMAGES,
        "t10k-labels": test_labels,
    }
    for name, array in parts.items():
        header = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes()
        (folder / f"{name}-idx{array.ndim}-ubyte").write_bytes(
            header + array.astype("u1").tobytes()
        )
    return str(folder)


def test_the_digit_model_and_its_cut_off_owe_nothing_to_the_test_labels(tmp_path):
    settings = {"conv_epochs": 1, "letter_error": 0.2}
    first = run(
        "mnist", tmp_path / "a", data=idx_folder(tmp_path / "1", LABELS), **settings
    )
    loser = first["validation"].idxmin()
    rigged = idx_folder(tmp_path / "2", first["tested"][loser].argmax(1))
    second = run("mnist", tmp_path / "b", data=rigged, **settings)
    assert second["board"].at[loser, "accuracy"] == 1
    assert second["chosen"] == first["chosen"] != loser
    assert second["cut"] == first["cut"] < 1

    # Where the truth is known, the cut-off keeps its promise nine times in ten.
    rng, kept = np.random.default_rng(0), []
    for _ in range(60):
        sure = rng.uniform(0.5, 1, 1000)
        is_wrong = rng.random(1000) < 0.3 * (1 - sure)
        cut = second["safe_cut_off"](np.c_[sure, 1 - sure], is_wrong.astype(int))
        kept.append(1 - (1 - 0.15 * (1 - min(cut, 1))) ** 5 <= 0.2)
    assert np.mean(kept) >= 0.9


def test_images_that_are_not_digits(tmp_path):
    rows = [
        [ODD[label % 8], *image[6:22, 6:22].ravel()]
        for label, image in zip(LABELS, IMAGES)
    ]
    data = saved(tmp_path, text([["label", *(f"pixel{i}" for i in range(256))], *rows]))
    grey(IMAGES[0]).save(tmp_path / "=1+1.png")
    run(
        "mnist",
        tmp_path,
        data=data,
        predict=str(tmp_path / "=1+1.png"),
        conv_epochs=1,
        conv_deep=True,
        augment=True,
    )
    found = metrics(tmp_path)
    assert (
        found["postal"],
        found["data"]["test"],
        sorted(found["data"]["classes"]),
    ) == (
        None,
        40,
        sorted(ODD),
    )
    assert pd.read_csv(tmp_path / "predictions.csv")["source"].tolist() == ["'=1+1.png"]


def assert_text_stayed_text(folder, download):
    page, index = page_of(folder), page_of(folder.parent, "index.html")
    assert (len(page.select("script")), len(index.select("script"))) == (1, 1)
    assert "<b>{x}.csv" in index.get_text()
    assert {*ODD} <= {cell.get_text() for cell in page.select("th")}
    assert any(len({*ODD} & texts) >= 6 for texts in plotted_text(page))
    content = base64.b64decode(page.select_one("a[download]")["href"].partition(",")[2])
    assert content == (folder / download).read_bytes()
    cells = {cell for row in csv.reader(io.StringIO(content.decode())) for cell in row}
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
    return page


def test_five_days_of_oddly_named_areas(tmp_path):
    data = saved(tmp_path, log_text(requests(5, ODD)), "<b>{x}.csv")
    done = casebook(
        "run",
        "scotty-quick",
        "-p",
        "data",
        data,
        "-p",
        "title",
        ODD[0],
        "--out",
        "out",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    (folder,) = tmp_path.glob("out/scotty*")
    page = assert_text_stayed_text(folder, "forecast.csv")
    assert (
        page.h1.get_text() == ODD[0]
        and "Untested" in page.select_one("#findings").get_text()
    )
    assert (metrics(folder)["chosen"], metrics(folder)["score"]) == (
        "This forecast",
        {},
    )


def test_an_awkward_table_with_oddly_named_classes(tmp_path):
    rng = np.random.default_rng(0)
    kinds = (
        [0] + [1] * 3 + [kind for kind in range(2, 8) for _ in range(15)]
    )  # too rare for folds or SMOTE
    rows = [
        [
            f"CUST-{i:04}",
            kind + rng.normal(0, 0.2) if i % 9 else "",
            "xyz"[kind % 3],
            ODD[kind],
        ]
        for i, kind in enumerate(kinds)
    ]
    data = saved(
        tmp_path, text([["who", ODD[1], ODD[0], "_kind"], *rows]), "<b>{x}.csv"
    )
    new = saved(
        tmp_path, text([[ODD[0], ODD[1]], ["y", 7], ["x", 500], ["w", ""]]), "new.csv"
    )
    done = casebook(
        "run",
        "glass-quick",
        "-p",
        "data",
        data,
        "-p",
        "predict",
        new,
        "--out",
        "out",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    (folder,) = tmp_path.glob("out/glass*")
    page = assert_text_stayed_text(folder, "predictions.csv")
    for part in page.select("pre, code, header"):
        part.extract()
    assert not re.search("(?i)fragment|CUST-", page.body.get_text())
    predictions = pd.read_csv(folder / "predictions.csv")
    assert (predictions["prediction"][0], predictions["unlike_any_seen"].tolist()) == (
        "'=1+1",
        [False, True, True],
    )
    np.testing.assert_allclose(predictions.filter(like="p_").sum(axis=1), 1, atol=1e-3)
    assert metrics(folder)["data"]["features"] == [
        ODD[1],
        ODD[0],
    ]
