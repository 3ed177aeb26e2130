"""What is known in advance, such as weather or prices: read, and matched to hours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.scotty.columns import only_column_of_dates
from casebook.cases.scotty.demand import DemandModel
from casebook.errors import InputError, check_limit, listing
from casebook.read.columns import kind_of, read_columns
from casebook.read.numbers import NumberColumn
from casebook.read.spellings import match_known
from casebook.read.table import Table, open_table
from casebook.read.times import read_times

MAX_ROWS = 2_000_000
MAX_CONDITIONS = 20
MAX_LEVELS = 20
REPEATS = 0.3  # of the rows; two for each time would make half
FEW_VALUES = 5
FEWEST_DAYS = 2  # on which a value was seen, for its effect to be told
RECENT_DAYS = 56
HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
# Keeps a condition's column apart from ours, whatever it is called.
PREFIX = "condition: "
BLANK = "(blank)"


@dataclass(frozen=True)
class Conditions:
    """With no file, there are no `columns`, and hours pass through unchanged."""

    values: pd.DataFrame  # `wall`, the local time; perhaps `area`; and the columns
    step: pd.Timedelta = HOUR  # how long a row holds for
    file: str = ""

    @property
    def columns(self) -> list[str]:
        return [name for name in self.values if name.startswith(PREFIX)]

    @property
    def names(self) -> list[str]:
        return [column.removeprefix(PREFIX) for column in self.columns]

    def added_to(self, hours: pd.DataFrame) -> pd.DataFrame:
        """The hours, with each condition. Where the table has no value, it is missing."""
        if not self.columns:
            return hours
        asked = pd.DataFrame(
            {"wall": _wall(hours["time"]), "area": hours["area"].astype(str)}
        )
        asked = asked.reset_index(drop=True).sort_values("wall", kind="stable")
        found = pd.merge_asof(
            asked,
            self.values,
            on="wall",
            by="area" if "area" in self.values else None,
            tolerance=self.step - pd.Timedelta(seconds=1),
        )
        found = found.set_axis(asked.index).sort_index().set_axis(hours.index)
        return pd.concat([hours, found[self.columns]], axis=1)

    def require_cover(self, history: pd.DataFrame, ahead: pd.DataFrame) -> None:
        """Refuse conditions that the models could not learn from, or that stop too soon."""
        for column, name in zip(self.columns, self.names):
            if history[column].isna().all():
                raise InputError(
                    f"{self.file} has no {name!r} for any hour of the history, so its effect "
                    "cannot be learned. Give the past conditions as well as those ahead."
                )
            per_day = ahead.groupby(["area", "day"], observed=True)[column]
            is_day_missing = per_day.transform("count") == 0
            is_last = ~ahead.duplicated("area", keep="last")
            lacking = ahead[is_day_missing | (is_last & ahead[column].isna())]
            if len(lacking):
                first = lacking.loc[lacking["time"].idxmin()]
                place = f" in {first['area']!r}" if "area" in self.values else ""
                raise InputError(
                    f"The conditions in {self.file} stop before the forecast ends, or skip a day: "
                    f"there is no {name!r}{place} for {first['time']:%Y-%m-%d %H:%M}. Give every "
                    "day's expected conditions, or set an earlier as_of or fewer horizon_days."
                )

    def notes(self, history: pd.DataFrame, ahead: pd.DataFrame) -> list[str]:
        """A sentence for each condition that has a word ahead which the history lacks."""
        notes = []
        for column in ahead[self.columns].select_dtypes("category"):
            seen = set(history[column].dropna().unique())
            if new := set(ahead[column].dropna()) - seen:
                notes.append(
                    f"The history never had {listing(sorted(new))} as its "
                    f"{column.removeprefix(PREFIX)}, so the forecast cannot allow for that."
                )
        return notes


def effects_of(
    conditions: Conditions,
    model: DemandModel,
    history: pd.DataFrame,
    ahead: pd.DataFrame,
) -> pd.Series:
    """How the total ahead changes with each change of one condition, as a share of it."""
    total = model.predict(ahead)["expected_requests"].sum()
    changes = {
        label: model.predict(changed)["expected_requests"].sum() / total - 1
        for column in (conditions.columns if total else [])
        for label, changed in _what_ifs(history, ahead, column).items()
    }
    return pd.Series(changes, name="Change in the total", dtype=float).rename_axis("If")


def _what_ifs(
    history: pd.DataFrame, ahead: pd.DataFrame, column: str
) -> dict[str, pd.DataFrame]:
    """The hours ahead, with one condition changed in each of a few ways, by their names.

    One with few values takes each in turn. Any other moves down and up by about its standard
    deviation in the last weeks, within the values that the history has.
    """
    name = column.removeprefix(PREFIX)
    seen = history[column].dropna()
    settings = {}
    if seen.dtype == "category" or seen.nunique() <= FEW_VALUES:
        days_seen = history.groupby(column, observed=True)["day"].nunique()
        for value in days_seen.index[days_seen >= FEWEST_DAYS]:
            text = value if isinstance(value, str) else f"{value:g}"
            settings[f"always {text}"] = pd.Series(value, ahead.index, seen.dtype)
    else:
        is_recent = history["day"] > history["day"].max() - RECENT_DAYS * DAY
        spread = np.nan_to_num(history[column][is_recent].std()) or seen.std()
        step = float(f"{spread:.1g}")
        for word, sign in (("lower", -1), ("higher", 1)):
            moved = ahead[column] + sign * step
            settings[f"{step:g} {word}"] = moved.clip(seen.min(), seen.max())
    return {
        f"{name}: {change}": ahead.assign(**{column: values})
        for change, values in settings.items()
    }


def read_conditions(
    source: str | None,
    areas: Sequence[str],
    timezone: str = "UTC",
    date_format: str | None = None,
    is_daily: bool = False,
) -> Conditions:
    """A column of times or days, perhaps one of areas, and conditions in all the others.

    For demand that `is_daily`, each day gets the mean of its numbers and its commonest words.
    """
    if not source:
        return Conditions(pd.DataFrame())
    table = open_table(source)
    cells = table.frame(MAX_ROWS)
    when = only_column_of_dates(table, "Conditions need one column of dates or times.")
    times, _ = read_times(cells.pop(when), timezone, date_format, table.name)
    keys = {"wall": _wall(times).dt.floor("D" if is_daily else "h")}
    if place := _column_of_areas(cells, areas):
        written = cells.pop(place).map(str)
        keys["area"] = written.map(match_known(written.unique(), areas)).astype(str)

    _refuse_repeats(times, keys, table)
    values = _one_row_for_each(pd.DataFrame(keys), _read_values(cells, table))
    distinct = values["wall"].drop_duplicates()
    is_by_day = not distinct.dt.hour.any()
    step = DAY if is_by_day else min(distinct.diff().median(), DAY)
    return Conditions(values, step, table.name)


def _refuse_repeats(times: pd.Series, keys: dict[str, pd.Series], table: Table) -> None:
    """Rows that mostly share their times belong to places or hours that we could not tell."""
    rows = pd.DataFrame(keys | {"wall": times}).dropna()
    if rows.duplicated().mean() >= REPEATS:
        raise InputError(
            f"{table.name} has several rows for each time. Write the date and the time of day in "
            "one column. If the rows are for places, one column must name every area of the data."
        )


def _wall(times: pd.Series) -> pd.Series:
    return times.dt.tz_localize(None).dt.as_unit("s")


def _column_of_areas(cells: pd.DataFrame, areas: Sequence[str]) -> str | None:
    """The column that names every area."""
    for name in cells:
        named = set(match_known(cells[name].map(str).unique(), areas).values())
        if named >= set(areas):
            return name
    return None


def _read_values(cells: pd.DataFrame, table: Table) -> pd.DataFrame:
    if cells.columns.empty:
        raise InputError(f"{table.name} has dates, but no conditions beside them.")
    check_limit(len(cells.columns), MAX_CONDITIONS, "conditions")
    columns = {name: NumberColumn(cells[name], table.name) for name in cells}
    kinds = {name: kind_of(column) for name, column in columns.items()}
    values = read_columns(columns, kinds).values
    for name, kind in kinds.items():
        if kind != "number" and values[name].nunique() > MAX_LEVELS:
            raise InputError(
                f"The condition {name!r} in {table.name} is not a number, and has over "
                f"{MAX_LEVELS} different values. Simplify it, or take it out."
            )
    words = [name for name, kind in kinds.items() if kind != "number"]
    # A blank is a value too, as in a column of campaigns on most days.
    values[words] = values[words].fillna(BLANK)
    return values.astype(dict.fromkeys(words, "category")).add_prefix(PREFIX)


def _one_row_for_each(keys: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    rows = pd.concat([keys, values], axis=1)
    merged = rows.groupby(list(keys))[list(values.select_dtypes("number"))].mean()
    for name in values.select_dtypes("category"):
        commonest_first = (
            rows.groupby([*keys, name], observed=True)
            .size()
            .sort_values(ascending=False, kind="stable")
        )
        chosen = commonest_first.reset_index(name).groupby(list(keys))[name].first()
        merged[name] = chosen
    return merged[list(values)].reset_index()
