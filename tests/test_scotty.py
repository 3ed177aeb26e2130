"""The coverage report on logs whose truth is known."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from conftest import metrics, real
from hypothesis import example, given, settings
from hypothesis import strategies as st
from test_logs import grid_of, log_text
from test_tables import saved

from benchmarks.cells import run
from benchmarks.truths import MONDAY, traffic
from casebook.errors import InputError


def requests(days, areas="ab", seed=0, start=MONDAY, evening=0.7):
    """One request an hour in each area."""
    rng = np.random.default_rng(seed)
    times = [start + timedelta(hours=hour) for hour in range(24 * days)]
    return [
        (
            t,
            area,
            "nodrivers"
            if rng.random() < (evening if t.hour > 15 else 0.15)
            else "confirmed",
        )
        for t in times
        for area in areas
    ]


def report(folder, log, **parameters):
    return run(
        "scotty", folder, data=saved(folder, log_text(log)), epochs=1, **parameters
    )


@pytest.mark.parametrize("rate", [0.05, 1, 30])
def test_a_silence_that_chance_explains_is_known(tmp_path, rate):
    grid = grid_of(
        tmp_path,
        traffic(lambda t, a: rate, lambda t, a: 0.3, days=28),
        as_of=date(2020, 2, 1),
    )
    assert (len(grid.unknown), grid.closed.sum(), grid.ended) == (0, 0, [])


@pytest.mark.parametrize("silent", ["a", "abc"])
def test_an_outage_is_unknown(tmp_path, silent):
    start = MONDAY + timedelta(days=20, hours=3)

    def rate(t, area):
        return 0 if area in silent and start <= t < start + timedelta(hours=18) else 9

    assert grid_of(tmp_path, traffic(rate)).unknown.to_dict() == dict.fromkeys(
        silent, 18
    )


def test_an_area_that_stops(tmp_path):
    last = {"a": 56, "b": 46, "c": 30}
    log = traffic(lambda t, area: 9 * ((t - MONDAY).days < last[area]))
    grid = grid_of(tmp_path, [*log, (MONDAY + timedelta(50), "c", "confirmed")])
    days = grid.history.groupby("area")["day"].nunique().to_dict()
    assert days == last | {"c": 31}  # the lone request counts
    assert (list(grid.silent_since), grid.ended) == (["b", "c"], ["c"])
    assert set(grid.ahead(7)["area"]) == {"a", "b"}


@pytest.mark.parametrize("rate", [0.4, 20])
@pytest.mark.parametrize(
    "ahead",
    [
        [timedelta(days=29_000)],
        [timedelta(days=d, hours=9) for d in range(1, 20, 2)],
        [timedelta(hours=23)],
    ],
)
def test_the_history_ends_with_the_real_traffic(tmp_path, rate, ahead):
    strays = [(MONDAY + timedelta(28) + later, "a", "confirmed") for later in ahead]
    grid = grid_of(tmp_path, traffic(lambda t, a: rate, days=28) + strays)
    assert (grid.as_of, grid.strays, len(grid.later)) == (
        date(2020, 2, 2),
        len(ahead),
        0,
    )


def office(t, area):
    return 4 * (t.weekday() < 5 and 9 <= t.hour < 17)


def test_closed_hours_get_no_risk_and_earn_no_score(tmp_path):
    log = traffic(office, lambda t, a: 0.6 if t.hour < 11 else 0.02, areas="ab")
    found = report(
        tmp_path, log, as_of="2020-03-01"
    )  # a Sunday, two days after the last request
    forecast = pd.read_csv(tmp_path / "forecast.csv", parse_dates=["datetime"])
    is_open = forecast["datetime"].map(lambda t: office(t, "") > 0)
    assert not forecast[~is_open].select_dtypes("number").any(axis=None)
    assert (
        forecast["coverage"].eq("insufficient").tolist()
        == (is_open & (forecast["datetime"].dt.hour < 11)).tolist()
    )
    assert (
        len(found["tested"]) == 2 * 2 * 40
        and "Saturday and Sunday" in found["first_screen"]
    )

    # Read back, the run's own hourly table gives the same forecast.
    counted = {"requests_column": "requests", "unserved_column": "unserved"}
    for number, columns in enumerate([counted, {}]):
        again = tmp_path / str(number)
        run(
            "scotty",
            again,
            data=str(tmp_path / "hourly.csv"),
            as_of="2020-03-01",
            epochs=1,
            **columns,
        )
        assert (again / "forecast.csv").read_bytes() == (
            tmp_path / "forecast.csv"
        ).read_bytes()


def test_one_silent_weekend_is_taken_for_days_off(tmp_path):
    closed = grid_of(tmp_path, traffic(office, days=10)).closed
    assert closed[:, 5:].all() and not closed[:, :5, 9:17].any()


def test_a_new_area_that_is_always_short_stands_out(tmp_path):
    log = traffic(
        lambda t, a: 4 if a < "c" else 30 * ((t - MONDAY).days >= 53),
        lambda t, a: 0.07 if a < "c" else 0.5,
    )
    found = report(tmp_path, log)
    by_area = found["forecast"].groupby("area")[["flagged", "expected_requests"]].mean()
    assert by_area["flagged"]["c"] == 1 and by_area["flagged"]["a"] < 0.5
    assert by_area["expected_requests"]["c"] == pytest.approx(30, rel=0.1)
    assert "New, so forecast from under two weeks: c" in found["first_screen"]


def test_an_office_that_shut_on_earlier_holidays_shuts_on_the_next(tmp_path):
    shut = {date(2020, 1, 20), date(2020, 2, 17)}
    log = traffic(
        lambda t, a: office(t, a) * (t.date() not in shut), days=138, areas="a"
    )
    forecast = report(tmp_path, log, country="US")["forecast"]
    daily = forecast.groupby("day")["expected_requests"].sum()
    assert daily["2020-05-25"] < 2 and daily["2020-05-26"] > 25
    assert (forecast["probability"] <= forecast["expected_unserved"] + 1e-4).all()


def test_many_quiet_areas_do_not_flag_every_hour(tmp_path):
    log = traffic(
        lambda t, a: 1 if a == "centre" else 0.02,
        lambda t, a: 0.5 if a == "centre" and 17 <= t.hour < 21 else 0.02,
        areas=["centre", *(f"z{n}" for n in range(30))],
    )
    flagged = report(tmp_path, log)["forecast"].query("flagged")
    assert 20 <= len(flagged) <= 36 and set(flagged["area"]) == {"centre"}


@pytest.mark.parametrize(
    ("lost", "has_pattern"),
    [
        (lambda t, a: 0.15, False),
        (
            lambda t, a: [0.05, 0.3][t.toordinal() ** 2 % 11 < 4],
            False,
        ),  # whole days go wrong
        (lambda t, a: {"a": 0.115, "b": 0.18, "c": 0.215}[a], True),
        (lambda t, a: 0.21 if t.hour < 12 else 0.125, True),
    ],
)
def test_noise_finds_nothing_and_weak_patterns_are_found(tmp_path, lost, has_pattern):
    found = report(tmp_path, traffic(lost=lost))
    assert ("No pattern" not in found["first_screen"]) == has_pattern
    assert (found["forecast"]["probability"].std() > 0.01) == has_pattern
    # The rival is judged at our threshold, and noise gives us no win over it.
    compared, rival = found["compared"], found["rival"]
    flags = compared[rival["name"]] >= compared["threshold"]
    assert rival["accuracy"] == (flags == compared["short"]).mean()
    assert has_pattern or rival["verdict"] != "better"


@pytest.fixture(scope="module")
def four_weeks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weeks")
    return folder, report(folder, requests(28))


def test_a_scored_week_does_not_see_its_own_outcomes(tmp_path, four_weeks):
    opposite = {"confirmed": "nodrivers", "nodrivers": "confirmed"}
    log = [
        (t, a, opposite[s] if (t - MONDAY).days >= 21 else s)
        for t, a, s in requests(28)
    ]
    before, after = four_weeks[1]["issued"][-1], report(tmp_path, log)["issued"][-1]
    assert (before["short"] != after["short"]).all()
    outcomes = ["short", "unserved"]
    pd.testing.assert_frame_equal(
        before.drop(columns=outcomes), after.drop(columns=outcomes)
    )


@settings(max_examples=2)
@given(
    days=st.integers(1, 9),
    areas=st.sampled_from(["ab", "abc"]),
    evening=st.floats(0, 1),
)
@example(days=8, areas="abc", evening=1.0)
def test_nothing_after_as_of_changes_the_forecast_or_the_backtest(
    tmp_path_factory, four_weeks, days, areas, evening
):
    folder, earlier = tmp_path_factory.mktemp("later"), four_weeks[0]
    later = requests(days, areas, 1, datetime(2020, 2, 3), evening)
    report(
        folder,
        requests(28) + later,
        as_of="2020-02-02",
        previous=str(earlier / "forecast.csv"),
    )
    for name in ("forecast.csv", "hourly.csv"):
        assert (folder / name).read_bytes() == (earlier / name).read_bytes()
    found, expected = metrics(folder), metrics(earlier)
    for name in ("chosen", "score", "models", "threshold", "interval", "counts"):
        assert found[name] == expected[name]

    sent = pd.read_csv(earlier / "forecast.csv").set_index(["datetime", "src_area"])
    assert list(sent)[2:] == [
        f"{n}{end}" for n in ("requests", "unserved") for end in ("", "_low", "_high")
    ]
    errors = [
        (sent["probability"][hour] - (s == "nodrivers")) ** 2
        for t, a, s in later
        if (hour := (f"{t:%Y-%m-%dT%H:%M:%SZ}", a)) in sent.index
    ]
    assert found["actual"] == pytest.approx(found["previous"], abs=0.01)
    assert found["actual"]["brier"] == pytest.approx(np.mean(errors), abs=1e-5)


def test_counts_events_and_the_range_for_the_weeks_ahead(tmp_path):
    matches = [MONDAY + timedelta(days) for days in (10, 25, 44, 58)]

    def rate(t, area):
        return (12 if t.hour > 15 else 4) * (3 if t.replace(hour=0) in matches else 1)

    events = saved(
        tmp_path,
        "date,name\n" + "".join(f"{t:%d/%m/%Y},Match\n" for t in matches),
        "events.csv",
    )
    log = traffic(rate, lambda t, a: 0.2 if t.hour > 15 else 0.03, days=91, areas="ab")
    found = report(tmp_path, log, as_of="2020-03-01", events=events, backtest_weeks=5)
    forecast = found["forecast"]
    truth = np.array([rate(t.replace(tzinfo=None), "") for t in forecast["time"]])
    assert np.abs(forecast["expected_requests"] / truth - 1).mean() < 0.15
    assert forecast["expected_unserved"].sum() == pytest.approx(
        truth @ np.where(forecast["hour"] > 15, 0.2, 0.03), rel=0.12
    )
    assert "Match (4 March 2020)" in found["first_screen"]
    assert all(
        0.75 <= own["range_held"] <= 0.92
        for own in metrics(tmp_path)["counts"].values()
    )

    week = ["area", "weekday", "hour"]
    later = found["grid"].later.merge(forecast[[*week, "flagged"]])
    low, high = found["interval"]["accuracy"]
    assert low < (later["short"] == later["flagged"]).mean() < high < low + 0.25


def test_yesterday_and_a_log_that_has_stopped(tmp_path):
    zone = ZoneInfo("Pacific/Kiritimati")
    today = datetime.now(zone).replace(
        hour=0, minute=0, second=0, microsecond=0, tzinfo=None
    )
    log = traffic(days=9, start=today - timedelta(9))
    settings = {
        "as_of": "yesterday",
        "timezone": zone.key,
        "previous": str(tmp_path / "sent/*.csv"),
        "epochs": 1,
    }
    with pytest.raises(InputError, match="outside the data"):
        stale = [row for row in log if row[0] < today - timedelta(1)]
        run("scotty", tmp_path, data=saved(tmp_path, log_text(stale, str)), **settings)
    run("scotty", tmp_path, data=saved(tmp_path, log_text(log, str)), **settings)
    assert metrics(tmp_path)["data"]["as_of"] == str(today.date() - timedelta(1))


def test_the_real_scotty_labels(tmp_path):
    run(
        "scotty",
        tmp_path,
        data=real("scotty/hourly-coverage.csv"),
        backtest_weeks=5,
        tensorboard=True,
    )
    template, forecast = (
        pd.read_csv(real("scotty/forecast-template.csv")),
        pd.read_csv(tmp_path / "forecast.csv"),
    )
    assert (
        forecast.iloc[:, :2].equals(template.iloc[:, :2]) and len(forecast.columns) == 4
    )
    assert metrics(tmp_path)["score"]["brier"] <= 0.17
    assert list(tmp_path.glob("tensorboard/train/events*"))
