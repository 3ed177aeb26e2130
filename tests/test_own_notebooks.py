"""Notebooks that were written for stock papermill, with no thought of Casebook."""

import json

import nbformat
import pytest
from conftest import casebook, page_of, write_notebook

from casebook.publish import catalog
from casebook.publish.plan import plan
from casebook.publish.store import Store


def run(folder, *arguments):
    done = casebook("run", "tiny", "--out", "out", *arguments, cwd=folder)
    assert done.returncode == 0, done.stderr
    page = page_of(
        folder, next(line for line in done.stdout.split() if line.endswith(".html"))
    )
    printed = [pre.get_text().strip() for pre in page.select("pre.text")]
    return printed, "skipped" in done.stdout


def test_its_modules_and_files_are_found_and_watched(tmp_path):
    write_notebook(
        tmp_path,
        "tiny",
        "import beside, above\nprint(beside.RATE, above.RATE, open('n.txt').read())",
    )
    files = [
        tmp_path / "notebooks/beside.py",
        tmp_path / "above.py",
        tmp_path / "n.txt",
    ]
    for file in files:
        file.write_text("RATE = 2" if file.suffix == ".py" else "2")
    (tmp_path / "random.py").write_text("raise SystemExit")
    assert run(tmp_path) == (["2 2 2"], False)
    (tmp_path / "unused.py").touch()
    assert run(tmp_path) == (["2 2 2"], True)
    for file, expected in zip(files, ["30 2 2", "30 30 2", "30 30 30"]):
        file.write_text(file.read_text().replace("2", "30"))
        assert run(tmp_path) == ([expected], False)


def test_a_bundled_notebook_imports_nothing_from_the_working_folder(
    tmp_path, monkeypatch
):

    monkeypatch.chdir(tmp_path)
    assert catalog.case_named("glass").module_folders == []


@pytest.mark.parametrize("annotation", ["list[File]", "list[str]", "FileOrFolder"])
def test_listed_files_and_subfolders_are_inputs(tmp_path, monkeypatch, annotation):

    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path, "tiny", parameters=f"data: {annotation}")
    (tmp_path / "d/deep").mkdir(parents=True)
    for name in ("d/a.txt", "d/deep/b.txt"):
        (tmp_path / name).write_text("1")

    def name():
        return plan(
            ["tiny"],
            pairs=[("data", "d/a.txt,d/deep/b.txt" if "list" in annotation else "d")],
        )[0].name

    before = name()
    (Store(tmp_path / "d/out").out / "index.html").touch()
    assert name() == before
    (tmp_path / "d/deep/b.txt").write_text("2")
    assert name() != before


def test_untyped_and_computed_parameters(tmp_path):
    declared = "import time\nratio = 1\nname = None\nshape = (2, 3)\nnow = time.time()"
    write_notebook(
        tmp_path, "tiny", "print([ratio, name, shape, now > 1])", parameters=declared
    )
    arguments = ["-p", "ratio", "0.5", "-r", "name", "5"]
    for _ in "ab":  # a computed default may have changed
        assert run(tmp_path, *arguments) == (["[0.5, '5', (2, 3), True]"], False)
    (record,) = tmp_path.glob("out/*/run.json")
    assert json.loads(record.read_text())["command"].endswith(" ".join(arguments))


def test_a_new_file_in_a_listed_folder_counts_and_its_own_outputs_do_not(tmp_path):
    code = "import os, pathlib\nmine = pathlib.Path(output_dir + '.txt')\nmine.write_text(str(os.listdir('parts')))\nprint(mine.read_text())"
    path = write_notebook(tmp_path, "tiny", code)
    path.write_text(path.read_text().replace("str | None = None", "str = 'mine'"))
    (tmp_path / "parts").mkdir()
    assert [run(tmp_path), run(tmp_path)] == [(["[]"], False), (["[]"], True)]
    (tmp_path / "parts/a").touch()
    assert run(tmp_path) == (["['a']"], False)
    assert (tmp_path / "mine.txt").read_text() == "['a']"


def test_a_parameter_may_name_a_file_that_the_notebook_writes(tmp_path):
    write_notebook(
        tmp_path,
        "tiny",
        "print(1, file=open(log, 'a'), flush=True)",
        parameters="log = 'a.log'",
    )
    (tmp_path / "a.log").write_text("0\n")
    run(tmp_path)
    assert (tmp_path / "a.log").read_text() == "0\n1\n"


def test_a_bad_magic_is_named(tmp_path):
    write_notebook(tmp_path, "tiny", "%nosuchmagic 1", "print(1)")
    done = casebook("run", "tiny", cwd=tmp_path)
    assert done.returncode == 1 and "%nosuchmagic" in done.stderr


def test_warnings_widgets_and_cells_that_are_meant_to_fail(tmp_path):
    path = write_notebook(
        tmp_path,
        "tiny",
        "1 / 0",
        "import warnings\nwarnings.warn('did not converge', RuntimeWarning)",
        "import ipywidgets as w\nbox = w.Output()\nwith box:\n    print(6 * 7)\nw.Tab([box, w.Dropdown(options=['a', 'b'], value='b', description='Pick')], titles=['One', 'Two'])",
    )
    notebook = nbformat.read(path, 4)
    notebook.cells[2].metadata.tags = ["raises-exception"]
    nbformat.write(notebook, path)
    done = casebook("run", "tiny", "--out", "out", cwd=tmp_path)
    page = page_of(next(tmp_path.glob("out/tiny-*"))).article
    shown = " ".join(part.get_text(" ") for part in page.select(".showing"))
    for text in (
        "ZeroDivisionError",
        "One 42",
        "Two Pick: b",
        "RuntimeWarning: did not converge",
    ):
        assert text in " ".join(shown.split())
    assert "RuntimeWarning: did not converge" in done.stderr and "kernel" in done.stderr


def test_another_language_is_refused(tmp_path):
    path = write_notebook(tmp_path, "tiny")
    path.write_text(path.read_text().replace('"language": "python"', '"language": "R"'))
    done = casebook("run", "tiny", cwd=tmp_path)
    assert done.returncode == 2 and "is in R" in done.stderr
