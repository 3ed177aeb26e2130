"""From a command line to checked jobs. Nothing runs until every job has passed."""

import hashlib
import itertools
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

from casebook import inputs, parameters, provenance
from casebook.errors import InputError, check_limit
from casebook.parameters.files import read_parameter_file
from casebook.parameters.untyped import as_papermill
from casebook.publish import catalog

MAX_SWEEP = 1_000
Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Job:
    case: catalog.Case
    values: dict[str, Any]
    provenance: provenance.Provenance

    @property
    def name(self) -> str:
        """The run's folder: readable words, then a hash of its case, parameters and inputs."""
        described = self.provenance
        words = [self.case.name]
        for name in sorted(
            described["changed"], key=lambda name: name not in described["inputs"]
        ):
            text = parameters.as_text(described["parameters"][name])
            if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
                words.insert(1, text)
            elif name in described["inputs"]:
                words.append(Path(text).stem)
            elif len(name + text) < 20 and len(described["changed"]) < 5:
                words.append(f"{name}-{text}")
        slugs = [
            re.sub(r"[^a-z0-9]+", "-", word.lower()).strip("-")[:24]
            for word in words[:3]
        ]
        identity = _digest(
            [self.case.name, described["parameters"], described["inputs"]]
        )
        return "-".join([*(slug.strip("-") for slug in slugs if slug), identity[:8]])

    @property
    def injected(self) -> dict[str, Any]:
        """What papermill is to set: the values that differ from their defaults."""
        values = {name: parameters.plain(value) for name, value in self.values.items()}
        for name in self.provenance["inputs"]:
            values[name] = provenance.each_path(os.path.expanduser, values[name])
        declared = self.case.declared
        return {n: v for n, v in values.items() if not declared[n].is_default(v)}

    @property
    def input_paths(self) -> set[Path]:
        given = (
            self.provenance["parameters"][name] for name in self.provenance["inputs"]
        )
        sources = [
            s for each in given for s in (each if isinstance(each, list) else [each])
        ]
        return {
            Path(os.path.abspath(f))
            for source in sources
            for f in inputs.files_of(source)
        }

    @property
    def is_repeatable(self) -> bool:
        """False where a default is computed, as `date.today()` is."""
        return self.values.keys() == self.case.declared.keys()

    @property
    def key(self) -> str:
        """Changes with anything that could change the run's files."""
        cells = [
            (c["cell_type"], c["source"], catalog.tags(c), c.get("attachments"))
            for c in self.case.cells
        ]
        return _digest([self.provenance, cells, _library_digest(catalog.PACKAGE)])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@cache
def _library_digest(package: Path) -> str:
    files = [
        path.relative_to(package)
        for path in sorted(package.rglob("*"))
        if path.is_file()
    ]
    kept = [path for path in files if not {"__pycache__", "bundled"} & set(path.parts)]
    return _digest(
        [(path.as_posix(), inputs.checksum(package / path)) for path in kept]
    )


def plan(
    targets: Sequence[str] = (),
    files: Sequence[Path] = (),
    pairs: Pairs = (),
    sweeps: Pairs = (),
    texts: Pairs = (),
) -> list[Job]:
    """Later settings win: the target's own file, `-f` files, `-p` pairs, `-r` texts, sweeps."""
    settings: dict[str, Any] = {}
    for file in files:
        settings |= read_parameter_file(file)
    settings |= {name: as_papermill(text) for name, text in pairs} | dict(texts)
    axes = {name: list(map(as_papermill, sweep_values(text))) for name, text in sweeps}
    combinations = list(
        itertools.islice(itertools.product(*axes.values()), 10 * MAX_SWEEP)
    )
    check_limit(len(combinations), MAX_SWEEP, "runs in a sweep")

    if not targets:
        named = [
            name for name in catalog.cases() if files and files[0].stem.startswith(name)
        ]
        targets = [catalog.case_of(files[0]).name] if named else _runnable()
    jobs = {}
    for case, own in map(_target, targets):
        for combination in combinations:
            given = own | settings | dict(zip(axes, combination))
            if case.takes_run_folder and given.get("output_dir") not in (
                None,
                *parameters.NOTHING,
            ):
                raise InputError("casebook run sets output_dir itself. Use --out.")
            try:
                values = parameters.resolve(case.declared, given)
                parameters.refuse_stale(case.declared, given)
                stated = dict(values)
                if case.takes_run_folder:
                    stated.pop("output_dir", None)
                job = Job(
                    case, values, provenance.describe(case.name, case.declared, stated)
                )
            except InputError as error:
                raise InputError(f"{case.name}: {error}") from None
            jobs[job.name] = job
    return list(jobs.values())


def _runnable() -> list[str]:
    """The cases that need no parameter."""
    return [
        name
        for name, case in catalog.cases().items()
        if not any(parameter.is_required for parameter in case.declared.values())
    ]


def _target(text: str) -> tuple[catalog.Case, dict[str, Any]]:
    """A case's name, a variant's name such as `scotty-quick`, or a parameter file's path."""
    known = catalog.parameter_files()
    if text.lower().endswith((".yaml", ".yml")):
        path = Path(text).expanduser()
        if not path.exists() and path.parent.name == "params":
            # The manual's paths work outside a checkout too.
            path = known.get(path.stem, path)
        return catalog.case_of(path), read_parameter_file(path)
    if text in known:
        return catalog.case_of(known[text]), read_parameter_file(known[text])
    return catalog.case_named(text), {}


def sweep_values(text: str) -> list[str]:
    """`a,b,c`, or `FIRST..LAST` for dates a week apart, or `FIRST..LAST/DAYS`."""
    span = re.fullmatch(r"(\d{4}-[\d-]+)\.\.([\d-]*)(?:/(.*))?", text.strip())
    if not span:
        values = parameters.Parameter("--each", "list[str]", [], "").convert(text)
        if not (values and all(values)):
            raise InputError(f"--each {text!r} has an empty value.")
        return values
    first, last = map(
        parameters.Parameter("--each", "Day", None, "").convert, span.group(1, 2)
    )
    step = parameters.Parameter("--each step", "Count", 7, "").convert(span[3] or 7)
    if last < first:
        raise InputError(f"--each {text}: the last date comes before the first.")
    offsets = range(0, (last - first).days + 1, step)
    check_limit(len(offsets), MAX_SWEEP, "runs in a sweep")
    return [str(first + timedelta(offset)) for offset in offsets]
