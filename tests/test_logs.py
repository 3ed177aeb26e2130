import gzip
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import pytest
from conftest import real
from hypothesis import given
from hypothesis import strategies as st
from test_tables import saved, text, workbook

from casebook.cases.scotty import grid as hours
from casebook.cases.scotty import simulator
from casebook.cases.scotty.log import read_log
from casebook.cases.scotty.sent import read_forecast
from casebook.errors import InputError

HEADER = ["start_time", "src_area", "status"]
START = datetime(2017, 10, 10)
AREAS = ["007", "NA", "1e3", "Kadıköy"]
REQUESTS = [
    (
        START + timedelta(minutes=20 * i),
        AREAS[i % 4],
        "nodrivers" if i % 7 == 0 else "confirmed",
    )
    for i in range(72 * 5)
]


def log_text(
    requests=REQUESTS,
    spell=lambda t: f"{t:%Y-%m-%dT%H:%M:%SZ}",
    header=HEADER,
    **dialect,
):
    return text(
        [*([header] if header else []), *([spell(t), a, s] for t, a, s in requests)],
        **dialect,
    )


def tally(log):
    return {
        (t.replace(tzinfo=None), a, s): n
        for a, t, s, n in log.counts.itertuples(index=False)
    }


def naive(requests=REQUESTS):
    return Counter((t.replace(minute=0, second=0), a, s) for t, a, s in requests)


def serial(time):
    return (time - datetime(1899, 12, 30)) / timedelta(days=1)


SPELLINGS = {
    "local ISO": lambda t: f"{t:%Y-%m-%d %H:%M}",
    "offset": lambda t: f"{t + timedelta(hours=5.5):%Y-%m-%dT%H:%M:%S}.250+05:30",
    "short offset": lambda t: f"{t - timedelta(hours=4):%Y-%m-%d %H:%M:%S}-04",
    "spaced offset": lambda t: f"{t + timedelta(hours=3):%Y-%m-%d %H:%M:%S} +0300",
    "ISO with PM": lambda t: f"{t:%Y-%m-%d %I:%M:%S %p}",
    "day first": lambda t: f"{t:%d.%m.%Y %H:%M}",
    "month first": lambda t: f"{t.month}/{t.day}/{t:%y %I:%M %p}",
    "mixed": lambda t: (
        f"{t:%d/%m/%Y %H:%M}" if t.day < 13 else f"{t:%d-%m-%Y %H:%M:%S}"
    ),
    "year first": lambda t: f"{t:%y-%m-%d %H:%M}",
    "month names": lambda t: f"{t:%a, %b %d, %Y %H:%M}",
    "no time at midnight": lambda t: f"{t:%d/%m/%Y %H:%M}".removesuffix(" 00:00"),
    "spreadsheet": lambda t: f"{serial(t):.8f}",
    "epoch": lambda t: int(t.replace(tzinfo=UTC).timestamp()),
    "epoch milliseconds": lambda t: int(t.replace(tzinfo=UTC).timestamp()) * 1000,
}
FILES = {name: log_text(spell=spell) for name, spell in SPELLINGS.items()} | {
    "backwards": log_text(REQUESTS[::-1]),
    "no header": log_text(header=None),
    "gzip": gzip.compress(log_text().encode()),
    "UTF-16 with tabs": log_text(delimiter="\t").encode("utf-16"),
    "title, case and spaces": "Requests\n\n"
    + log_text(header=["Start Time", " SRC_AREA", "STATUS"]).replace(",", " , "),
    "mixed line endings": log_text().replace("confirmed\n", "confirmed\r\n"),
    "joined exports": log_text(REQUESTS[:100]) + log_text(REQUESTS[100:]),
    "empty rows": log_text().replace("nodrivers\n", "nodrivers\n,,\n\n"),
    "xlsx": workbook([HEADER, *REQUESTS]),
}


@pytest.mark.parametrize("variant", FILES)
def test_saved_variants(tmp_path, variant):
    log = read_log(saved(tmp_path, FILES[variant], "it's [a] log.csv"))
    assert (tally(log), log.rows) == (naive(), len(REQUESTS))


def test_parquet_and_a_separate_time_of_day(tmp_path):
    frame = pd.DataFrame(REQUESTS, columns=HEADER)
    duckdb.from_df(frame).to_parquet(str(tmp_path / "log.parquet"))
    assert tally(read_log(tmp_path / "log.parquet")) == naive()
    rows = [
        ["Date", "Time", *HEADER[1:]],
        *([t.date(), t.time(), a, s] for t, a, s in REQUESTS),
    ]
    assert tally(read_log(saved(tmp_path, text(rows)), "Date,Time")) == naive()
    with pytest.raises(InputError, match="no time of day"):
        read_log(saved(tmp_path, text(rows)), "Date")


def test_an_ambiguous_column_asks_for_date_format(tmp_path):
    early = [(t - timedelta(days=8), a, s) for t, a, s in REQUESTS]
    path = saved(tmp_path, log_text(early, SPELLINGS["day first"]))
    with pytest.raises(InputError, match="date_format"):
        read_log(path)
    for date_format in ("day-first", "%d.%m.%Y %H:%M", "%d.%m.%Y"):
        assert tally(read_log(path, date_format=date_format)) == naive(early)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2017-10-12T00:00:00Z,a", "line 362: 2 values"),
        ("2017-10-12T00:00:00Z,a,b,c", "line 362: 4 values"),
        ("2017-13-45T00:00:00Z,a,b", "line 362: '2017-13-45"),
        ("2017-10-12 25:00,a,b", "line 362"),
        ("soon,a,b", "line 362: 'soon'"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"table.csv, {message}"):
        read_log(saved(tmp_path, f"{log_text()}{line}\n{log_text(header=None)}"))


def test_incomplete_rows_are_counted(tmp_path):
    log = read_log(
        saved(
            tmp_path,
            log_text() + ",a,b\nNA,a,b\n2017-10-12 10:00,,b\n2017-10-12 10:00,a,\n",
        )
    )
    assert (log.incomplete, log.duplicates, tally(log)) == (
        {"time": 2, "area": 1, "status": 1},
        0,
        naive(),
    )


@pytest.mark.parametrize("with_id", [False, True])
def test_overlapping_exports_count_each_request_once(tmp_path, with_id):
    twins = [
        request for request in REQUESTS for _ in "ab"
    ]  # two riders in the same second
    rows = [[*[number] * with_id, *request] for number, request in enumerate(twins)]
    for name, part in {"a.csv": rows[:400], "b.csv": rows[300:], "c.csv": []}.items():
        saved(tmp_path, text([["id"] * with_id + HEADER, *part]), name)
    log = read_log(tmp_path / "*.csv")
    assert (tally(log), log.rows, log.duplicates) == (naive(twins), 820, 100)


def grid_of(tmp_path, requests, timezone="UTC", **options):
    path = saved(tmp_path, log_text(requests, datetime.isoformat))
    return hours.hourly_grid(read_log(path, timezone=timezone), **options)


def heartbeat(start, count):
    """A request every hour, so that every day is known and whole."""
    return [
        (start + timedelta(hours=hour), "always", "confirmed") for hour in range(count)
    ]


requests = st.lists(
    st.tuples(
        st.integers(0, 4 * 1440 - 1).map(
            lambda minutes: START + timedelta(minutes=minutes)
        ),
        st.sampled_from(AREAS),
        st.sampled_from(["confirmed", "nodrivers", " NoDrivers"]),
    ),
    max_size=150,
)


@given(requests, st.integers(1, 2), st.sampled_from([0, 0.6]))
def test_the_hourly_table_equals_a_naive_count(tmp_path_factory, drawn, least, share):
    log = [*heartbeat(START, 96), *drawn, *drawn[:20], (START, "always", "nodrivers")]
    expected = {}
    for area in {area for _, area, _ in log}:
        own = [(t.replace(minute=0), s) for t, a, s in log if a == area]
        for hour, _, _ in heartbeat(START, 96):
            if hour >= min(own)[0]:
                statuses = [status for time, status in own if time == hour]
                lost = sum(status != "confirmed" for status in statuses)
                expected[area, hour] = (
                    len(statuses),
                    lost,
                    lost >= least and lost >= share * len(statuses),
                )
    found = grid_of(
        tmp_path_factory.mktemp("log"),
        log,
        min_unserved=least,
        min_unserved_share=share,
    ).history
    assert {
        (r.area, r.time.replace(tzinfo=None)): (r.requests, r.unserved, r.short)
        for r in found.itertuples()
    } == expected


@given(requests)
def test_nothing_after_as_of_reaches_the_history(tmp_path_factory, drawn):
    later = [
        (t + timedelta(days=5), f"{a}{len(s) % 2 * ' new'}", s) for t, a, s in drawn
    ]
    a, b = (
        grid_of(
            tmp_path_factory.mktemp("log"), REQUESTS + extra, as_of=date(2017, 10, 14)
        )
        for extra in ([], later)
    )
    pd.testing.assert_frame_equal(a.history, b.history)
    pd.testing.assert_frame_equal(a.statuses, b.statuses)


def test_missing_and_partial_days_are_unknown(tmp_path):
    grid = grid_of(tmp_path, [r for r in REQUESTS[:-40] if r[0].day != 11])
    assert (grid.as_of, grid.partial_days, grid.missing_days) == (
        date(2017, 10, 13),
        [date(2017, 10, 14)],
        1,
    )
    assert sorted(set(grid.history["day"].dt.day)) == [10, 12, 13]
    assert grid.later.empty
    asked = grid_of(tmp_path, REQUESTS[:-40], as_of=date(2017, 10, 14))
    assert asked.history["day"].max().day == 13


@pytest.mark.parametrize(
    ("change", "length"), [(date(2013, 3, 10), 23), (date(2013, 11, 3), 25)]
)
def test_days_when_the_clocks_change(tmp_path, change, length):
    zone = ZoneInfo("America/New_York")
    start = datetime.combine(
        change - timedelta(3), datetime.min.time(), zone
    ).astimezone(UTC)
    log = [*heartbeat(start, 96 + length), (start, "always", "nodrivers")]
    grid = grid_of(tmp_path, log, zone.key, as_of=change)
    assert grid.history.groupby("day").size().tolist() == [24, 24, 24, length]
    ahead = hours.hours_ahead(
        grid_of(tmp_path, log, zone.key, as_of=change - timedelta(1)), 1
    )
    written = hours.for_export(ahead.assign(flagged=True), "flagged")["datetime"]
    assert written.nunique() == length
    assert {text[-6:] for text in written} == {"-04:00", "-05:00"}


def test_a_half_hour_zone(tmp_path):
    path = saved(
        tmp_path, log_text([(START + timedelta(minutes=m), "a", "x") for m in (29, 30)])
    )
    assert [
        f"{t:%H:%M}" for t in read_log(path, timezone="Asia/Kolkata").counts["time"]
    ] == [
        "05:00",
        "06:00",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unserved": ["nodriver"]}, "matches no status. The log has .*'nodrivers'"),
        ({"areas": ["7"]}, "Unknown area '7'. The data has '007'"),
        ({"as_of": date(2018, 1, 1)}, "runs from 2017-10-10 to 2017-10-14"),
        ({"as_of": date(2017, 10, 11)}, "Too little history: 2"),
    ],
)
def test_refusals_say_what_was_found(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        grid_of(tmp_path, REQUESTS, **options)


def test_an_hourly_table_leaves_gaps_unknown_and_refuses_contradictions(tmp_path):
    rows = [
        ["a", f"2017-10-0{day}T05:00:00Z", word]
        for day, word in enumerate(
            ["Sufficient", "NA", "insufficient", "sufficient"], 1
        )
    ]
    table = [["src_area", "datetime", "coverage"], *rows, rows[0]]
    assert hours.hourly_grid(read_log(saved(tmp_path, text(table)))).history[
        "short"
    ].tolist() == [
        False,
        True,
        False,
    ]
    with pytest.raises(InputError, match="both sufficient and insufficient"):
        read_log(saved(tmp_path, text([*table, [*rows[0][:2], "insufficient"]])))


def test_a_forecast_resaved_by_a_spreadsheet(tmp_path):
    content = "src_area;datetime;coverage;probability\n'=1+1;13.12.2017 05:00;insufficient;0,75\n"
    (row,) = read_forecast(saved(tmp_path, content), "UTC").itertuples(index=False)
    assert tuple(row) == ("=1+1", pd.Timestamp("2017-12-13 05:00Z"), True, 0.75)


def test_the_bundled_flights_match_their_source():
    log = read_log(
        "flights", "scheduled", "airport", "outcome", timezone="America/New_York"
    )
    history = hours.hourly_grid(log, ["late", "cancelled"]).history
    assert (log.rows, history["unserved"].sum(), round(history["short"].mean(), 2)) == (
        336_776,
        35_314,
        0.42,
    )


def test_the_simulator_has_the_real_logs_shape():
    log = simulator.simulate(1)
    assert (len(log.columns), (log["start_time"] < "2017-12-03").sum()) == (16, 229_532)
    assert log["start_time"].max().date() == date(2017, 12, 30)
    assert log.equals(simulator.simulate(1))


def test_real_logs():
    uber = read_log(
        real("logs/Uber Request Data.csv"), "Request timestamp", "Pickup point"
    )
    grid = hours.hourly_grid(uber, ["no cars available"])
    assert (grid.as_of, len(grid.history), grid.history["unserved"].sum()) == (
        date(2016, 7, 15),
        240,
        2650,
    )
    scotty = hours.hourly_grid(read_log(real("scotty/hourly-coverage.csv"))).history
    assert (len(scotty), scotty["short"].sum()) == (3630, 1964)


def test_a_few_stray_rows_do_not_make_a_known_day(tmp_path):
    strays = [
        (datetime(year, 6, 3, 23, 31), "007", "confirmed") for year in (2009, 2018)
    ]
    spill = [(datetime(2017, 10, 11, 0, 0, 3), "007", "confirmed")]
    grid = grid_of(tmp_path, [r for r in REQUESTS if r[0].day != 11] + strays + spill)
    assert (grid.as_of, len(grid.partial_days), grid.missing_days) == (
        date(2017, 10, 14),
        3,
        0,
    )
    assert sorted(set(grid.history["day"].dt.day)) == [10, 12, 13, 14]


def test_a_date_at_midnight_is_not_a_time_of_day(tmp_path):
    rows = [[f"{t:%Y-%m-%d} 00:00:00", t.time(), a, s] for t, a, s in REQUESTS]
    path = saved(tmp_path, text([["Date", "Time", *HEADER[1:]], *rows]))
    assert tally(read_log(path, "Date,Time")) == naive()
    with pytest.raises(InputError, match="no time of day"):
        read_log(path, "Date")
