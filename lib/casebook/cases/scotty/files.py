"""Our own CSV files: hourly.csv and forecast.csv on the way out, and a forecast coming back."""

from pathlib import Path

import pandas as pd

from casebook import inputs
from casebook.cases.scotty.columns import COUNT_COLUMNS, COVERAGE, HOURLY_COLUMNS
from casebook.errors import InputError
from casebook.read.cells import undefuse
from casebook.read.numbers import read_numbers
from casebook.read.spellings import key
from casebook.read.table import Table, open_table
from casebook.read.times import read_times

COLUMNS = [*HOURLY_COLUMNS, "probability"]
DEMAND_COLUMNS = ["src_area", "datetime", "requests"]
MAX_ROWS = 2_000_000


def _places_and_times(hours: pd.DataFrame) -> pd.DataFrame:
    codes, times = pd.factorize(hours["time"])
    texts = [time.isoformat() for time in times]
    if str(times.tz) == "UTC":
        texts = [text.replace("+00:00", "Z") for text in texts]
    return pd.DataFrame(
        {"src_area": hours["area"], "datetime": pd.Categorical.from_codes(codes, texts)}
    )


def _exported(hours: pd.DataFrame, verdict: str, *extra: str) -> pd.DataFrame:
    coverage = pd.Categorical.from_codes((~hours[verdict]).astype("int8"), COVERAGE)
    return _places_and_times(hours).assign(coverage=coverage, **hours[list(extra)])


def _with_count(table: pd.DataFrame, forecast: pd.DataFrame, name: str) -> pd.DataFrame:
    ends = forecast[[f"{name}_low", f"{name}_high"]]
    return table.assign(**{name: forecast[f"expected_{name}"]}, **ends)


def hourly_csv(known: pd.DataFrame, has_counts: bool) -> pd.DataFrame:
    """The rows of hourly.csv."""
    return _exported(known, "short", *(COUNT_COLUMNS if has_counts else ()))


def forecast_csv(forecast: pd.DataFrame) -> pd.DataFrame:
    """The rows of forecast.csv."""
    table = _exported(forecast, "flagged", "probability")
    for name in COUNT_COLUMNS if "expected_requests" in forecast else ():
        table = _with_count(table, forecast, name)
    return table.round(4)


def demand_csv(forecast: pd.DataFrame) -> pd.DataFrame:
    """The rows of forecast.csv, for demand alone."""
    table = _with_count(_places_and_times(forecast), forecast, "requests")
    return table.assign(**forecast.filter(["staff"])).round(4)


def read_forecasts(
    source: str, timezone: str, date_format: str | None = None, of_demand: bool = False
) -> list[pd.DataFrame]:
    """Each different forecast that a file name or glob matches, the earliest first."""
    paths = {inputs.checksum(path): path for path in inputs.matches(source)}
    read = read_demand_forecast if of_demand else read_forecast
    found = [read(path, timezone, date_format) for path in paths.values()]
    return sorted(found, key=lambda forecast: forecast["time"].min())


def read_demand_forecast(
    source: str | Path, timezone: str, date_format: str | None = None
) -> pd.DataFrame:
    """Columns `area`, `time` and `expected_requests`."""
    table = open_table(source, DEMAND_COLUMNS)
    cells = _cells(table, {name: table.find(name) for name in DEMAND_COLUMNS})
    requests = read_numbers(cells[["requests"]], table.name, usual_mark=".")["requests"]
    forecast = _hours_in(cells, table, timezone, date_format).assign(
        expected_requests=requests
    )
    return _checked(
        forecast, table, {"requests must be a number from 0": ~(requests >= 0)}
    )


def read_forecast(
    source: str | Path, timezone: str, date_format: str | None = None
) -> pd.DataFrame:
    """Columns `area`, `time`, `flagged` and `probability`; perhaps `expected_unserved`."""
    table = open_table(source, COLUMNS)
    positions = [table.find(name) for name in COLUMNS] if table.header else [1, 0, 2, 3]
    columns = dict(zip(COLUMNS, positions))
    if (at := table.find("unserved")) is not None:
        columns["expected_unserved"] = at
    cells = _cells(table, columns)
    numbers = read_numbers(
        cells.drop(columns=list(HOURLY_COLUMNS)), table.name, usual_mark="."
    )
    verdict = cells["coverage"].map(str).map(key)
    forecast = _hours_in(cells, table, timezone, date_format)
    forecast = forecast.assign(flagged=verdict == COVERAGE[0], **numbers)
    problems = {
        "probability must be from 0 to 1": ~numbers["probability"].between(0, 1),
        f"coverage must be {' or '.join(COVERAGE)}": ~verdict.isin(COVERAGE),
    }
    return _checked(forecast, table, problems)


def _cells(table: Table, positions: dict[str, int | None]) -> pd.DataFrame:
    if any(at is None or at >= len(table.columns) for at in positions.values()):
        raise InputError(
            f"{table.name} is not a forecast.csv: it needs {', '.join(positions)}."
        )
    cells = table.frame(MAX_ROWS).iloc[:, list(positions.values())]
    return cells.set_axis(list(positions), axis=1)


def _hours_in(
    cells: pd.DataFrame, table: Table, timezone: str, date_format: str | None
) -> pd.DataFrame:
    times, _ = read_times(cells["datetime"], timezone, date_format, table.name)
    return pd.DataFrame(
        {"area": cells["src_area"].map(str).map(undefuse), "time": times}
    )


def _checked(
    forecast: pd.DataFrame, table: Table, own_problems: dict[str, pd.Series]
) -> pd.DataFrame:
    forecast = forecast.drop_duplicates()
    problems = {
        "the time is missing": forecast["time"].isna(),
        **own_problems,
        "this hour already has another forecast": forecast.duplicated(["area", "time"]),
    }
    for problem, rows in problems.items():
        if rows.any():
            raise InputError(f"{table.name}, line {rows.idxmax()}: {problem}.")
    return forecast.reset_index(drop=True)
