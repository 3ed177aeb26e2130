"""The lessons: as a class gets them, and as reports on a user's data."""

import ast
import itertools
import re
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from commentary import HOLDS
from conftest import CASES, casebook, metrics, page_of, real, write_notebook
from nbformat.v4 import new_markdown_cell, new_raw_cell
from PIL import Image
from test_logs import log_text
from test_notebooks import ODD, plotted_text
from test_pictures import IMAGES, LABELS
from test_scotty import requests
from test_tables import saved, text

from benchmarks.cells import run, run_cells
from casebook import inputs
from casebook.cases.scotty.simulator import simulate
from casebook.errors import InputError
from casebook.publish.teach import write_lesson

STOCK = {"pandas", "seaborn", "sklearn", "imblearn", "keras"}
INSTALLED_WITH_THEM = {"numpy", "scipy", "matplotlib"}
# As R's caret prints them.
CARET = [
    ([[63, 23], [32, 83]], ".7264 .6592 .7867 .5274 6.066e-09 .4484 .2807 .6632 .7830 .7326 .7217 .4726 .3134 .4279 .7231"),
    ([[63, 28], [32, 78]], ".7015 .6331 .7638 .5274 3.632e-07 .3999 .6985 .6632 .7358 .6923 .7091 .4726 .3134 .4527 .6995"),
    ([[226, 32], [53, 193]], ".8313 .7957 .8630 .5536 <2e-16 .6618 .03006 .8100 .8578 .8760 .7846 .5536 .4484 .5119 .8339"),
]  # fmt: skip
# Answers that a student might really give, and that a check must not pass.
NEAR_MISSES = {
    "my_precision": ["lambda truth, flags: (truth & flags).sum() / truth.sum()"],
    "my_bayes": ["bayes", "GaussianNB().fit(dummies[week > 1], y[week > 1])"],
    "my_scores": [
        "cross_val_score(LogisticRegression(), dummies, y, cv=shuffled)",
        "cross_val_score(LogisticRegression(), dummies, y, cv=TimeSeriesSplit(5))",
        "cross_val_score(LogisticRegression(), lasting_dummies, y, cv=forward)",
    ],
    "my_forest": ["RandomForestClassifier(random_state=0)", "boosting"],
    "my_threshold": ["1 / 4", "4 / 5"],
    "my_repair": [
        "clues, my_folds",
        "my_clues, shuffled",
        "clues.assign(recent_sales=clues['recent_sales'].shift(7)), my_folds",
    ],
    "my_f1": ["lambda hits, row, column: (hits / row + hits / column) / 2"],
    "my_baseline": ["1 / 6"],
    "my_pipeline": ["forest", "pipeline", "make_pipeline(smote, SVC())"],
    "my_neighbours": [
        "KNeighborsClassifier()",
        "make_pipeline(StandardScaler(with_std=False), KNeighborsClassifier())",
    ],
    "my_gene_test": ["SVC()", "make_pipeline(SelectKBest(k='all'), SVC())"],
    "my_count": ["784 * 100 + 100 * 10"],
    "my_network": ["logistic", "network"],
    "my_needed": ["1 - 0.1 / 5"],
    "my_sturdy": ["network", "my_network"],
    "my_honest_accuracy": ["claimed"],
}


def tags(cell):
    return cell.metadata.get("tags", [])


def imported_by(cells):
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("case", CASES)
def test_a_class_gets_stock_code_and_no_solutions(tmp_path, case):
    student, solutions, *data = write_lesson(case, tmp_path)
    assert student.name == f"{case}-student.ipynb"
    assert data and all(path.parent == tmp_path for path in data)
    for path in (student, solutions):
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        libraries = {*imported_by(notebook.cells)} - sys.stdlib_module_names
        assert libraries <= STOCK | INSTALLED_WITH_THEM
        assert "casebook" not in path.read_text("utf-8").lower()

    handed_out = "\n".join(cell.source for cell in nbformat.read(student, 4).cells)
    secrets = [
        c.source for c in nbformat.read(solutions, 4).cells if "solution" in tags(c)
    ]
    assert "Model answer" in secrets[-1]
    assert [secret for secret in secrets if secret in handed_out] == []

    assert write_lesson(case, tmp_path) == [student, solutions, *data]
    student.write_text("my work")
    with pytest.raises(InputError, match="may hold work"):
        write_lesson(case, tmp_path)


@pytest.mark.parametrize("case", CASES)
def test_the_solutions_pass_and_the_commentary_holds(
    tmp_path, monkeypatch, capsys, case
):
    student, solutions, *_ = write_lesson(case, tmp_path)
    monkeypatch.chdir(tmp_path)
    variables = run_cells(solutions, tmp_path)
    cells = nbformat.read(student, 4).cells
    exercises = [pair for pair in itertools.pairwise(cells) if "check" in tags(pair[1])]
    assert capsys.readouterr().out == "Correct.\n" * len(exercises)
    HOLDS[case](variables)

    for answer, check in exercises:
        exec(f"{answer.source}\n{check.source}", dict(variables))
        assert capsys.readouterr().out == "Not answered yet.\n"
        name = answer.source.partition(" ")[0]
        for wrong in ["0.123", *NEAR_MISSES[name]]:
            exec(f"{name} = {wrong}\n{check.source}", dict(variables))
            assert capsys.readouterr().out.startswith("Not right yet."), wrong

    if case == "scotty":
        assert_statistics_are_carets(variables)
    if case == "mnist":
        assert_reads_a_drawn_digit(variables, cells)


def assert_statistics_are_carets(variables):
    for table, printed in CARET:
        # caret puts the predictions in rows, and the positive class first.
        truth = pd.Series(np.repeat([True, False, True, False], np.ravel(table)))
        flags = pd.Series(np.repeat([True, True, False, False], np.ravel(table)))
        found = variables["overall_statistics"](truth, flags)
        found |= variables["class_statistics"](truth, flags)
        expected = [float(word.lstrip("<")) for word in printed.split()]
        expected.append(expected.pop(6))  # the lesson gives McNemar's test last
        assert list(found.values()) == pytest.approx(expected, abs=6e-5)


def assert_reads_a_drawn_digit(variables, cells):
    """The lesson's instructions for a picture of one's own, followed as written."""
    seven = Image.fromarray(255 - variables["test_images"][0, 6:27, 4:25])
    seven.resize((300, 300)).convert("RGB").save("my-digit.png")
    prose = next(cell.source for cell in cells if "my-digit.png" in cell.source)
    *steps, last = re.search(r"(?s)```python\n(.*)\n```", prose)[1].splitlines()
    exec("\n".join(steps), variables)
    assert eval(last, variables).tolist() == [7]


@pytest.mark.parametrize("case", CASES)
def test_the_commentary_holds_in_the_full_report_too(tmp_path, case):
    variables = run(f"{case}-lesson", tmp_path, quick=False)
    HOLDS[case](variables)
    assert "commentary" not in variables["first_screen"]

    # The report's own reading of the data gives what the lesson's cells make of it.
    wrangled, read = variables["wrangled"], variables["asked_for"][0]
    if case == "mnist":
        np.testing.assert_array_equal(wrangled, read)
    else:
        assert wrangled[read.columns].to_numpy().tolist() == read.to_numpy().tolist()


def test_the_bundled_log_is_the_simulators():
    bundled = pd.read_csv(inputs.DATASETS / "scotty-simulated.csv.gz")
    assert bundled.equals(simulate(182).astype(str))


@pytest.mark.parametrize("case", CASES)
def test_a_report_sets_the_exercises_and_keeps_their_solutions(published, case):
    page = page_of(published[f"{case}-lesson"])
    shown = page.article.get_text()
    assert "Exercise 4" in shown and "Homework" in shown
    assert "Model answer" not in shown
    code = "".join(part.get_text() for part in page.select("article .code"))
    assert "import keras" in code and not re.search(r"\bmy_|casebook", code)


def test_the_released_keys_of_metrics(published):
    scotty, glass = (
        metrics(published[f"{case}-lesson"]) for case in ("scotty", "glass")
    )
    assert [*scotty["classic"]] == [
        "leaked_accuracy",
        "corrected_accuracy",
        "parameters",
    ]
    assert [*scotty["experiments"]] == ["split", "date", "naive_bayes", "rivals"]
    assert [*scotty["experiments"]["split"]["Random"]] == ["accuracy", "brier"]
    assert [*glass["classic"]] == ["leaked_accuracy", "corrected_accuracy"]
    assert [*glass["experiments"]] == [
        "oversampling",
        "identifier",
        "scaling",
        "sampling",
    ]
    assert [*glass["experiments"]["sampling"]["SMOTE"]] == ["accuracy", "macro_f1"]


def test_a_users_own_exercises_still_use_the_library(tmp_path, monkeypatch, capsys):
    path = write_notebook(tmp_path, "dice", "total = 2 * size")
    notebook = nbformat.read(path, 4)
    marking = (
        "from casebook.exercises import check\ncheck(mine, lambda n: n == 3, 'No.')"
    )
    notebook.cells += [
        new_markdown_cell("Add one.", metadata={"tags": ["exercise"]}),
        new_raw_cell("mine = total + 1", metadata={"tags": ["solution"]}),
        new_raw_cell(marking, metadata={"tags": ["check"]}),
    ]
    nbformat.write(notebook, path)
    monkeypatch.chdir(tmp_path)
    for written in write_lesson("dice", tmp_path / "class"):
        run_cells(written, tmp_path)
    assert capsys.readouterr().out == "Not answered yet.\nCorrect.\n"


def report_on(folder, case, data, **settings):
    """The page of a lesson on a user's file, which must say whose commentary it has."""
    options = [word for pair in settings.items() for word in ("-p", *pair)]
    done = casebook(
        "run", case, "-p", "data", data, *options, "--out", "out", cwd=folder
    )
    assert done.returncode == 0, done.stderr
    page = page_of(next(folder.glob(f"out/{case}-*")))
    assert "commentary describes" in page.select_one("#findings .banner").get_text()
    assert len(page.select("script")) == 1 and not page.select(".bar .simulated")
    return page


def test_scotty_on_four_weeks_of_oddly_named_areas(tmp_path):
    data = saved(tmp_path, log_text(requests(28, ODD[:3])))
    page = report_on(tmp_path, "scotty-lesson", data, epochs=2)
    assert any({*ODD[:3]} <= texts for texts in plotted_text(page))
    shown = page.article.get_text()
    assert "sxk3" not in shown and "cannot be marked" in shown


def test_glass_on_a_table_that_has_the_lessons_own_column_names(tmp_path):
    rng = np.random.default_rng(0)
    rows = [[*rng.normal(kind, 0.1, 2).round(6), ODD[kind]] for kind in [0, 1, 2] * 12]
    data = saved(tmp_path, text([["Type", "$a$", "class"], *rows, rows[0]]))
    page = report_on(tmp_path, "glass-lesson", data, target="class", epochs=3, trees=5)
    shown = page.article.get_text()
    assert "That leaves 36 rows" in shown and "Type (feature)" in shown
    assert str(rows[0][0]) not in shown


def test_mnist_on_a_csv_shows_none_of_its_pictures(tmp_path):
    rows = [[label, *image.ravel()] for label, image in zip(LABELS, IMAGES)]
    data = saved(tmp_path, text([["label", *(f"pixel{i}" for i in range(784))], *rows]))
    page = report_on(tmp_path, "mnist-lesson", data, epochs=1, logistic_epochs=1)
    titles = set().union(*plotted_text(page))
    assert "The network's mistakes" in titles and "The first mistakes" not in titles


def test_data_that_a_recipe_cannot_take_is_refused(tmp_path):
    with pytest.raises(InputError, match="needs four weeks"):
        run("scotty-lesson", tmp_path, as_of="2017-10-20")
    words = saved(tmp_path, text([["a", "class"], *[["x", 0], ["y", 1]] * 20]))
    with pytest.raises(InputError, match="needs numbers"):
        run("glass-lesson", tmp_path, data=words)
    rows = [[label, *image[:16, :16].ravel()] for label, image in zip(LABELS, IMAGES)]
    small = saved(
        tmp_path, text([["label", *(f"pixel{i}" for i in range(256))], *rows]), "b.csv"
    )
    with pytest.raises(InputError, match="Run mnist instead"):
        run("mnist-lesson", tmp_path, data=small)


def test_the_lesson_on_the_real_scotty_labels(tmp_path):
    data = real("scotty/hourly-coverage.csv")
    variables = run(
        "scotty-lesson", tmp_path, data=data, as_of="2017-11-25", tensorboard=True
    )
    classic = metrics(tmp_path)["classic"]
    assert classic["leaked_accuracy"] > classic["corrected_accuracy"] + 0.05
    assert list(tmp_path.glob("tensorboard/train/events*"))
    # The hours that the file lacks are unknown, so they are not padded with zeros.
    assert len(variables["history"]) < 0.85 * 7 * 7 * 24 * 3
