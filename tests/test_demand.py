"""The demand model and its report, on series whose truth is known."""

import ast
from datetime import date, timedelta

import nbformat
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, casebook, metrics, page_of, real
from hypothesis import given
from hypothesis import strategies as st
from test_tables import saved

from benchmarks.cells import run
from casebook.cases.scotty.conditions import read_conditions
from casebook.cases.scotty.counts import Errors
from casebook.cases.scotty.log import read_demand
from casebook.cases.scotty.special import read_calendar
from casebook.cases.scotty.staffing import Queue
from casebook.errors import InputError

FIRST = pd.Timestamp("2024-04-01")  # a Monday


def hourly(rate, days=56, areas="a", first=FIRST):
    """Random counts around `rate(frame)`, where the frame has `time`, `day` and `area`."""
    times = pd.date_range(first, periods=24 * days, freq="h")
    frame = pd.MultiIndex.from_product(
        [times, list(areas)], names=["time", "area"]
    ).to_frame(index=False)
    rates = rate(frame.assign(day=(frame["time"] - first).dt.days))
    return frame.assign(calls=np.random.default_rng(0).poisson(rates, len(frame)))


def report(folder, counts, **parameters):
    data = saved(folder, counts.to_csv(index=False))
    columns = {"area_column": "area", "requests_column": "calls"}
    return run("demand", folder, data=data, **columns | parameters)


def by_day(found, column="expected_requests"):
    return found["forecast"].groupby("day")[column].sum()


# Staffing


def test_the_textbook_call_centre():
    queue = Queue(handle_minutes=3, wait_seconds=20)
    assert queue.staff_for(np.array([[200.0], [0.0]]), 0.8).tolist() == [14, 0]
    assert queue.service(200, [10, 13, 14]) == pytest.approx(
        [0, 0.7956, 0.8884], abs=1e-4
    )


@given(
    st.floats(0.1, 3000), st.floats(0.5, 30), st.floats(0, 120), st.floats(0.5, 0.99)
)
def test_staff_agree_with_erlangs_recurrence(requests, minutes, seconds, level):
    requests = round(requests, 1)
    load, blocked, people, service = requests * minutes / 60, 1.0, 0, 0.0
    while service < level:
        people += 1
        blocked = load * blocked / (people + load * blocked)
        if people > load:
            waits = people * blocked / (people - load * (1 - blocked))
            service = 1 - waits * np.exp(-(people - load) * seconds / 60 / minutes)
    assert Queue(minutes, seconds).staff_for(
        np.array([[requests]]), level
    ).tolist() == [people]


def test_a_roster_allows_for_doubt_and_its_replay_reaches_the_level(tmp_path):
    swings = np.random.default_rng(1).lognormal(0, 0.15, 84)
    counts = hourly(lambda f: 200 * swings[f["day"]], days=84)
    found = report(tmp_path, counts, handle_minutes=3, backtest_weeks=5)
    sent = pd.read_csv(tmp_path / "forecast.csv")
    assert list(sent) == [
        "src_area",
        "datetime",
        "requests",
        "requests_low",
        "requests_high",
        "staff",
    ]
    certain = found["queue"].staff_for(sent[["requests"]].to_numpy(), 0.8)
    assert (sent["staff"] >= certain).all() and sent["staff"].sum() > certain.sum()
    ours, _, unpadded = found["replay"]["service"]
    assert unpadded < ours and 0.77 < ours < 0.92
    assert 0.72 < metrics(tmp_path)["range_held"] < 0.88


@pytest.mark.parametrize("mean", [4, 40, 4000])
def test_ranges_hold_their_share_of_whole_counts(mean):
    rng = np.random.default_rng(0)
    means = rng.uniform(0.7, 1.3, 4000) * mean
    earlier, later = rng.poisson(means * rng.gamma(9, 1 / 9, (2, 4000)))
    low, high = Errors(means, earlier).range(means, means, 0.8)
    assert np.mean((low <= later) & (later <= high)) == pytest.approx(0.8, abs=0.025)


# The model


def test_a_jump_is_followed_and_not_expected_again(tmp_path):
    found = report(
        tmp_path, hourly(lambda f: np.where(f["day"] < 49, 20, 60), areas="ab")
    )
    assert by_day(found).tolist() == pytest.approx([2 * 24 * 60] * 7, rel=0.1)


def test_falling_demand_is_not_forecast_to_recover(tmp_path):
    counts = hourly(lambda f: 40 - 0.85 * f["day"], days=42)
    assert by_day(report(tmp_path, counts)).mean() < counts["calls"].tail(72).sum() / 3


def test_many_quiet_areas_are_not_overforecast(tmp_path):
    names = [f"z{number}" for number in range(80)]
    counts = hourly(lambda f: np.where(f["area"] == "z0", 1, 0.02), areas=names)
    found = report(tmp_path, counts)
    assert by_day(found).mean() == pytest.approx(24 * (1 + 79 * 0.02), rel=0.15)


def test_an_event_moves_only_its_own_area_and_hours(tmp_path):
    matches, fair = [10, 25, 44, 58], 60

    def rate(f):
        is_crowded = (
            f["day"].isin(matches) & (f["area"] == "a") & (f["time"].dt.hour >= 18)
        )
        return np.where(is_crowded, 90, 30)

    names = dict.fromkeys(matches, "Match") | {fair: "Fair"}
    rows = [f"{FIRST + timedelta(day):%Y-%m-%d},{name}" for day, name in names.items()]
    events = saved(tmp_path, "\n".join(["date,name", *rows]), "events.csv")
    forecast = report(tmp_path, hourly(rate, areas="ab"), events=events)["forecast"]
    truth = rate(forecast.assign(day=(forecast["day"] - FIRST).dt.days))
    assert np.abs(forecast["expected_requests"] / truth - 1).max() < 0.3
    assert (
        forecast["is_new_special"].eq(forecast["day"] == FIRST + timedelta(fair)).all()
    )


def test_holidays_that_the_history_has_not_seen(tmp_path):
    counts = hourly(lambda f: np.full(len(f), 50), days=7 * 28)
    shut = (
        counts["time"].dt.strftime("%m-%d").isin(["05-27", "06-19", "07-04", "09-02"])
    )
    found = report(tmp_path, counts[~shut], country="US", as_of="2024-06-30")
    # The day after is a bridge. The history has had none, so it is an ordinary day.
    assert by_day(found)["2024-07-04"] < 12
    assert by_day(found)["2024-07-05"] == pytest.approx(1200, rel=0.1)
    assert by_day(found, "requests_high")["2024-07-04"] > 1200
    assert "Independence Day (4 July 2024)" in found["first_screen"]

    # Half of the states work through Columbus Day, so it does not borrow from the others.
    found = report(tmp_path, counts[~shut], country="US")
    assert by_day(found)["2024-10-14"] == pytest.approx(1200, rel=0.1)
    assert by_day(found, "requests_low")["2024-10-14"] == 0


def test_calendars():
    def calendar(country):
        return read_calendar(date(2024, 1, 1), date(2024, 12, 1), country, None)

    assert calendar("GB").days.at[pd.Timestamp("2024-04-01"), "name"] == "Easter Monday"
    assert pd.Timestamp("2024-08-08") in calendar("de-augsburg").days.index
    assert (calendar("SA").weekend, calendar(None).weekend) == ({4, 5}, {5, 6})
    assert calendar("us").days.loc["2024-11-28":"2024-11-29", "kind"].tolist() == [
        "holiday",
        "bridge",
    ]


def test_nothing_after_as_of_changes_the_forecast_and_a_week_does_not_see_itself(
    tmp_path,
):
    counts = hourly(lambda f: 10 + f["time"].dt.hour, days=42, areas="ab")
    is_late = counts["time"] >= FIRST + timedelta(35)
    first = report(tmp_path, counts[~is_late], handle_minutes=3)
    sent = saved(tmp_path, (tmp_path / "forecast.csv").read_text(), "sent.csv")
    changed = counts.assign(calls=counts["calls"].mask(is_late, 77))
    issued = ["expected_requests", "requests_low", "requests_high", "staff"]

    earlier = report(tmp_path, changed, handle_minutes=3, as_of="2024-05-05")
    assert earlier["forecast"][issued].equals(first["forecast"][issued])
    later = report(tmp_path, changed, handle_minutes=3, previous=sent)
    np.testing.assert_array_equal(
        later["scored"][-1][issued], first["forecast"][issued]
    )
    previous = metrics(tmp_path)["previous"]
    assert (previous["hours"], previous["requests"]) == (336, 336 * 77)
    assert previous["mae"] == pytest.approx(77 - 21.5, abs=1)


@pytest.mark.parametrize("days", [3, 8, 15])
def test_a_short_history_gives_the_usual_day(tmp_path, days):
    found = report(
        tmp_path, hourly(lambda f: 100 + 10 * f["time"].dt.hour, days), handle_minutes=3
    )
    truth = 100 + 10 * found["forecast"]["hour"].astype(int)
    assert np.abs(found["forecast"]["expected_requests"] / truth - 1).mean() < 0.06
    assert ("Untested" in found["first_screen"]) == (days < 14)


def test_both_notebooks_set_up_the_same_model():
    def settings(name):
        cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
        own = [c.source for c in cells if c.cell_type == "code"]
        starts = ("usual_week = ", "trees = ", "def demand_model")
        return [
            ast.dump(ast.parse(code)) for code in own if any(s in code for s in starts)
        ]

    assert len(settings("demand")) == 3 and settings("demand") == settings("scotty")


# Conditions


def rainy_days():
    is_wet = np.random.default_rng(2).random(77) < 0.3
    days = pd.date_range(FIRST, periods=77)
    table = pd.DataFrame({"date": days, "sky": np.where(is_wet, "rain", "dry")})
    noise = np.random.default_rng(3).normal(size=77).round(2)
    return is_wet, table.assign(requests=noise)  # a name that is also one of ours


def test_conditions_are_used_scored_and_explained(tmp_path):
    is_wet, table = rainy_days()
    counts = hourly(lambda f: np.where(is_wet[f["day"]], 20, 40), days=70)
    found = report(
        tmp_path, counts, conditions=saved(tmp_path, table.to_csv(index=False), "c.csv")
    )
    assert by_day(found).tolist() == pytest.approx(
        np.where(is_wet[70:], 480, 960), rel=0.15
    )
    told = metrics(tmp_path)
    assert told["score"]["rmse"] < 0.75 * told["models"]["Without conditions"]["rmse"]
    effects = told["effects"]
    assert effects["sky: always rain"] < -0.25 < effects["requests: 1 higher"] < 0.05
    assert "Without any" in found["first_screen"]

    short = saved(tmp_path, table[:-1].to_csv(index=False), "short.csv")
    with pytest.raises(InputError, match="stop before the forecast ends"):
        report(tmp_path, counts, conditions=short)
    holed = saved(tmp_path, table.drop(index=72).to_csv(index=False), "holed.csv")
    with pytest.raises(InputError, match="for 2024-06-12"):
        report(tmp_path, counts, conditions=holed)

    table["sky"] = table["sky"].replace("dry", "").mask(table.index == 73, "snow")
    found = report(
        tmp_path, counts, conditions=saved(tmp_path, table.to_csv(index=False), "c.csv")
    )
    assert "never had 'snow'" in found["first_screen"]


def test_a_campaign_week_is_no_surprise(tmp_path):
    is_on = np.isin(np.arange(119) // 7, [4, 10, 16])
    table = pd.DataFrame(
        {"date": pd.date_range(FIRST, periods=119), "campaign": is_on.astype(int)}
    )
    counts = hourly(lambda f: np.where(is_on[f["day"]], 90, 30), days=112)
    found = report(
        tmp_path, counts, conditions=saved(tmp_path, table.to_csv(index=False), "c.csv")
    )
    assert by_day(found).mean() == pytest.approx(24 * 90, rel=0.2)


def test_scotty_takes_conditions_too(tmp_path):
    is_wet, table = rainy_days()
    counts = hourly(lambda f: np.where(is_wet[f["day"]], 20, 40), days=70)
    counts["lost"] = np.random.default_rng(4).binomial(counts["calls"], 0.02)
    columns = {
        "time_column": "time",
        "area_column": "area",
        "requests_column": "calls",
        "unserved_column": "lost",
    }
    files = {
        "data": saved(tmp_path, counts.to_csv(index=False)),
        "conditions": saved(tmp_path, table.to_csv(index=False), "c.csv"),
    }
    found = run("scotty", tmp_path, epochs=1, **columns, **files)
    assert by_day(found).tolist() == pytest.approx(
        np.where(is_wet[70:], 480, 960), rel=0.15
    )
    errors = metrics(tmp_path)["counts"]["requests"]
    assert errors["rmse"] < errors["rmse_without_conditions"]


def test_conditions_by_place_hold_until_their_next_row(tmp_path):
    text = "when;shop;price\n" + "".join(
        f"01.04.2024 {hour:02}:00;{shop};{hour},5\n"
        for hour in (0, 3, 6)
        for shop in ("North", "south ")
        if (hour, shop) != (3, "North")
    )
    file = saved(tmp_path, text)
    times = pd.date_range(FIRST, periods=10, freq="h", tz="Europe/Berlin")
    hours = pd.MultiIndex.from_product(
        [["North", "South"], times], names=["area", "time"]
    ).to_frame(index=False)
    found = read_conditions(
        file, ["North", "South"], "Europe/Berlin", "day-first"
    ).added_to(hours)
    north, south = (
        found["condition: price"].fillna(-1).to_numpy().reshape(2, -1).tolist()
    )
    assert north == [0.5] * 3 + [-1] * 3 + [6.5] * 3 + [-1]
    assert south == [0.5] * 3 + [3.5] * 3 + [6.5] * 3 + [-1]
    with pytest.raises(InputError, match="must name every area"):
        read_conditions(file, ["East", "West"], date_format="day-first")


# Reading


def test_a_log_and_its_counts_are_the_same_demand(tmp_path):
    counts = hourly(lambda f: np.full(len(f), 6), days=9)
    minutes = pd.to_timedelta(
        np.random.default_rng(0).integers(60, size=counts["calls"].sum()), "min"
    )
    log = pd.DataFrame(
        {
            "agent": 7,
            "called at": counts["time"].repeat(counts["calls"]) + minutes.to_numpy(),
        }
    )
    from_log = read_demand(saved(tmp_path, log.to_csv(index=False), "log.csv")).counts
    counted = saved(tmp_path, counts.to_csv(index=False))
    from_counts = read_demand(counted, requests_column="calls").counts.query(
        "requests > 0"
    )
    assert from_log["requests"].tolist() == from_counts["requests"].tolist()
    alone = saved(
        tmp_path,
        log[["called at"]].set_axis(["time"], axis=1).to_csv(index=False),
        "alone.csv",
    )
    assert (
        read_demand(alone, "time").counts["requests"].tolist()
        == from_log["requests"].tolist()
    )
    with pytest.raises(InputError, match="'date,clock'"):
        read_demand(
            saved(tmp_path, "date,clock\n2024-04-01,9:15\n2024-04-01,9:17\n", "two.csv")
        )
    assert from_log["area"].unique().tolist() == ["all"]
    with pytest.raises(InputError, match="Set requests_column to one of 'calls'"):
        read_demand(counted)


def test_counts_by_the_day(tmp_path):
    days = pd.bdate_range(FIRST, periods=60)
    truth = np.where(days.day_of_week == 0, 300, 100)
    counts = pd.DataFrame(
        {"date": days, "area": "a", "calls": np.random.default_rng(0).poisson(truth)}
    )
    found = report(tmp_path, counts.drop(index=30))
    assert by_day(found).tolist() == pytest.approx(
        [0, 0, 300, 100, 100, 100, 100], rel=0.12
    )
    assert len(found["forecast"]) == 7 and "1 day" in found["first_screen"]
    with pytest.raises(InputError, match="needs times of day"):
        report(tmp_path, counts, handle_minutes=3)


def test_the_weekly_recipe(tmp_path):
    counts = hourly(lambda f: np.full(len(f), 9), days=21, areas=["=a", "<b>"])
    saved(tmp_path, counts.to_csv(index=False), "calls.csv")
    settings = "data: calls.csv\narea_column: area\nrequests_column: calls\nprevious: sent/*/forecast.csv"
    saved(tmp_path, settings, "week.yaml")
    for day in ("2024-04-14", "2024-04-21"):
        done = casebook(
            "run",
            "demand",
            "-f",
            "week.yaml",
            "-p",
            "as_of",
            day,
            "--out",
            "sent",
            cwd=tmp_path,
        )
        assert done.returncode == 0, done.stderr
    (latest,) = (
        path for path in tmp_path.glob("sent/demand*") if metrics(path)["previous"]
    )
    assert metrics(latest)["previous"]["requests"] == counts["calls"].tail(336).sum()
    assert "The previous forecast" in page_of(latest).select_one("#findings").get_text()
    assert len(list(tmp_path.glob("sent/latest-*"))) == 1


def test_a_bank_that_opens_on_columbus_day(tmp_path):
    settings = {"area_column": "area", "requests_column": "requests", "country": "US"}
    found = run(
        "demand",
        tmp_path,
        data=real("demand/bank_calls.csv.gz"),
        as_of="2003-10-12",
        **settings,
    )
    low, high = (
        by_day(found, end)["2003-10-13"] for end in ("requests_low", "requests_high")
    )
    assert low == 0 and high > 35_223 and "Columbus Day" in found["first_screen"]
