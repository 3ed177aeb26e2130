"""The commands, on tiny notebooks: one for each way to succeed."""

import json
import os
import subprocess
import sys

import pytest
from conftest import CASES, LESSONS, casebook, write_notebook

from casebook import provenance
from casebook.publish import catalog, plan

FINISH = (
    'from casebook import record\nrun = record.start("tiny", globals())',
    'run.finish(f"size {size}", score={"accuracy": size / 10})',
)


def test_help_list_and_refusals_import_nothing_heavy():
    for arguments in (["--help"], ["list"], ["run", "scotty", "-p", "asof", "1"]):
        command = [sys.executable, "-X", "importtime", "-m", "casebook", *arguments]
        lines = subprocess.run(
            command, capture_output=True, text=True
        ).stderr.splitlines()
        imported = {line.split("|")[-1].strip() for line in lines}
        assert "click" in imported
        assert not imported & {
            "numpy",
            "pandas",
            "tensorflow",
            "nbconvert",
            "papermill",
            "IPython",
        }


@pytest.mark.parametrize(
    "arguments",
    [
        ["scoty"],
        ["scotty", "-p", "as_of", "2017-13-45"],
        ["glass", "-p", "data", "nowhere.csv"],
        ["glass", "-f", "nowhere.yaml"],
        ["glass", "-p", "output_dir", "x"],
        ["scotty", "--each", "horizon_days", "7,700"],
        ["glass", "--pdf"],
        ["glass-predict"],
    ],
)
def test_a_refusal_is_one_line_and_runs_nothing(tmp_path, arguments):
    done = casebook(
        "run", *arguments, cwd=tmp_path, env=os.environ | {"CASEBOOK_BROWSER": "none"}
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert not list(tmp_path.iterdir())


def test_init_then_a_fourth_case_reaches_the_index_and_is_then_skipped(tmp_path):
    assert casebook("init", tmp_path).returncode == 0
    assert {path.stem for path in (tmp_path / "notebooks").iterdir()} >= {
        *CASES,
        *LESSONS,
    }
    edited = write_notebook(tmp_path, "glass", *FINISH)  # the working folder wins
    before = edited.read_bytes()
    casebook("init", tmp_path)
    assert edited.read_bytes() == before
    write_notebook(tmp_path, "tiny", *FINISH)

    assert (
        casebook("run", "tiny", "glass", "-p", "size", "7", cwd=tmp_path).returncode
        == 0
    )
    (folder,) = (tmp_path / "reports/runs").glob("tiny-size-7-*")
    assert {path.name for path in folder.iterdir()} == {
        "report.html",
        "notebook.ipynb",
        "run.json",
        "metrics.json",
    }
    index = (folder.parent / "index.html").read_text()
    assert all(
        text in index
        for text in (f"{folder.name}/report.html", "70.0%", "size: 7", "The glass case")
    )

    assert "skipped" in casebook("run", "tiny", "-p", "size", "7", cwd=tmp_path).stdout
    (folder / "metrics.json").unlink()
    assert "done" in casebook("run", "tiny", "-p", "size", "7", cwd=tmp_path).stdout


def test_what_invalidates_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (data := tmp_path / "a.csv").write_text("1")
    parameters = 'size: int = 1\ndata: str = "a.csv"'
    write_notebook(tmp_path, "tiny", "1", parameters=parameters)

    def job(*pairs):
        (found,) = plan.plan(["tiny"], pairs=pairs)
        return found.name, found.key

    name, key = job()
    os.utime(data, (0, 0))
    assert job() == job(("size", "1")) == (name, key)
    assert job(("size", "2"))[0] != name
    data.write_text("2")
    assert job()[0] != name  # a grown log is a new run, and replaces nothing
    data.write_text("1")

    keys = {key}
    write_notebook(tmp_path, "tiny", "2", parameters=parameters)
    keys.add(job()[1])
    monkeypatch.setattr(provenance, "versions", lambda: {"pandas": "99"})
    keys.add(job()[1])
    for number, file in enumerate(["code.py", "code.py", "page.css"]):
        (library := tmp_path / f"library{number}").mkdir()
        (library / file).write_text(str(number))
        monkeypatch.setattr(catalog, "PACKAGE", library)
        keys.add(job()[1])
    assert len(keys) == 6
    assert job()[0] == name


def test_a_sweep_survives_one_failure_and_reruns_only_that(tmp_path):
    trap = 'import os\nassert str(day) != "2020-01-08" or os.path.exists("mended")'
    parameters = (
        "from casebook.parameters import Day\nday: Day | None = None\nsize: int = 1"
    )
    write_notebook(tmp_path, "tiny", trap, *FINISH, parameters=parameters)
    sweep = [
        "run",
        "tiny",
        "--each",
        "day",
        "2020-01-01..2020-01-15",
        "--out",
        "out",
        "--jobs",
        "3",
    ]
    assert casebook(*sweep, cwd=tmp_path).returncode == 1
    assert len(list(tmp_path.glob("out/*/report.html"))) == 2
    (tmp_path / "mended").touch()
    again = casebook(*sweep, cwd=tmp_path)
    assert (again.returncode, again.stdout.count("skipped")) == (0, 2)
    assert (tmp_path / "out/index.html").read_text().count("<circle") == 3
    assert not list(tmp_path.glob("out/*.failed.ipynb"))


def test_the_machine_cannot_redirect_the_kernel(tmp_path):
    (spec := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (spec / "kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "x"})
    )
    (startup := tmp_path / "ipython/profile_default/startup").mkdir(parents=True)
    (startup / "leak.py").write_text("leaked = True")
    plot = "import matplotlib.pyplot as plt\nassert 'leaked' not in globals()\nplt.plot([1, 2])"
    ipc = "from ipykernel import get_connection_info as info\nassert info(unpack=True)['transport'] == 'ipc'"
    write_notebook(tmp_path, "tiny", plot, ipc)
    hostile = {
        "JUPYTER_PATH": str(tmp_path / "jupyter"),
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "MPLBACKEND": "Agg",
    }
    out = tmp_path / ("{a} long folder name " * 8).strip()
    done = casebook("run", "tiny", "--out", out, cwd=tmp_path, env=os.environ | hostile)
    assert (done.returncode, done.stderr) == (0, "")
    assert "data:image/png" in next(out.glob("*/report.html")).read_text()


def stock(tool, *arguments, cwd):
    return subprocess.run(
        [sys.executable, "-m", tool, *map(str, arguments)],
        cwd=cwd,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "asof", "2017-11-25"], "Did you mean 'as_of'"),
        (["-p", "areas", "007"], "with -r"),
    ],
)
def test_stock_papermill_gets_the_same_refusals(tmp_path, arguments, message):
    done = stock(
        "papermill",
        catalog.case_named("scotty").path,
        "out.ipynb",
        *arguments,
        cwd=tmp_path,
    )
    assert done.returncode and message in done.stderr
    rendered = stock("nbconvert", "--to", "casebook", "out.ipynb", cwd=tmp_path)
    assert rendered.returncode and not (tmp_path / "out.html").exists()


def test_stock_tools_render_a_report_and_spare_others_files(tmp_path):
    notebook = write_notebook(tmp_path, "tiny", *FINISH)
    arguments = [
        notebook,
        "out.ipynb",
        "-p",
        "size",
        "3",
        "-p",
        "output_dir",
        "results",
    ]
    assert stock("papermill", *arguments, cwd=tmp_path).returncode == 0
    assert (
        stock("nbconvert", "--to", "casebook", "out.ipynb", cwd=tmp_path).returncode
        == 0
    )
    assert "casebook run tiny -p size 3" in (tmp_path / "out.html").read_text()
    (tmp_path / "results/metrics.json").write_text("mine")
    assert stock("papermill", *arguments, cwd=tmp_path).returncode
    assert (tmp_path / "results/metrics.json").read_text() == "mine"


def test_a_bare_run_leaves_out_notebooks_that_need_a_parameter():
    assert {job.case.name for job in plan.plan()} >= {*CASES, *LESSONS}
    assert "glass-predict" not in {job.case.name for job in plan.plan()}


def test_no_page_shows_an_absolute_path(tmp_path):
    (private := tmp_path / "secret-client").mkdir()
    (private / "a.csv").write_text("1")
    (work := tmp_path / "work").mkdir()
    write_notebook(work, "tiny", *FINISH, parameters='size: int = 1\ndata: str = ""')
    assert (
        casebook("run", "tiny", "-p", "data", private / "a.csv", cwd=work).returncode
        == 0
    )
    pages = [path.read_text() for path in work.glob("reports/runs/**/*.html")]
    assert len(pages) >= 2 and any("a.csv" in page for page in pages)
    assert not any("secret-client" in page for page in pages)
