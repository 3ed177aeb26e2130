"""The two ends of a notebook: `start` checks its parameters, `Run.finish` writes its results."""

from __future__ import annotations

import ast
import base64
import gzip
import json
import os
import random
import re
import tempfile
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython import get_ipython
from IPython.display import display

from casebook import inputs, parameters, provenance, runtime
from casebook.errors import InputError
from casebook.ledger import Ledger

if TYPE_CHECKING:
    import pandas as pd

LEDGER = ".written.json"
# These keep a report under 3 MB.
PLAIN_DOWNLOAD_BYTES = 600_000
PACKED_DOWNLOAD_BYTES = 1_000_000
FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?!\d+(\.\d+)?$)")


def start(case: str, namespace: dict[str, Any]) -> Run:
    """Check and convert the notebook's parameters in place. Call it before the heavy imports.

    Libraries get one thread, or the notebook's `threads` parameter. The count changes the last
    digits of a result, so it must not follow the job count; and small models are fastest on one.
    """
    declared, injected = _find_parameters(namespace["In"])
    given = {n: namespace[n] for n in [*declared, *injected] if n in namespace}
    parameters.refuse_stale(declared, injected)
    values = parameters.resolve(declared, given)
    namespace.update(values)
    random.seed(values.get("seed"))
    if shell := get_ipython():
        shell.set_custom_exc((ImportError,), _explain_moved_names)
        shell.events.register("pre_run_cell", runtime.import_tensorflow_quietly)

    runtime.collect_garbage_seldom()
    os.environ.update(runtime.thread_settings(values.get("threads", 1)))

    folder = (
        values.get("output_dir")
        or f"reports/runs/{case}-{datetime.now():%Y%m%d-%H%M%S-%f}"
    )
    run = Run(Path(folder).expanduser())
    try:
        run.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=run.folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to {inputs.shown(folder)}: {error.strerror}."
        ) from None
    run.refuse_to_replace(["metrics.json"])
    # What a formula gave is not recorded: it may be a password from the environment.
    stated = {
        n: v for n, v in values.items() if n in injected or not declared[n].formula
    }
    stated.pop("output_dir", None)
    described = provenance.describe(case, declared, stated)
    _tell(f"Results go to {inputs.shown(run.folder)}", provenance=described)
    return run


def _explain_moved_names(
    shell: Any, kind: type, error: ImportError, trace: Any, tb_offset: int | None = None
) -> None:
    """A copy of a notebook from an earlier release gets one line, not a traceback."""
    if (error.name or "").startswith("casebook."):
        advice = InputError(
            f"This notebook imports from {error.name} what this Casebook does not have. If "
            "it is a copy from an earlier release, move it and its parameter files aside, "
            "and make new ones with `casebook init` or `casebook teach`."
        )
        shell.showtraceback((InputError, advice, None))
    else:
        shell.showtraceback((kind, error, trace), tb_offset=tb_offset)


def _find_parameters(
    history: list[str],
) -> tuple[dict[str, parameters.Parameter], list[str]]:
    """The latest parameters cell that the kernel ran, and the names papermill injected after it."""
    for position in reversed(range(len(history) - 1)):
        is_injected = history[position].startswith("# Parameters\n")
        if not is_injected and re.search(r"(?m)^output_dir\s*[:=]", history[position]):
            following = history[position + 1]
            assignments = (
                ast.parse(following).body
                if following.startswith("# Parameters")
                else []
            )
            names = [
                ast.unparse(a.targets[0])
                for a in assignments
                if isinstance(a, ast.Assign)
            ]
            injected = [name for name in names if not name.startswith("PAPERMILL_")]
            if unusable := [name for name in injected if not name.isidentifier()]:
                raise InputError(f"Unknown parameter {unusable[0]!r}.")
            return parameters.declared_in(history[position]), injected
    raise InputError(
        "Run the parameters cell first. It must declare `output_dir: str | None`."
    )


def _tell(text: str, **facts: Any) -> None:
    display({"text/plain": text}, raw=True, metadata={provenance.MARK: facts})


@dataclass
class Run:
    """Collects results, and writes them together at the end, so a failure leaves no mixture."""

    folder: Path
    files: dict[str, bytes] = field(default_factory=dict)
    downloads: dict[str, str] = field(default_factory=dict)

    def save_table(
        self, name: str, table: pd.DataFrame, download: bool = False
    ) -> None:
        """Save a CSV in which text stays text. With `download`, the page offers it too."""
        safe = table.rename(columns=_defuse)
        for column in safe.select_dtypes(exclude=["number", "bool"]):
            safe[column] = safe[column].map(
                {v: _defuse(v) for v in safe[column].unique()}
            )
        content = self.files[name] = safe.to_csv(
            index=False, lineterminator="\n"
        ).encode()
        if download and len(content) > PLAIN_DOWNLOAD_BYTES:
            name, content = f"{name}.gz", gzip.compress(content, 6, mtime=0)
        if download and len(content) <= PACKED_DOWNLOAD_BYTES:
            self.downloads[name] = base64.b64encode(content).decode()

    def save_model(self, name: str, model: Any) -> None:
        """Save a Keras model."""
        with tempfile.TemporaryDirectory() as scratch:
            model.save(Path(scratch, name))
            self.files[name] = Path(scratch, name).read_bytes()

    def finish(
        self,
        headline: str,
        title: str | None = None,
        day: date | None = None,
        **metrics: Any,
    ) -> None:
        """Write everything. `metrics` becomes metrics.json; `day` places the run in a sweep."""
        # Through text, to round away noise and to turn NaN into null.
        text = json.dumps(metrics, default=lambda value: value.tolist())
        tidy = json.loads(
            text, parse_float=lambda x: round(float(x), 6), parse_constant=_null
        )
        self.files["metrics.json"] = (
            json.dumps(tidy, indent=2, ensure_ascii=False).encode() + b"\n"
        )
        ledger = self.refuse_to_replace(list(self.files))
        with tempfile.TemporaryDirectory(
            dir=self.folder, prefix=".writing-"
        ) as scratch:
            for name, content in self.files.items():
                Path(scratch, name).write_bytes(content)
                ledger.note(name, Path(scratch, name))
            ledger.save(Path(scratch, LEDGER))
            for name in [*self.files, LEDGER]:
                Path(scratch, name).replace(self.folder / name)
        summary = {"headline": headline, "title": title, "day": parameters.plain(day)}
        _tell(headline, summary=summary, downloads=self.downloads)

    def refuse_to_replace(self, names: list[str]) -> Ledger:
        """Stop if a name is taken by a file that is not ours."""
        ledger = Ledger.load(self.folder, self.folder / LEDGER)
        for name in names:
            path = self.folder / name
            if path.exists() and not ledger.owns(name):
                raise InputError(
                    f"{inputs.shown(path)} exists, and no notebook wrote it in its present form. "
                    "Choose another output_dir."
                )
        return ledger


def _null(_: str) -> None:
    return None


def _defuse(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
