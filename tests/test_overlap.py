"""Files that share hours: exports of the same requests, or separate sources."""

from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_logs import HEADER, log_text, naive, tally
from test_tables import saved, text

from benchmarks.truths import MONDAY, RNG, traffic
from casebook.cases.scotty.log import read_log
from casebook.errors import InputError

COUNTED = {"requests_column": "n", "unserved_column": "lost"}


def read_parts(folder, *parts, **options):
    for number, part in enumerate(parts):
        saved(folder, log_text(part), f"{number}.csv")
    return read_log(folder / "*.csv", **options)


def between(log, first, last):
    return [row for row in log if first <= (row[0] - MONDAY) / timedelta(1) < last]


@given(
    st.sampled_from([0.2, 3, 12]), st.floats(1, 7), st.floats(0.3, 3), st.integers(0, 9)
)
def test_exports_of_one_log_count_each_request_once(
    tmp_path_factory, rate, start, shared, seed
):
    log = traffic(lambda t, a: rate, days=12, seed=seed)
    parts = between(log, 0, start + shared), between(log, start, 12)
    found = read_parts(tmp_path_factory.mktemp("logs"), *parts)
    assert tally(found) == naive(log)
    assert found.rows == len(log) + found.duplicates


@given(st.sampled_from([0.2, 3, 12]), st.sampled_from([0.2, 1]), st.integers(0, 9))
def test_separate_sources_add_up(tmp_path_factory, rate, ratio, seed):
    web = traffic(lambda t, a: rate, days=12, seed=seed)
    phone = traffic(lambda t, a: rate * ratio, days=12, seed=seed + 10)
    found = read_parts(tmp_path_factory.mktemp("logs"), web, phone)
    assert tally(found) == naive(web + phone)


@pytest.mark.parametrize("cut", [5, 5.52])
def test_a_log_that_was_cut_in_two_loses_nothing(tmp_path, cut):
    log = traffic(days=12)
    parts = between(log, 0, cut), between(log, cut, 12)
    assert tally(read_parts(tmp_path, *parts)) == naive(log)


def test_respelled_dates_and_another_column_are_the_same_story(tmp_path):
    log = traffic(days=20)
    earlier = log_text(between(log, 0, 14), lambda t: f"{t:%d/%m/%Y %H:%M}")
    later = [[*row, "2020-02-01"] for row in between(log, 7, 20)]
    saved(tmp_path, earlier, "b.csv")
    saved(tmp_path, text([[*HEADER, "exported"], *later]), "a.csv")
    assert tally(read_log(tmp_path / "*.csv")) == naive(log)


def test_revised_counts_replace_the_earlier_ones(tmp_path):
    hours = pd.date_range(MONDAY, periods=24 * 20, freq="h")
    final = pd.DataFrame({"start_time": hours, "src_area": "a", "lost": 0})
    final["n"] = RNG(0).poisson(30, len(hours))
    draft = final[: 24 * 14].copy()
    draft.loc[24 * 7 :, "n"] -= RNG(1).integers(3, size=24 * 7)
    draft.to_csv(tmp_path / "1.csv", index=False)
    final[24 * 7 :].to_csv(tmp_path / "2.csv", index=False)
    log = read_log(tmp_path / "*.csv", **COUNTED)
    assert log.counts["requests"].tolist() == final["n"].tolist()


LOG = sorted(traffic(days=20, areas="a"))
UNCLEAR = {
    "a week told differently": (
        between(LOG, 0, 12),
        between(traffic(days=20, areas="a", seed=1), 8, 20),
    ),
    "a sample of the other": (LOG[::2], LOG),
    "dealt out in turn": (LOG[::2], LOG[1::2]),
}


@pytest.mark.parametrize("case", UNCLEAR)
def test_where_the_counts_do_not_tell_we_ask(tmp_path, case):
    first, second = UNCLEAR[case]
    with pytest.raises(InputError, match="Set overlap to latest"):
        read_parts(tmp_path, first, second)
    added = read_parts(tmp_path, first, second, overlap="add")
    assert tally(added) == naive(first + second)


def test_latest_gives_the_shared_hours_to_the_later_file(tmp_path):
    first, second = UNCLEAR["a week told differently"]
    counts = read_parts(tmp_path, first, second, overlap="latest").counts
    daily = counts.groupby(counts["time"].dt.day)["requests"].sum()
    assert daily[8] == len(between(first, 2, 3))
    assert daily[16] == len(between(second, 10, 11))
