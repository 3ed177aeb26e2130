"""Times as people write them. The whole column settles the order of day and month."""

import re

import duckdb
import numpy as np
import pandas as pd

from casebook.errors import InputError
from casebook.read.cells import is_gap
from casebook.read.clocks import stamp_query

ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
LOOKS_LIKE_A_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.])\d\d?\2(\d\d){1,2})([ T,].*)?"
    rf"|(19|20)\d\d-(0\d|1[012])|([a-z]+,? )?(\d\d?\w*[ /-]{_MONTH}|{_MONTH} \d\d?\w*)"
    r"[, /-]+\d\d.{0,30}",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"0000-00-00|0001-01-01|9999-12-31")  # a database's "no time"


class UnreadableTime(Exception):
    """For the caller to find the file and line of `text`."""

    def __init__(self, text: str) -> None:
        self.text = text

    def at(self, where: str) -> InputError:
        if re.search(r":\d\d( ?[AP]M)? [A-Z]{3,5}\b", self.text):
            return InputError(
                f"{where}: {self.text[:60]!r} names a time zone that timezone does not "
                "use. Set timezone to the data's own, such as America/New_York."
            )
        return InputError(
            f"{where}: {self.text[:60]!r} is not a date and time. "
            "Mend it, or set date_format."
        )


def is_no_time(text: str) -> bool:
    return is_gap(text) or bool(_PLACEHOLDER.match(text))


def day_numbers(
    texts: list[str], date_format: str | None, file: str, usual_order: str = ""
) -> tuple[pd.Series, str]:
    """Each date as days since 1970, and the one order of day, month and year that reads all.

    `usual_order` is taken if it reads them all.
    """
    written = pd.Series(texts, texts, dtype=object)
    orders = [_order_of(date_format)] if date_format else ["dmy", "mdy"]
    short = written.str.extract(r"^(\d\d)\D\d\d\D(\d\d)$")
    if not date_format and short[1].nunique() > 2 >= short[0].nunique():
        orders = ["ymd"]  # 17-10-01, 17-10-02, 17-10-03 are days in a row, not years
    if not date_format and usual_order and _dates(written, usual_order).notna().all():
        orders = [usual_order]

    readings = {order: _dates(written, order) for order in orders}
    order = min(readings, key=lambda order: readings[order].isna().sum())
    dates = readings.pop(order)
    if dates.isna().any():
        raise UnreadableTime(min(dates.index[dates.isna()]))
    for other in readings.values():
        if other.notna().all() and (other != dates).any():
            raise InputError(
                f"{file}: {min(dates.index[other != dates])!r} may be day first or month "
                "first, and no date in the column settles it. "
                "Set date_format to day-first or month-first."
            )
    if readings and all(other.equals(dates) for other in readings.values()):
        order = ""  # both orders give these dates, so they show neither
    days = (dates - pd.Timestamp(0)).dt.days
    return days, order


def instants(
    stamps: pd.DataFrame, days: pd.Series, timezone: str, file: str
) -> pd.DatetimeIndex:
    """Each row's time, from the columns of `stamp_query` and the `day_numbers` of `day`.

    A clock time that happens twice is taken as the first; one that is skipped, as the next.
    """
    written = stamps["day"].astype("category").cat
    starts = np.append(days.reindex(written.categories, fill_value=0), 0)  # NULL is -1
    seconds = stamps["seconds"].fillna(0).to_numpy("int64")
    seconds = seconds + 86_400 * starts[written.codes].astype("int64")
    _refuse_swapped(np.unique(seconds[written.codes < 0] // 86_400), days, file)
    naive = pd.to_datetime(seconds, unit="s")
    local = naive.tz_localize(
        timezone, ambiguous=np.ones(len(naive), bool), nonexistent="shift_forward"
    )
    absolute = naive.tz_localize("UTC").tz_convert(timezone)
    return local.where(~stamps["absolute"], absolute).as_unit("s")


def start_of_hour(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Unlike `floor`, this keeps apart the two hours of a night when the clocks go back."""
    past_the_hour = pd.to_timedelta(60 * times.minute + times.second, unit="s")
    return (times - past_the_hour).as_unit("s")


def read_times(
    cells: pd.Series,
    timezone: str,
    date_format: str | None,
    file: str,
    usual_order: str = "",
) -> tuple[pd.Series, str]:
    """The times in a column that is indexed by line, and the order of their dates."""
    cells = cells.map(str)
    texts = pd.Series([t for t in cells.unique() if not is_no_time(t)], dtype="str")
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'UTC'")
        database.register("texts", texts.to_frame("time"))
        rows = "SELECT time::VARCHAR AS time FROM texts"
        stamps = database.sql(stamp_query(rows, date_format, timezone)).df()
    try:
        written = list(stamps["day"].dropna().unique())
        days, order = day_numbers(written, date_format, file, usual_order)
    except UnreadableTime as error:
        text = stamps["time"][stamps["day"] == error.text].iloc[0]
        raise error.at(f"{file}, line {(cells == text).idxmax()}") from None
    times = pd.Series(instants(stamps, days, timezone, file), stamps["time"])
    return times.reindex(cells).set_axis(cells.index).rename(cells.name), order


def _order_of(date_format: str) -> str:
    if date_format in ORDERS:
        return ORDERS[date_format]
    letters = "".join(re.findall(r"%-?([dmbByY])", date_format))
    letters = letters.lower().replace("b", "m")
    if sorted(letters) != ["d", "m", "y"]:
        raise InputError(
            f"date_format {date_format!r} must be day-first, month-first, year-first, "
            "or a pattern such as %d/%m/%Y %H:%M."
        )
    return letters


def _dates(texts: pd.Series, order: str) -> pd.Series:
    """Dates in figures are read strictly in this order; pandas would swap one to fit."""
    figures = texts.str.replace(r"^[A-Za-z]+,? (?=\d+[./-]\d)", "", regex=True)
    figures = figures.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
    figures = figures.str.replace(r"[\s./-]+", "-", regex=True).str.strip("-")
    ordered = "-".join(f"%{letter}" for letter in order)
    is_named = texts.str.fullmatch(rf"(?i)(?=.*{_MONTH})\D*\d+\D+\d+\D*")
    found = pd.to_datetime(
        texts.where(is_named), "coerce", yearfirst=order[0] == "y", format="mixed"
    ).dt.as_unit("s")
    for pattern in (ordered.replace("y", "Y"), ordered, "%Y-%m-%d", "%Y-%m"):
        found = found.fillna(pd.to_datetime(figures, "coerce", format=pattern))
    return found.where(found.dt.year.between(1900, 2199))


def _refuse_swapped(iso_days: np.ndarray, days: pd.Series, file: str) -> None:
    """A spreadsheet with another locale makes dates of days 1 to 12, the wrong way round."""
    is_text = days.index.astype(str).str.fullmatch(r"\d\d?\D\d\d?\D\d+")
    texts = pd.to_datetime(days[is_text].to_numpy(), unit="D")
    dates = pd.to_datetime(np.union1d(iso_days, days[~is_text]), unit="D")
    if texts.empty or dates.empty or dates.day.max() > 12 or texts.day.min() <= 12:
        return
    swapped = pd.to_datetime(dates.strftime("%Y-%d-%m"))
    as_read, mended = (texts.union(d.as_unit("s")) for d in (dates, swapped))
    if mended.max() - mended.min() < as_read.max() - as_read.min():
        raise InputError(
            f"{file} mixes dates with dates written as text, such as "
            f"{days.index[is_text][0]!r}. A spreadsheet seems to have swapped day and month "
            "in days 1 to 12. Export it again, without opening it in a spreadsheet."
        )
