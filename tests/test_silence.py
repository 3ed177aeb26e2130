"""Silent hours: a real zero, a closed hour, or a gap in the record."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_cells import write
from test_logs import HEADER, grid_of
from test_scotty import office, report
from test_tables import saved, text

from benchmarks.truths import MONDAY, RNG, traffic
from casebook.cases.scotty.grid import hourly_grid
from casebook.cases.scotty.log import read_log
from casebook.errors import InputError


def day_of(t):
    return (t - MONDAY).days


def test_a_closure_seen_twice_is_a_real_zero(tmp_path):
    def rate(t, area):
        is_shut = (4, 12) <= (t.weekday(), t.hour) < (5, 19)
        return 0.02 if is_shut else 25

    log = traffic(rate, days=16, start=MONDAY + timedelta(4))
    found = report(tmp_path, log)
    daily = found["forecast"].groupby("weekday")["expected_requests"].sum()
    assert found["grid"].unknown.empty
    assert daily[[4, 5]].tolist() == pytest.approx([900, 375], rel=0.12)


def test_hours_that_have_just_opened_are_forecast_and_scored(tmp_path):
    def rate(t, area):
        return 30 * (8 <= t.hour < 18) + 10 * (18 <= t.hour < 22 and day_of(t) >= 40)

    log = traffic(rate, days=49, areas="a")
    found = report(tmp_path, log, as_of="2020-02-16")
    evenings = found["forecast"].query("18 <= hour < 22")["expected_requests"]
    assert evenings.min() > 0 and evenings.mean() == pytest.approx(10, rel=0.2)
    lost = sum(status == "nodrivers" and day_of(t) >= 42 for t, _, status in log)
    assert found["actual"]["unserved"] == lost


def test_a_day_that_was_given_up_is_closed(tmp_path):
    log = traffic(lambda t, a: 5 * (t.weekday() != 2 or day_of(t) < 35))
    grid = grid_of(tmp_path, log)
    assert grid.unknown.empty and grid.closed[:, 2].all()
    assert grid.closed.sum() == 3 * 24


def test_strays_after_hours_count_and_are_not_flagged(tmp_path):
    log = traffic(lambda t, a: office(t, a) or 0.01, lambda t, a: 0.5)
    found = report(tmp_path, log, as_of="2020-03-01")
    assert found["history"]["requests"].sum() == len(log)
    flagged = found["forecast"].query("flagged")["time"]
    assert len(flagged) == 3 * 40 and all(office(t, "") for t in flagged)


@pytest.mark.parametrize(("before", "after"), [(0.05, 10), (10, 2)])
def test_a_change_of_level_makes_no_gap(tmp_path, before, after):
    log = traffic(lambda t, a: before if day_of(t) < 35 else after, days=63)
    grid = grid_of(tmp_path, log)
    assert (grid.as_of, grid.unknown.sum(), grid.closed.sum()) == (
        date(2020, 3, 8),
        0,
        0,
    )


def test_requests_that_come_in_clumps_make_no_gap(tmp_path):
    log = [row for row in traffic(lambda t, a: 0.3) for _ in range(20)]
    grid = grid_of(tmp_path, log)
    assert (grid.unknown.sum(), grid.closed.sum()) == (0, 0)


def test_a_quiet_area_is_known_while_a_busy_one_is_missing(tmp_path):
    def rate(t, area):
        return 0.3 if area == "b" else 40 * (not 20 <= day_of(t) < 30)

    unknown = grid_of(tmp_path, traffic(rate, areas="ab")).unknown
    assert unknown["a"] == 240 and unknown.get("b", 0) < 20


def test_bookings_do_not_extend_the_data(tmp_path):
    log = traffic(lambda t, a: 20 if day_of(t) < 21 else 0.5, days=28, areas="a")
    assert grid_of(tmp_path, log).as_of == date(2020, 1, 26)
    with pytest.raises(InputError, match="set silence to zero"):
        grid_of(tmp_path, log, as_of=date(2020, 1, 30))
    grid = grid_of(tmp_path, log, as_of=date(2020, 1, 30), silence="zero")
    assert len(grid.history) == 25 * 24


def test_silence_zero_says_that_the_record_has_no_gaps(tmp_path):
    log = traffic(lambda t, a: 9 * (day_of(t) != 20), days=28, areas="a")
    assert grid_of(tmp_path, log).unknown["a"] == 24
    assert len(grid_of(tmp_path, log, silence="zero").history) == 28 * 24


@pytest.mark.parametrize("lists_zeros", [False, True])
def test_a_blank_count_makes_only_its_own_hour_unknown(tmp_path, lists_zeros):
    counts = RNG(0).poisson(1, 24 * 21).tolist()
    counts[0], counts[100] = 1, ""
    rows = [
        [MONDAY + timedelta(hours=hour), "a", count, 0]
        for hour, count in enumerate(counts)
        if hour != 200 and (lists_zeros or count != 0)
    ]
    path = saved(tmp_path, text([["start_time", "src_area", "n", "lost"], *rows]))
    log = read_log(path, requests_column="n", unserved_column="lost")
    # A table that lists its zeros does not mean a zero by the hour that it lacks.
    assert hourly_grid(log).unknown["a"] == 1 + lists_zeros


def test_clocks_that_change_by_half_an_hour(tmp_path):
    for start in (datetime(2024, 3, 31, tzinfo=UTC), datetime(2024, 9, 29, tzinfo=UTC)):
        log = traffic(days=14, areas="a", start=start)
        grid = grid_of(tmp_path, log, "Australia/Lord_Howe")
        assert grid.known["requests"].sum() + grid.strays == len(log)
        assert grid.strays < 100 and grid.unknown.empty


def test_a_new_status_is_asked_about_only_at_the_old_ones_rate(tmp_path):
    def log_with(share):
        log = traffic(lost=lambda t, a: 0.2 if day_of(t) < 14 else share, days=21)
        return [
            (t, a, "scheduled" if s == "nodrivers" and day_of(t) >= 14 else s)
            for t, a, s in log
        ]

    assert grid_of(tmp_path, log_with(0.08)).succession.started == ["scheduled"]
    with pytest.raises(InputError, match="name the new one in served"):
        grid_of(tmp_path, log_with(0.2))
    assert grid_of(tmp_path, log_with(0.2), served=["Scheduled"]).succession is None


@st.composite
def untidy_logs(draw):
    """Opening hours, an outage, an area with hardly any requests, and stray dates."""
    opens, closes = draw(st.integers(0, 9)), draw(st.integers(15, 24))
    outage = MONDAY + timedelta(hours=draw(st.integers(100, 400)))
    length = timedelta(hours=draw(st.integers(0, 100)))
    level = draw(st.sampled_from([0.3, 2, 8]))

    def rate(t, area):
        return level * (opens <= t.hour < closes and not outage <= t < outage + length)

    log = traffic(rate, days=draw(st.integers(12, 30)), areas="ab", seed=opens)
    hours = st.integers(0, 24 * 32) | st.sampled_from([-90_000, 600_000])
    strays = draw(st.lists(st.tuples(hours, st.sampled_from("abz")), max_size=6))
    return log + [(MONDAY + timedelta(hours=h), a, "nodrivers") for h, a in strays]


@given(untidy_logs())
def test_every_request_counts_or_lies_after_the_last_whole_day(tmp_path_factory, log):
    grid = grid_of(tmp_path_factory.mktemp("log"), log)
    expected = Counter(
        (area, t.replace(minute=0)) for t, area, _ in log if t.date() <= grid.as_of
    )
    busy = grid.known[grid.known["requests"] > 0]
    found = {
        (r.area, r.time.replace(tzinfo=None)): r.requests for r in busy.itertuples()
    }
    assert found == expected and busy["open"].all()
    assert grid.strays == len(log) - expected.total()


@given(untidy_logs(), st.sampled_from(["xlsx", "parquet", "txt"]), st.booleans())
def test_order_format_and_headings_change_no_decision(
    tmp_path_factory, log, suffix, is_renamed
):
    folder = tmp_path_factory.mktemp("log")
    # A heading that suggests an id does not make one request of an area's rows.
    header = ["when", "id", "outcome"] if is_renamed else HEADER
    frame = pd.DataFrame(log, columns=header).sample(frac=1, random_state=0)
    other = hourly_grid(read_log(write(frame, folder / f"log.{suffix}"), *header))
    clean = grid_of(folder, log)
    pd.testing.assert_frame_equal(other.known, clean.known)
    assert (other.as_of, other.ended) == (clean.as_of, clean.ended)
    assert (other.closed == clean.closed).all()
