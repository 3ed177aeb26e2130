import statistics
from pathlib import Path

import nbformat
import pandas as pd
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks import inputs, measure

CASES = ("scotty", "mnist", "glass")


def _stock(notebook: Path, exporter: str, *options: str, cwd: Path) -> float:
    """Stock papermill, then stock nbconvert."""
    options = ("-k", "python3", "-l", "python", *options)
    executed = measure.python(
        "-m", "papermill", notebook, "out.ipynb", *options, cwd=cwd
    )
    rendered = measure.python("-m", "nbconvert", "--to", exporter, "out.ipynb", cwd=cwd)
    return executed.seconds + rendered.seconds


def reports(scratch: Path) -> None:
    """The three default reports, against the plain recipes through stock tools."""
    log, plain = inputs.log(scratch / "log.csv", 229_532), {}
    for case in CASES:
        cell = new_code_cell(
            f"from benchmarks.recipes import report\nreport('{case}', '{log}')"
        )
        nbformat.write(new_notebook(cells=[cell]), scratch / "plain.ipynb")
        plain[case] = _stock(scratch / "plain.ipynb", "html", cwd=scratch)
    together = measure.casebook("run", *CASES, "--force", cwd=scratch)
    measure.compare("the three reports", sum(plain.values()), together.seconds)
    print(f"  unchanged, so skipped: {measure.casebook('run', *CASES, cwd=scratch)}")
    for case in CASES:
        alone = measure.casebook("run", case, "--force", cwd=scratch)
        measure.compare(
            f"{case} alone ({alone.megabytes:,.0f} MB)", plain[case], alone.seconds
        )


def startup(scratch: Path) -> None:
    """Commands that should answer at once: the median of five."""
    for command in ("--help", "list", "run scotty -p asof 2017-11-25"):
        times = [
            measure.casebook(*command.split(), cwd=scratch).seconds for _ in range(5)
        ]
        print(f"  casebook {command}: {statistics.median(times):.2f} s")


def sweep(scratch: Path) -> None:
    """Five weekly dates with --each, against a loop of stock tools on the same notebook."""
    days = ["2017-11-04", "2017-11-11", "2017-11-18", "2017-11-25", "2017-12-02"]
    notebook = measure.ROOT / "notebooks/scotty.ipynb"
    loop = sum(
        _stock(notebook, "casebook", "-p", "as_of", day, cwd=scratch) for day in days
    )
    ours = measure.casebook(
        "run", "scotty", "--each", "as_of", ",".join(days), cwd=scratch
    )
    measure.compare("five dates", loop, ours.seconds)


def large_inputs(scratch: Path) -> None:
    """Whole reports on inputs far from the defaults."""
    areas = inputs.log(scratch / "areas.csv", 3_000_000, areas=500)
    year = inputs.log(scratch / "year.csv", 2_000_000, 20, days=365)
    pictures = inputs.pictures(scratch / "pictures", 2_000)
    numbers = inputs.table(scratch / "numbers.csv", 3_000)
    pd.read_csv(numbers).drop(columns="site").dropna().to_csv(numbers, index=False)
    work = {
        "500 areas": ("scotty", {"data": areas}),
        "a roster for them": (
            "demand",
            {"data": areas, "area_column": "src_area", "handle_minutes": 3},
        ),
        "a year": ("scotty", {"data": year}),
        "a lesson on that year": ("scotty-lesson", {"data": year}),
        "20,000 rows": ("glass", {"data": inputs.table(scratch / "table.csv", 20_000)}),
        "100,000 new rows": (
            "glass-predict",
            {
                "model": "20,000 rows/glass-*",
                "data": inputs.table(scratch / "new.csv", 100_000),
            },
        ),
        "a lesson on 2,300 rows": ("glass-lesson", {"data": numbers}),
        "2,000 pictures": ("mnist", {"predict": pictures}),
        "2,000 pictures as lines": ("postcodes-predict", {"data": pictures}),
    }
    for name, (case, parameters) in work.items():
        options = [word for pair in parameters.items() for word in ("-p", *pair)]
        cost = measure.casebook("run", case, *options, "--out", name, cwd=scratch)
        size = next(scratch.glob(f"{name}/*/report.html")).stat().st_size / 1e6
        print(f"  {name}: {cost}, a report of {size:.1f} MB", flush=True)
