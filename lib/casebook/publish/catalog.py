"""Finds notebooks and parameter files. Those in the working folder win over the bundled ones."""

import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from casebook import inputs, parameters
from casebook.errors import InputError, suggestion

PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; a checkout keeps them at its root.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").exists() else PACKAGE.parents[1]
PATTERNS = ("notebooks/*.ipynb", "params/*.yaml")


@dataclass(frozen=True)
class Case:
    name: str
    path: Path

    @cached_property
    def source(self) -> str:
        return self.path.read_text("utf-8-sig", errors="replace")

    @cached_property
    def cells(self) -> list[dict[str, Any]]:
        try:
            notebook = json.loads(self.source)
            cells, kernel = (
                notebook["cells"],
                notebook["metadata"].get("kernelspec", {}),
            )
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{inputs.shown(self.path)} is not a Jupyter notebook."
            ) from None
        if (language := kernel.get("language", "python")).lower() != "python":
            raise InputError(
                f"{inputs.shown(self.path)} is in {language}. Casebook runs Python."
            )
        return [cell | {"source": "".join(cell["source"])} for cell in cells]

    @property
    def module_folders(self) -> list[Path]:
        """As under JupyterLab and papermill. A bundled notebook imports nothing of the user's."""
        is_installed = self.path.is_relative_to(
            BUNDLED
        ) and not Path.cwd().is_relative_to(BUNDLED)
        return [] if is_installed else [self.path.parent, Path.cwd()]

    @cached_property
    def declared(self) -> dict[str, parameters.Parameter]:
        tagged = [cell["source"] for cell in self.cells if "parameters" in tags(cell)]
        return parameters.declared_in(tagged[0]) if tagged else {}

    @property
    def takes_run_folder(self) -> bool:
        """An `output_dir` with a default, in a notebook that does not use `record`, is its own."""
        declared = self.declared.get("output_dir")
        is_unset = declared and declared.default is None and not declared.formula
        return bool(is_unset or (declared and "record.start" in self.source))

    @property
    def title(self) -> str:
        headings = [c["source"] for c in self.cells if c["cell_type"] == "markdown"]
        return headings[0].partition("\n")[0].strip("# ") if headings else self.name


def tags(cell: Any) -> list[str]:
    return cell.get("metadata", {}).get("tags", [])


def _by_name(pattern: str) -> dict[str, Path]:
    here = Path.cwd()
    local = here.parent if here.name == "notebooks" else here
    found = {
        path.stem: path for root in (BUNDLED, local) for path in root.glob(pattern)
    }
    return {
        name: path for name, path in sorted(found.items()) if not name.startswith(".")
    }


def cases() -> dict[str, Case]:
    return {name: Case(name, path) for name, path in _by_name(PATTERNS[0]).items()}


def parameter_files() -> dict[str, Path]:
    return _by_name(PATTERNS[1])


def case_named(name: str) -> Case:
    known = cases()
    if name not in known:
        raise InputError(
            f"Unknown case {name!r}. {suggestion(name, [*known, *parameter_files()])}"
        )
    return known[name]


def case_of(file: Path) -> Case:
    """The case that a parameter file is named after: `<case>.yaml` or `<case>-<variant>.yaml`."""
    matches = [
        case for name, case in cases().items() if f"{file.stem}-".startswith(f"{name}-")
    ]
    if not matches:
        raise InputError(
            f"The name of {file.name} does not start with a case. "
            f"Run it as: casebook run CASE -f {inputs.shown(file)}"
        )
    return max(matches, key=lambda case: len(case.name))


def variants_of(case: Case) -> list[str]:
    return [
        name
        for name, file in parameter_files().items()
        if name.startswith(f"{case.name}-") and case_of(file) == case
    ]


def copy_bundled(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks and parameter files. Returns the files written and those left alone."""
    written: list[Path] = []
    kept: list[Path] = []
    for source in sorted(
        path for pattern in PATTERNS for path in BUNDLED.glob(pattern)
    ):
        target = folder / source.relative_to(BUNDLED)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            kept.append(target)
        else:
            written.append(Path(shutil.copyfile(source, target)))
    return written, kept
