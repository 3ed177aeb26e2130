"""What users stored with earlier releases still works. `released/` holds their own files."""

import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from conftest import ROOT, casebook, page_of, write_notebook
from test_pictures import IMAGES, grey

from casebook.cases.glass import storage
from casebook.parameters.files import read_parameter_file
from casebook.publish import plan

RELEASED = ROOT / "tests/released"


@pytest.mark.parametrize(
    "file", sorted(RELEASED.glob("params/*.yaml")), ids=lambda file: file.stem
)
def test_its_parameter_files_are_taken_whole(file):
    (job,) = plan.plan([str(file)])
    assert job.case.name == file.stem.split("-")[0]
    assert read_parameter_file(file).keys() <= job.values.keys()


def test_its_runs_stay_in_the_index_untouched(tmp_path):
    folder = shutil.copytree(RELEASED / "run", tmp_path / "out/glass-new-e242e933")
    write_notebook(tmp_path, "tiny", "1")
    assert casebook("run", "tiny", "--out", "out", cwd=tmp_path).returncode == 0
    assert (
        "Random forest: accuracy 77.1%"
        in page_of(tmp_path / "out", "index.html").get_text()
    )
    for file in (RELEASED / "run").iterdir():
        assert (folder / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "from casebook.cases import hours",
        "from casebook.read.samples import read_samples",
    ],
)
def test_its_notebooks_get_one_line_of_advice(tmp_path, line):
    write_notebook(
        tmp_path,
        "glass",
        'from casebook import record\nrecord.start("glass", globals())',
        line,
    )
    done = casebook("run", "glass", cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "casebook init" in done.stderr


def example(page):
    return re.search(
        r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL
    )[1]


def test_the_manuals_own_case(tmp_path):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/dice.py").write_text(example("notebooks.md"))
    subprocess.run(
        [sys.executable, "-m", "jupytext", "--to", "ipynb", "notebooks/dice.py"],
        cwd=tmp_path,
        check=True,
    )
    done = casebook("run", "dice", "-p", "rolls", "60", cwd=tmp_path)
    assert "60 simulated rolls" in done.stdout, done.stderr


def test_the_manuals_way_to_read_a_picture(tmp_path, published, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(published["mnist"] / "model.keras", tmp_path)
    grey(IMAGES[0]).save("seven.png")
    exec(example("pictures.md"), {})
    assert capsys.readouterr().out.endswith("[7] [False]\n")


@pytest.mark.parametrize("refitted", [False, True])
def test_a_model_of_format_1_answers_as_it_did(monkeypatch, refitted):
    """Its table has a date that was validated forward, per cent signs, prices and pairs."""
    if refitted:
        monkeypatch.setattr(storage, "_load_estimators", None)
    loaded = storage.load_model(str(RELEASED / "model"))
    now = loaded.model.predictions(loaded.model.read(str(RELEASED / "model/new.csv")))
    then = pd.read_csv(RELEASED / "model/predictions.csv")
    assert now["prediction"].tolist() == then["prediction"].tolist()
    assert now["p_buy"].tolist() == pytest.approx(then["p_buy"].tolist(), abs=0.01)
    assert bool(loaded.refitted_because) == refitted
    if not refitted:
        assert now["p_buy"].tolist() == pytest.approx(then["p_buy"].tolist(), abs=1e-5)
        assert now["plausible"].tolist() == then["plausible"].tolist()
