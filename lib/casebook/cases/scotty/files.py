"""Our own CSV files: hourly.csv and forecast.csv on the way out, and a forecast coming back."""

from pathlib import Path

import pandas as pd

from casebook import inputs
from casebook.cases.scotty.columns import COUNT_COLUMNS, COVERAGE, HOURLY_COLUMNS
from casebook.errors import InputError
from casebook.read.cells import undefuse
from casebook.read.numbers import read_numbers
from casebook.read.spellings import key
from casebook.read.table import open_table
from casebook.read.times import read_times

COLUMNS = [*HOURLY_COLUMNS, "probability"]
MAX_ROWS = 2_000_000


def _exported(hours: pd.DataFrame, verdict: str, *extra: str) -> pd.DataFrame:
    codes, times = pd.factorize(hours["time"])
    texts = [time.isoformat() for time in times]
    if str(times.tz) == "UTC":
        texts = [text.replace("+00:00", "Z") for text in texts]
    named = {
        "src_area": hours["area"],
        "datetime": pd.Categorical.from_codes(codes, texts),
        "coverage": pd.Categorical.from_codes(
            (~hours[verdict]).astype("int8"), COVERAGE
        ),
    }
    return pd.DataFrame(named | {name: hours[name] for name in extra})


def hourly_csv(known: pd.DataFrame, has_counts: bool) -> pd.DataFrame:
    """The rows of hourly.csv."""
    return _exported(known, "short", *(COUNT_COLUMNS if has_counts else ()))


def forecast_csv(forecast: pd.DataFrame) -> pd.DataFrame:
    """The rows of forecast.csv."""
    table = _exported(forecast, "flagged", "probability")
    for name in COUNT_COLUMNS if "expected_requests" in forecast else ():
        table[name] = forecast[f"expected_{name}"]
        table[[f"{name}_low", f"{name}_high"]] = forecast[
            [f"{name}_low", f"{name}_high"]
        ]
    return table.round(4)


def read_forecasts(
    source: str, timezone: str, date_format: str | None = None
) -> list[pd.DataFrame]:
    """Each different forecast that a file name or glob matches, the earliest first."""
    paths = {inputs.checksum(path): path for path in inputs.matches(source)}
    found = [read_forecast(path, timezone, date_format) for path in paths.values()]
    return sorted(found, key=lambda forecast: forecast["time"].min())


def read_forecast(
    source: str | Path, timezone: str, date_format: str | None = None
) -> pd.DataFrame:
    """Columns `area`, `time`, `flagged` and `probability`; perhaps `expected_unserved`."""
    table = open_table(source, COLUMNS)
    positions = [table.find(name) for name in COLUMNS] if table.header else [1, 0, 2, 3]
    if None in positions or len(table.columns) < len(COLUMNS):
        raise InputError(
            f"{table.name} is not a forecast.csv: it needs {', '.join(COLUMNS)}."
        )
    columns = dict(zip(COLUMNS, positions))
    if (at := table.find("unserved")) is not None:
        columns["expected_unserved"] = at
    cells = table.frame(MAX_ROWS).iloc[:, list(columns.values())]
    cells = cells.set_axis(list(columns), axis=1)
    figures = cells.drop(columns=list(HOURLY_COLUMNS))
    numbers = read_numbers(figures, table.name, usual_mark=".")
    risk = numbers.pop("probability")
    verdict = cells["coverage"].map(str).map(key)
    times, _ = read_times(cells["datetime"], timezone, date_format, table.name)
    forecast = pd.DataFrame(
        {
            "area": cells["src_area"].map(str).map(undefuse),
            "time": times,
            "flagged": verdict == COVERAGE[0],
            "probability": risk,
            **numbers,
        }
    ).drop_duplicates()
    problems = {
        "the time is missing": forecast["time"].isna(),
        "probability must be from 0 to 1": ~risk.between(0, 1),
        f"coverage must be {' or '.join(COVERAGE)}": ~verdict.isin(COVERAGE),
        "this hour already has another forecast": forecast.duplicated(["area", "time"]),
    }
    for problem, rows in problems.items():
        if rows.any():
            raise InputError(f"{table.name}, line {rows.idxmax()}: {problem}.")
    return forecast.reset_index(drop=True)
