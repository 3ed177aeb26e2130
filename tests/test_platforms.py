"""Windows and macOS, through stand-ins."""

import json
import os
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from conftest import casebook, write_notebook
from packaging.specifiers import SpecifierSet

import install
from casebook import cli, provenance
from casebook.publish import pdf, terminal
from casebook.publish.plan import plan


def test_windows_leaves_a_quoted_glob_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path, "tiny", parameters="data: File")
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).touch()
    planned = []
    monkeypatch.setattr(terminal, "publish", lambda jobs, *rest: planned.extend(jobs))
    monkeypatch.setattr(cli.signal, "signal", lambda *arguments: None)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["casebook", "run", "tiny", "-p", "data", "*.csv"])
    with pytest.raises(SystemExit):
        cli.main()
    assert [job.values["data"] for job in planned] == ["*.csv"]


def test_the_footers_command_has_the_quotes_of_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path, "tiny", parameters='a: str = ""\nb: str = ""\nc: str = ""')
    monkeypatch.setattr(provenance, "sys", SimpleNamespace(platform="win32"))
    (job,) = plan(
        ["tiny"], pairs=[("a", r"logs\x.csv"), ("b", "R&D 'x' y\\"), ("c", "p,q")]
    )
    assert job.provenance["command"] == (
        r"""casebook run tiny -p a logs\x.csv -p b "R&D 'x' y\\" -p c "p,q" """.strip()
    )


def test_a_folder_that_excel_holds_costs_neither_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path, "tiny", "print(open('word').read())")
    (job,) = plan(["tiny"])
    held, rename = tmp_path / "out" / job.name, Path.rename

    def refuse(source, target):
        if source == held:
            raise PermissionError(13, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", refuse)
    for word in ("FIRST", "SECOND"):
        (tmp_path / "word").write_text(word)
        assert terminal.publish([job], tmp_path / "out", 1, False, True) == 0
    assert "FIRST" in (held / "report.html").read_text()
    assert "SECOND" in Path(f"{held}-2/report.html").read_text()
    assert f"{job.name}-2/report.html" in capsys.readouterr().out
    assert f"{job.name}-2/report.html" in (tmp_path / "out/index.html").read_text()


def stand_in(path, code=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    target = (
        "target = next(a for a in sys.argv if 'print-to-pdf=' in a).partition('=')[2]"
    )
    path.write_text(f"#!{sys.executable}\nimport sys, time\n{target}\n{code}")
    path.chmod(0o755)
    return path


def test_a_failed_pdf_keeps_the_run_and_a_browser_that_never_exits_is_ended(tmp_path):
    write_notebook(
        tmp_path, "tiny", 'print(1, file=open("executions", "a"), flush=True)'
    )

    def run(code):
        chosen = {"CASEBOOK_BROWSER": str(stand_in(tmp_path / "chrome", code))}
        done = casebook(
            "run",
            "tiny",
            "--pdf",
            "--out",
            "out",
            cwd=tmp_path,
            env=os.environ | chosen,
            timeout=100,
        )
        return done, json.loads(next(tmp_path.glob("out/*/run.json")).read_text())[
            "files"
        ]

    done, files = run("open(target, 'w').write('%PDF-1.4 and then'); sys.exit(3)")
    assert done.returncode == 1 and "no PDF, since chrome exited with 3" in done.stderr
    assert "report.html" in files and "report.pdf" not in files
    done, files = run(
        "print('%PDF-1.4 and the rest', '%%EOF', file=open(target, 'w'), flush=True); time.sleep(999)"
    )
    assert done.returncode == 0 and "report.pdf" in files
    assert (tmp_path / "executions").read_text() == "1\n"


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("HOME", "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"),
    ],
)
def test_browsers_are_found_where_they_install(tmp_path, monkeypatch, variable, place):
    monkeypatch.delenv("CASEBOOK_BROWSER", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv(variable, str(tmp_path))
    browser = stand_in(tmp_path / place)
    assert pdf.find_browser() == str(browser)


@pytest.fixture
def installer(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(install, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(install, "BIN", tmp_path / ".venv/bin")
    return install


def fake_python(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 3.9", "needs Python 3.11 to 3.14"),
        ("echo 3.15", "needs Python 3.11 to 3.14"),
        (
            'case "$2" in *ensurepip*) exit 1;; esac; echo 3.12',
            "apt install python3.12-venv",
        ),
    ],
)
def test_a_python_that_will_not_do_gets_a_line_and_leaves_nothing(
    installer, tmp_path, monkeypatch, script, message
):
    monkeypatch.setattr(sys, "executable", fake_python(tmp_path / "python", script))
    with pytest.raises(SystemExit, match=message):
        installer.make_environment()
    assert not installer.VENV.exists()


def test_an_old_pythons_environment_gives_way_to_one_on_the_path(
    installer, tmp_path, monkeypatch
):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / f"python{installer.PYTHONS[0]}").symlink_to(
        os.path.realpath(sys.executable)
    )
    monkeypatch.setattr(
        sys, "executable", fake_python(installer.BIN / "python", "echo 3.9")
    )
    installer.make_environment()
    assert (
        installer.output_of(str(installer.BIN / "python"), installer.VERSION)
        in installer.PYTHONS
    )


def test_a_platform_without_tensorflow_is_named(monkeypatch):
    monkeypatch.setattr(install.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(install.platform, "machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match=r"TensorFlow has no wheel .* Darwin x86_64"):
        install.check_platform()


def test_the_installer_and_the_package_claim_the_same_pythons():
    claimed = SpecifierSet(metadata.metadata("casebook")["Requires-Python"])
    assert (
        list(claimed.filter(f"3.{minor}" for minor in range(6, 30))) == install.PYTHONS
    )
