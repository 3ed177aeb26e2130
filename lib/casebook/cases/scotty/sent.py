"""An earlier forecast.csv, to be scored against what happened."""

import pandas as pd

from casebook.cases.scotty.log import COVERAGE, HOURLY_COLUMNS
from casebook.errors import InputError
from casebook.read.numbers import with_numbers
from casebook.read.table import key, open_table, undefuse
from casebook.read.times import read_times

COLUMNS = [*HOURLY_COLUMNS, "probability"]
MAX_ROWS = 2_000_000


def read_forecast(
    source: str, timezone: str, date_format: str | None = None
) -> pd.DataFrame:
    """Columns `area`, `time`, `flagged` and `probability`."""
    table = open_table(source, COLUMNS)
    positions = [table.find(name) for name in COLUMNS] if table.header else [1, 0, 2, 3]
    if None in positions or len(table.columns) < len(COLUMNS):
        raise InputError(
            f"{table.name} is not a forecast.csv: it needs {', '.join(COLUMNS)}."
        )
    cells = table.frame(MAX_ROWS).iloc[:, positions].set_axis(COLUMNS, axis=1)
    risk = with_numbers(cells[["probability"]], table.name, numeric=True)["probability"]
    risk /= cells["probability"].str.endswith("%").map({True: 100, False: 1})
    verdict = cells["coverage"].map(key)
    forecast = pd.DataFrame(
        {
            "area": cells["src_area"].map(undefuse),
            "time": read_times(cells["datetime"], timezone, date_format, table.name),
            "flagged": verdict == COVERAGE[0],
            "probability": risk,
        }
    ).drop_duplicates()
    problems = {
        "probability must be from 0 to 1": ~risk.between(0, 1),
        f"coverage must be {' or '.join(COVERAGE)}": ~verdict.isin(COVERAGE),
        "this hour already has another forecast": forecast.duplicated(["area", "time"]),
    }
    for problem, rows in problems.items():
        if rows.any():
            raise InputError(f"{table.name}, line {rows.idxmax()}: {problem}.")
    return forecast.reset_index(drop=True)
