"""The three notebooks, executed for real."""

import base64
import csv
import io
import itertools
import json
import re
from datetime import datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from conftest import CASES, ROOT, casebook, metrics, real, run_cells
from hypothesis import example, given, settings
from hypothesis import strategies as st
from test_logs import log_text
from test_pictures import IMAGES, LABELS, grey
from test_tables import HEADER, ROWS, saved, text

from casebook.errors import InputError
from casebook.publish import catalog, plan
from casebook.publish.teach import write_lesson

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


def run(case, folder, **parameters):
    quick = plan.read_parameter_file(ROOT / "params" / f"{case}-quick.yaml")
    return run_cells(ROOT / "notebooks" / f"{case}.ipynb", folder, **quick | parameters)


def page_of(folder):
    return BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")


def plotted_text(page):
    images = [
        base64.b64decode(image["src"].partition(",")[2]) for image in page.select("img")
    ]
    return [{*ElementTree.fromstring(svg).itertext()} for svg in images]


def requests(days, areas="ab", seed=0, start=datetime(2020, 1, 6), evening=0.7):
    rng = np.random.default_rng(seed)
    times = [start + timedelta(hours=hour) for hour in range(24 * days)]
    return [
        (
            t,
            area,
            "nodrivers"
            if rng.random() < (evening if t.hour > 15 else 0.15)
            else "confirmed",
        )
        for t in times
        for area in areas
    ]


@pytest.mark.parametrize("case", CASES)
def test_sources_are_stored_without_outputs(case):
    notebook = nbformat.read(ROOT / "notebooks" / f"{case}.ipynb", 4)
    nbformat.validate(notebook)
    assert not any(
        cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells
    )
    assert not any("casebook.publish" in cell.source for cell in notebook.cells)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("scotty", ["6,506", "6,310", "Simulated data"]),
        ("mnist", ["235,146", "7,850"]),
        ("glass", ["342 rows", "Headlamp"]),
    ],
)
def test_reports(published, case, expected):
    folder = published[case]
    page = page_of(folder)
    prose = page.get_text()
    assert (folder / "report.html").stat().st_size < 3_000_000
    assert all(words in prose for words in expected)
    assert not re.search(
        r"Warning|oneDNN|0x[0-9a-f]{8}|\bnan\b|ms/step|epoch \d+/", prose
    )
    assert str(ROOT) not in prose and f"{Path.home()}/" not in prose
    assert all(len(image["alt"]) > 20 for image in page.select("img"))
    assert page.select_one("#findings figure") and len(page.select("figure")) > 7
    found = metrics(folder)
    assert found["chosen"] in found["models"]
    assert (
        found["score"]["accuracy"] > {"scotty": 0.7, "mnist": 0.97, "glass": 0.7}[case]
    )


def test_every_simulated_figure_says_so(published):
    assert all(
        "simulated" in "".join(texts)
        for texts in plotted_text(page_of(published["scotty"]))
    )


@pytest.mark.parametrize("case", CASES)
def test_lessons_run_check_answers_and_repeat_the_same_metrics(
    tmp_path, published, capsys, case
):
    student, solutions = write_lesson(catalog.case_named(case), tmp_path)
    variables = run_cells(solutions, tmp_path / "results")
    assert capsys.readouterr().out.count("Correct.\n") == 4
    assert metrics(tmp_path / "results") == metrics(published[case])

    pairs = list(zip(*(nbformat.read(path, 4).cells for path in (student, solutions))))
    assert sum(ours.source != theirs.source for ours, theirs in pairs) == 4
    for (answer, solution), (check, _) in itertools.pairwise(pairs):
        if answer.source != solution.source:
            assert solution.source.splitlines()[-1].strip() not in student.read_text(
                "utf-8"
            )
            exec(f"{answer.source}\n{check.source}", variables)
            assert capsys.readouterr().out == "Not answered yet.\n"
            for wrong in ("0.123", "lambda *given: 0.123"):
                exec(
                    f"{answer.source.replace('None', wrong)}\n{check.source}", variables
                )
                assert capsys.readouterr().out.startswith("Not right yet.")

    student.write_text("my work")
    with pytest.raises(InputError, match="may hold work"):
        write_lesson(catalog.case_named(case), tmp_path)


@pytest.fixture(scope="module")
def four_weeks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weeks")
    run("scotty", folder, data=saved(folder, log_text(requests(28))), epochs=1)
    return folder


@settings(max_examples=2)
@given(
    days=st.integers(1, 9), areas=st.sampled_from(["a", "abc"]), evening=st.floats(0, 1)
)
@example(days=8, areas="abc", evening=1.0)
def test_nothing_after_as_of_changes_the_forecast_or_the_backtest(
    tmp_path_factory, four_weeks, days, areas, evening
):
    folder = tmp_path_factory.mktemp("later")
    later = requests(days, areas, 1, datetime(2020, 2, 3), evening)
    previous = str(four_weeks / "forecast.csv")
    run(
        "scotty",
        folder,
        data=saved(folder, log_text(requests(28) + later)),
        as_of="2020-02-02",
        epochs=1,
        previous=previous,
    )
    for name in ("forecast.csv", "hourly.csv"):
        assert (folder / name).read_bytes() == (four_weeks / name).read_bytes()
    found, expected = metrics(folder), metrics(four_weeks)
    assert all(
        found[name] == expected[name]
        for name in ("chosen", "score", "models", "threshold", "interval")
    )

    sent = pd.read_csv(previous).set_index(["datetime", "src_area"])["probability"]
    errors = [
        (sent[k] - (s == "nodrivers")) ** 2
        for t, a, s in later
        if (k := (f"{t:%Y-%m-%dT%H:%M:%SZ}", a)) in sent
    ]
    errors += [risk**2 for (_, area), risk in sent.items() if area not in areas][
        : 24 * days
    ]
    assert found["actual"] == found["previous"]
    assert found["actual"]["brier"] == pytest.approx(np.mean(errors), abs=1e-5)


def test_a_log_with_no_pattern_claims_none(tmp_path):
    variables = run(
        "scotty",
        tmp_path,
        data=saved(tmp_path, log_text(requests(28, "a", evening=0.15))),
        epochs=1,
    )
    assert "no pattern" in variables["headline"]
    assert variables["forecast"]["probability"].nunique() == 1


def test_the_real_scotty_labels(tmp_path):
    run(
        "scotty",
        tmp_path,
        data=real("scotty/hourly-coverage.csv"),
        backtest_weeks=5,
        tensorboard=True,
    )
    template = pd.read_csv(real("scotty/forecast-template.csv"))
    assert (
        pd.read_csv(tmp_path / "forecast.csv").iloc[:, :2].equals(template.iloc[:, :2])
    )
    assert metrics(tmp_path)["score"]["brier"] <= 0.172
    assert list(tmp_path.glob("tensorboard/train/events*"))


def test_shuffled_labels_are_no_better_than_chance(tmp_path):
    labels = np.random.default_rng(0).permutation([row[-1] for row in ROWS])
    data = saved(
        tmp_path,
        text([HEADER, *([*row[:-1], label] for row, label in zip(ROWS, labels))]),
    )
    assert "no better than chance" in run("glass", tmp_path, data=data)["headline"]
    assert metrics(tmp_path)["score"]["accuracy"] < 0.4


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
    page, index = (
        page_of(folder),
        BeautifulSoup((folder.parent / "index.html").read_text("utf-8"), "html.parser"),
    )
    assert (len(page.select("script")), len(index.select("script"))) == (1, 0)
    assert "<b>{x}.csv" in index.get_text()
    assert {*ODD} <= {cell.get_text() for cell in page.select("th")}
    assert any({*ODD} <= texts for texts in plotted_text(page))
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
        "Shrunk profile",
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
    assert not re.search("(?i)glass|fragment|CUST-", page.body.get_text())
    predictions = pd.read_csv(folder / "predictions.csv")
    assert (predictions["prediction"][0], predictions["unlike_any_seen"].tolist()) == (
        "'=1+1",
        [False, True, True],
    )
    np.testing.assert_allclose(predictions.filter(like="p_").sum(axis=1), 1, atol=1e-3)
    assert json.loads((folder / "metrics.json").read_text())["data"]["features"] == [
        ODD[1],
        ODD[0],
    ]
