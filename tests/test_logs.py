import gzip
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT, real
from hypothesis import given
from hypothesis import strategies as st
from test_tables import saved, text, workbook

from casebook.cases.scotty import files, simulator
from casebook.cases.scotty.files import read_forecast
from casebook.cases.scotty.grid import hourly_grid
from casebook.cases.scotty.log import read_log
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
        for a, t, s, n, *_ in log.counts.itertuples(index=False)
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
    "ctime": lambda t: t.ctime(),
    "Apache": lambda t: f"{t:%d/%b/%Y:%H:%M:%S} +0000",
    "JavaScript": lambda t: (
        f"{t + timedelta(hours=2):%a %b %d %Y %H:%M:%S} GMT+0200 (CEST)"
    ),
    "digits alone": lambda t: f"{t:%Y%m%d%H%M}",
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
    "line endings that change late": log_text(REQUESTS[:350])
    + log_text(REQUESTS[350:], header=None, lineterminator="\r\n"),
    "a line of spaces and an end mark": log_text() + "  \n\x1a",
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
            log_text()
            + ",a,b\nNA,a,b\n0000-00-00 00:00:00,a,b\n2017-10-12 10:00,,b\n2017-10-12 10:00,a,\n",
        )
    )
    assert (log.incomplete, log.duplicates, tally(log)) == (
        {"time": 3, "area": 1, "status": 1},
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
    return hourly_grid(read_log(path, timezone=timezone), **options)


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
    ).known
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
    assert (grid.as_of, grid.strays) == (date(2017, 10, 13), 32)
    assert sorted(set(grid.history["day"].dt.day)) == [10, 12, 13]
    assert grid.later.empty
    asked = grid_of(tmp_path, REQUESTS[:-40], as_of=date(2017, 10, 14))
    begun = asked.history[asked.history["day"] == "2017-10-14"]
    assert (begun["requests"].sum(), begun["hour"].max()) == (32, 10)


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
    ahead = grid_of(tmp_path, log, zone.key, as_of=change - timedelta(1)).ahead(1)
    written = files.forecast_csv(ahead.assign(flagged=True, probability=1))["datetime"]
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
    assert hourly_grid(read_log(saved(tmp_path, text(table)))).history[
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
    history = hourly_grid(log, ["late", "cancelled"]).known
    assert (log.rows, history["unserved"].sum(), round(history["short"].mean(), 2)) == (
        336_776,
        35_314,
        0.42,
    )


def test_the_simulator_has_the_real_logs_shape():
    log = simulator.simulate(1)
    assert (len(log.columns), (log["start_time"] < "2017-12-03").sum()) == (3, 229_532)
    assert log["start_time"].max().date() == date(2017, 12, 30)
    assert log.equals(simulator.simulate(1))


def test_real_logs():
    uber = read_log(
        real("logs/Uber Request Data.csv"), "Request timestamp", "Pickup point"
    )
    grid = hourly_grid(uber, ["no cars available"])
    assert (grid.as_of, len(grid.history), grid.history["unserved"].sum()) == (
        date(2016, 7, 15),
        240,
        2650,
    )
    scotty = hourly_grid(read_log(real("scotty/hourly-coverage.csv"))).history
    assert (len(scotty), scotty["short"].sum()) == (3630, 1964)


def test_a_few_stray_rows_do_not_make_a_known_day(tmp_path):
    strays = [
        (datetime(year, 6, 3, 23, 31), "007", "confirmed") for year in (2009, 2018)
    ]
    spill = [(datetime(2017, 10, 11, 0, 0, 3), "007", "confirmed")]
    grid = grid_of(tmp_path, [r for r in REQUESTS if r[0].day != 11] + strays + spill)
    assert (grid.as_of, grid.strays) == (date(2017, 10, 14), 1)
    early = grid.known[grid.known["day"] < "2017-10-10"]
    assert (len(early), early["requests"].sum()) == (1, 1)
    assert sorted(set(grid.history.query("hour > 0")["day"].dt.day)) == [10, 12, 13, 14]


def test_a_date_at_midnight_is_not_a_time_of_day(tmp_path):
    rows = [[f"{t:%Y-%m-%d} 00:00:00", t.time(), a, s] for t, a, s in REQUESTS]
    path = saved(tmp_path, text([["Date", "Time", *HEADER[1:]], *rows]))
    assert tally(read_log(path, "Date,Time")) == naive()
    with pytest.raises(InputError, match="no time of day"):
        read_log(path, "Date")


def test_dates_without_times_are_not_put_at_midnight(tmp_path):
    def spell(t):
        return f"{t:%Y-%m-%d}" if t.day == 12 else f"{t:%Y-%m-%d %H:%M}"

    with pytest.raises(InputError, match="line 146: '2017-10-12' has no time of day"):
        read_log(saved(tmp_path, log_text(spell=spell)))


@pytest.mark.parametrize(
    ("day", "clock", "date_format"),
    [
        ("{:%y%m%d}", "{0.hour}:{0:%M:%S}", "%y%m%d %H:%M:%S"),
        ("{:%d/%m/%Y}", "{0.hour}", None),
    ],
)
def test_a_time_of_day_without_padding(tmp_path, day, clock, date_format):
    rows = [[day.format(t), clock.format(t), a, s] for t, a, s in REQUESTS]
    path = saved(tmp_path, text([["day", "clock", *HEADER[1:]], *rows]))
    assert tally(read_log(path, "day,clock", date_format=date_format)) == naive()


def test_a_clock_that_lost_its_leading_zeros(tmp_path):
    rows = [[t.date(), int(f"{t:%H%M}"), a, s] for t, a, s in REQUESTS]
    path = saved(tmp_path, text([["day", "clock", *HEADER[1:]], *rows]))
    assert tally(read_log(path, "day,clock", date_format="%Y-%m-%d %H%M")) == naive()


@pytest.mark.parametrize("date_format", [None, "%Y-%m-%d %H:%M %Z"])
def test_only_the_zones_own_abbreviations_are_read(tmp_path, date_format):
    path = saved(tmp_path, log_text(spell=lambda t: f"{t:%Y-%m-%d %H:%M} BST"))
    log = read_log(path, timezone="Europe/London", date_format=date_format)
    assert tally(log) == naive()
    with pytest.raises(InputError, match="names a time zone"):
        read_log(path, timezone="America/New_York", date_format=date_format)


def test_parquet_files_keep_their_own_types(tmp_path):
    for name, kind in {"a": "TIMESTAMP", "b": "TIMESTAMPTZ"}.items():
        duckdb.sql(f"""SET TimeZone = 'UTC'; COPY (SELECT '2024-01-08 15:10'::{kind} AS start_time,
            '{name}' AS src_area, 'x' AS status) TO '{tmp_path / name}.parquet'""")
    log = read_log(tmp_path / "*.parquet", timezone="Europe/Istanbul")
    assert log.counts["time"].dt.hour.tolist() == [15, 18]


def test_sparks_times_are_in_utc():
    log = read_log(
        real("../faults/logs/spark_int96.parquet"), timezone="Europe/Istanbul"
    )
    assert log.counts["time"][0].hour == 18


@pytest.mark.parametrize(("column", "hour"), [("naive", 15), ("zoned", 18)])
def test_pandas_says_whether_its_int96_times_have_a_zone(column, hour):
    """The file has 15:10 in both columns, written with use_deprecated_int96_timestamps."""
    path = ROOT / "tests/files/pandas_int96.parquet"
    assert (
        read_log(path, column, timezone="Europe/Istanbul").counts["time"][0].hour
        == hour
    )


def sheets(tmp_path, hidden=(), merge=None, **contents):
    book = openpyxl.Workbook()
    for name, rows in contents.items():
        sheet = book.create_sheet(name)
        for row in [HEADER, *rows]:
            sheet.append(row)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
    if merge:
        sheet.merge_cells(merge)
    book.save(tmp_path / "log.xlsx")
    return tmp_path / "log.xlsx"


def test_visible_sheets_are_joined_and_others_named(tmp_path):
    old = [(t, "old", s) for t, _, s in REQUESTS]
    sheets(tmp_path, ["old"], old=old, April=REQUESTS[:99], May=REQUESTS[99:])
    saved(tmp_path, b"\0 Excel's lock", "~$log.xlsx")
    log = read_log(tmp_path / "*.xlsx")
    assert tally(log) == naive()
    assert "'April', 'May'" in log.notes[0] and "not read: 'old'" in log.notes[1]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    rows = [(t, "north", s) for t, _, s in REQUESTS[:24]]
    assert tally(read_log(sheets(tmp_path, merge="B2:B25", Log=rows))) == naive(rows)


def test_days_and_months_that_a_spreadsheet_swapped(tmp_path):
    days = [datetime(2024, 4, day, 9) for day in range(1, 29)]
    cells = [
        t.replace(month=t.day, day=4) if t.day < 13 else f"{t:%d/%m/%Y %H:%M}"
        for t in days
    ]
    with pytest.raises(InputError, match="mixes dates with dates written as text"):
        read_log(sheets(tmp_path, Log=[(cell, "a", "b") for cell in cells]))


def test_files_share_one_guess_at_their_code_page(tmp_path):
    places = ["Kadıköy", "Beşiktaş", "Üsküdar", "Şişli", "Beyoğlu", "Kağıthane"]
    for number, place in enumerate(places):
        rows = [(t, place, s) for t, _, s in REQUESTS[:9]]
        saved(tmp_path, log_text(rows).encode("cp1254"), f"{number}.csv")
    assert set(read_log(tmp_path / "*.csv").counts["area"]) == set(places)


@pytest.mark.parametrize("with_id", [False, True])
def test_the_later_export_wins(tmp_path, with_id):
    first = [
        (t, a, "nodrivers" if i % 5 == 0 else s) for i, (t, a, s) in enumerate(REQUESTS)
    ]
    # By name, the later export would come first.
    for name, part in {"sep.csv": first[:300], "oct.csv": REQUESTS}.items():
        rows = [[number, *row] if with_id else row for number, row in enumerate(part)]
        saved(tmp_path, text([["id", *HEADER] if with_id else HEADER, *rows]), name)
    log = read_log(tmp_path / "*.csv")
    changed = sum(a != b for a, b in zip(first[:300], REQUESTS))
    assert (tally(log), log.duplicates) == (naive(), 300)
    assert log.corrected == (changed if with_id else 0)


def test_in_joined_exports_the_later_line_wins(tmp_path):
    rows = [[number, *row] for number, row in enumerate(REQUESTS)]
    stale = [[*row[:-1], "pending"] for row in rows[:50]]
    assert (
        tally(read_log(saved(tmp_path, text([["id", *HEADER], *stale, *rows]))))
        == naive()
    )


def test_files_split_by_status_or_with_restarted_ids_do_not_overlap(tmp_path):
    both = [(t, a, s) for t, a, _ in REQUESTS for s in ("confirmed", "nodrivers")]
    for name, part in {"a.csv": both[::2], "b.csv": both[1::2]}.items():
        saved(tmp_path, log_text(part), name)
    assert tally(read_log(tmp_path / "*.csv")) == naive(both)
    for name, part in {"a.tsv": REQUESTS[:100], "b.tsv": REQUESTS[100:]}.items():
        saved(
            tmp_path,
            text([["id", *HEADER], *([n, *r] for n, r in enumerate(part))]),
            name,
        )
    assert tally(read_log(tmp_path / "*.tsv")) == naive()


def test_other_spellings_of_an_area_or_a_status(tmp_path):
    places, words = (
        ["Airport", "Airport", "AIRPORT", "air port"],
        ["nodrivers", "No_Drivers"],
    )
    log = [
        (t, places[i % 4], words[i % 2] if s == "nodrivers" else s)
        for i, (t, _, s) in enumerate(REQUESTS)
    ]
    history = grid_of(tmp_path, log).history
    assert (set(history["area"]), history["unserved"].sum()) == ({"Airport"}, 52)


def test_a_renamed_status_is_not_counted_as_served(tmp_path):
    log = [
        (t, a, "failed" if s == "nodrivers" and t.day > 11 else s)
        for t, a, s in REQUESTS
    ]
    with pytest.raises(
        InputError, match="'nodrivers' stops on 2017-10-11, just as 'failed'"
    ):
        grid_of(tmp_path, log)
    assert (
        grid_of(tmp_path, log, unserved=["nodrivers", "failed"])
        .history["unserved"]
        .sum()
        == 52
    )


def test_data_that_is_already_counted(tmp_path):
    rows = [[t, "a", "1,200", i % 3] for i, (t, _, _) in enumerate(REQUESTS)]
    header, columns = (
        ["start_time", "src_area", "n", "lost"],
        {"requests_column": "n", "unserved_column": "lost"},
    )
    history = hourly_grid(
        read_log(saved(tmp_path, text([header, *rows])), **columns)
    ).history
    assert (len(history), {*history["requests"]}, {*history["unserved"]}) == (
        120,
        {3600},
        {3},
    )
    for bad in (["5", "6"], ["1.5", "0"], ["many", "0"], ["5", "-1"]):
        with pytest.raises(InputError, match=r"(line 362|'b' at 2017-10-10).*whole"):
            read_log(
                saved(tmp_path, text([header, *rows, [START, "b", *bad]])), **columns
            )


def test_requests_without_an_id_are_not_one_request(tmp_path):
    rows = [
        [[r"\N", "NA", ""][n % 3] if n >= 200 else n, *row]
        for n, row in enumerate(REQUESTS)
    ]
    log = read_log(saved(tmp_path, text([["id", *HEADER], *rows, *rows[200:]])))
    assert tally(log) == naive(REQUESTS + REQUESTS[200:])
