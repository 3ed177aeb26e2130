"""Whatever goes wrong, the last good run stays whole and nothing is left behind."""

import errno
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from conftest import CASEBOOK, casebook, write_notebook

from casebook.errors import InputError
from casebook.publish import index
from casebook.publish.store import RunRecord, Store

RUN = ["run", "tiny", "--out", "out", "--force"]
HANG = """
import json, subprocess, time
import tempfile
Path(tempfile.mkdtemp(), "copy.csv").write_text("private")
Path("scratch").write_text(tempfile.gettempdir())
child = subprocess.Popen(["sleep", "60"])
Path("pids.new").write_text(json.dumps([os.getpid(), child.pid]))
os.rename("pids.new", "pids")
time.sleep(60)
"""


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """A good run of a notebook that does whatever the file `fault` says."""
    folder = tmp_path_factory.mktemp("faults")
    code = 'import os\nfrom pathlib import Path\nexec(Path("fault").read_text())'
    write_notebook(folder, "tiny", "## Training", code, "print('finished')")
    (folder / "fault").write_text("")
    assert casebook(*RUN, cwd=folder).returncode == 0
    return folder


@pytest.fixture
def here(first_run):
    (run,) = [path.parent for path in first_run.glob("out/*/run.json")]
    good = snapshot(run)
    yield first_run
    (first_run / "fault").write_text("")
    (first_run / "pids").unlink(missing_ok=True)
    Store(first_run / "out").tidy_all()
    assert snapshot(run) == good
    assert f"{run.name}/report.html" in (first_run / "out/index.html").read_text()
    assert not list(first_run.glob("out/.casebook/work/*"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("os.kill(os.getpid(), 9)", "killed"),
    ],
)
def test_a_failure_names_its_section_and_keeps_the_notebook(here, fault, cause):
    (here / "fault").write_text(fault)
    done = casebook(*RUN, cwd=here)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 2)
    assert '"Training"' in done.stderr and cause in done.stderr
    assert json.loads((here / done.stderr.split()[-1]).read_text())["cells"]
    assert "did not finish" in (here / "out/index.html").read_text()


def test_bad_input_found_by_the_notebook_exits_with_2(here):
    (here / "fault").write_text(
        "from casebook.errors import InputError\nraise InputError('Empty [red]file.')"
    )
    done = casebook(*RUN, cwd=here)
    assert done.returncode == 2 and done.stderr.endswith(": Empty [red]file.\n")


@pytest.mark.parametrize(
    ("stop", "code"),
    [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)],
)
def test_a_signal_leaves_no_process(here, stop, code):
    (here / "fault").write_text(HANG)
    with subprocess.Popen(
        [*CASEBOOK, *RUN], cwd=here, stdout=subprocess.DEVNULL
    ) as process:
        assert eventually((here / "pids").exists)
        process.send_signal(stop)
    assert process.returncode == code
    assert not list(here.rglob("copy.csv"))
    assert eventually(lambda: not Path((here / "scratch").read_text()).exists())
    assert eventually(
        lambda: all(map(is_gone, json.loads((here / "pids").read_text())))
    )


@pytest.mark.parametrize(
    "stage",
    [
        "render.ReportExporter.from_notebook_node = die",
        "store.Store._carry_over = die",
        "rename = Path.rename; Path.rename = lambda a, b: (rename(a, b), die())",  # between the renames
    ],
)
def test_a_kill_after_execution(here, stage):
    script = (
        "import os; from pathlib import Path; from casebook import cli\n"
        "from casebook.publish import render, store\n"
        f"die = lambda *a, **k: os.kill(os.getpid(), 9)\n{stage}\ncli.main({RUN})"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", script], cwd=here, capture_output=True
        ).returncode
        == -9
    )
    assert "skipped" in casebook(*RUN[:-1], cwd=here).stdout
    assert not list(here.glob("out/.casebook/work/*"))


def test_a_full_disk(here):
    def limit():  # a report is larger than this
        resource.setrlimit(resource.RLIMIT_FSIZE, (8_000, 8_000))

    done = casebook(
        *RUN,
        cwd=here,
        preexec_fn=limit,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 1
    assert os.strerror(errno.EFBIG) in done.stderr and "Traceback" not in done.stderr


def test_an_output_folder_that_cannot_be_written(here):
    done = casebook("run", "tiny", "--out", "fault/out", cwd=here)
    assert (done.returncode, done.stderr) == (
        1,
        "fault/out/.casebook/work: Not a directory.\n",
    )


def test_the_same_run_twice_at_once_executes_once(tmp_path):
    write_notebook(
        tmp_path, "tiny", 'print(1, file=open("executions", "a"), flush=True)'
    )
    both = [
        subprocess.Popen(
            [*CASEBOOK, *RUN[:-1]], cwd=tmp_path, stdout=subprocess.DEVNULL
        )
        for _ in "ab"
    ]
    assert [process.wait() for process in both] == [0, 0]
    assert (tmp_path / "executions").read_text() == "1\n"


def commit(store, text):
    with store.workspace("a") as work:
        (work / "run/forecast.csv").write_text(text)
        store.commit(
            "a",
            work / "run",
            dict.fromkeys(RunRecord.__required_keys__) | {"key": text},
        )


def test_a_rerun_keeps_what_the_user_added_or_edited(tmp_path):
    store = Store(tmp_path)
    commit(store, "first")
    (tmp_path / "a/notes").mkdir()
    (tmp_path / "a/notes/monday.txt").write_text("mine")
    (tmp_path / "a/forecast.csv").write_text("edited")
    commit(store, "second")
    commit(store, "third")
    found = {
        str(path.relative_to(tmp_path / "a")): text
        for path, text in snapshot(tmp_path / "a").items()
    }
    del found["run.json"]
    assert found == {
        "forecast.csv": b"third",
        "forecast.edited.csv": b"edited",
        "notes/monday.txt": b"mine",
    }


def test_others_folders_indexes_and_debugging_are_left_alone(tmp_path):
    store = Store(tmp_path)
    (tmp_path / "a").mkdir()
    (tmp_path / "a/run.json").write_text("{}")
    (tmp_path / "index.html").write_text("my site")
    store.keep_failure("a", "partial").write_text("my debugging")
    with pytest.raises(InputError, match="not a run that"):
        store.current("a", "key")
    index.rebuild(store)
    store.keep_failure("a", "partial")
    store.forget_failure("a")
    assert sorted(map(Path.read_text, tmp_path.glob("[!.]*.*"))) == [
        "my debugging",
        "my site",
    ]


def test_a_disk_that_is_already_full_is_named(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(OSError, match="No space left"):
        commit(Store(tmp_path), "first")
