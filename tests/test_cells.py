"""A cell means the same in every format, and in a later file as in the training table."""

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from test_tables import new_features, saved, text

from casebook.cases.glass.samples import read_samples
from casebook.cases.scotty.special import read_calendar
from casebook.errors import InputError
from casebook.read.numbers import read_counts
from casebook.read.spellings import usual_spellings
from casebook.read.table import open_table

ROWS = 40
CLASSES = ["a", "b"] * (ROWS // 2)


def write(frame, path):
    """As the format that the name ends in. A workbook and Parquet keep the types."""
    if path.suffix == ".parquet":
        duckdb.from_df(frame).to_parquet(str(path))
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [list(frame), *frame.astype(object).to_numpy().tolist()]:
            book.active.append([None if pd.isna(cell) else cell for cell in row])
        book.save(path)
    else:
        frame.to_csv(path, index=False, sep=";" if path.suffix == ".txt" else ",")
    return str(path)


def samples_with(tmp_path, name="table.csv", options=None, **columns):
    frame = pd.DataFrame(columns | {"class": CLASSES})
    return read_samples(write(frame, tmp_path / name), **options or {})


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv"])
def test_a_column_of_choices_does_not_make_thousands_of_decimals(tmp_path, name):
    weights = [2.125 + n / 4 for n in range(ROWS)]
    samples = samples_with(tmp_path, name, weight=weights, options_=["1,2", "2,3"] * 20)
    assert samples.features["weight"].tolist() == weights


def test_a_typed_number_is_not_read_by_the_marks_of_text(tmp_path):
    german = [f"{n},5" for n in range(ROWS)]
    samples = samples_with(tmp_path, "t.xlsx", typed=[2.375, 3] * 20, written=german)
    assert samples.features.iloc[0].tolist() == [2.375, 0.5]


def test_decimal_mark_settles_a_doubt(tmp_path):
    incomes = [f"{n + 1}.976" if n % 2 else "689" for n in range(ROWS)]
    with pytest.raises(InputError, match="decimal_mark"):
        samples_with(tmp_path, income=incomes)
    for mark, value in {"comma": 2976, "point": 2.976}.items():
        known = samples_with(tmp_path, income=incomes, options={"decimal_mark": mark})
        new = saved(tmp_path, "income\n2.976\n689\n", "new.csv")
        assert new_features(new, known)["income"].tolist() == [value, 689]


def test_a_percentage_is_the_same_in_every_format(tmp_path):
    known = samples_with(tmp_path, discount=[f"{n}%" for n in range(ROWS)])
    assert known.features["discount"].iloc[17] == 0.17
    for name, cells in {"a.xlsx": [0.17], "b.csv": ["17 %"], "c.csv": [0.17]}.items():
        new = write(pd.DataFrame({"discount": cells}), tmp_path / name)
        assert new_features(new, known)["discount"].tolist() == [0.17]
    with pytest.raises(InputError, match="per cent signs in only one"):
        new_features(saved(tmp_path, "discount\n17\n", "new.csv"), known)


@pytest.mark.parametrize(
    "forms", [("${}.50", "€{}.25", "{}.5%"), ("{}%", "0.{}"), ("{}.5k", "{}00")]
)
def test_a_column_that_mixes_units_is_refused(tmp_path, forms):
    cells = [forms[n % len(forms)].format(n + 1) for n in range(ROWS)]
    with pytest.raises(InputError, match=r"mixes the units.*drop"):
        samples_with(tmp_path, amount=cells)


def test_words_in_a_measurement_are_missing_and_named(tmp_path):
    cells = ["pending", "haemolysed", "#DIV/0!", "pending", *np.arange(36) + 0.5]
    known = samples_with(tmp_path, LDL=cells)
    np.testing.assert_array_equal(known.features["LDL"][3:6], [np.nan, 0.5, 1.5])
    assert "'haemolysed', 'pending' (3 in all)" in known.notes[0]
    assert new_features(saved(tmp_path, "LDL\npending\n"), known).isna().all(axis=None)
    with pytest.raises(InputError, match="'York' in column 'LDL' is not a number"):
        new_features(saved(tmp_path, "LDL\nYork\n"), known)


def test_a_reference_with_a_slash_is_not_a_pair(tmp_path):
    cases = [f"2024/{n:04}" for n in range(ROWS)]
    known = samples_with(tmp_path, case=cases, size=np.arange(ROWS) / 3)
    assert (list(known.identifiers), list(known.features)) == (["case"], ["size"])


def test_pairs_and_clock_times_are_numbers(tmp_path):
    known = samples_with(
        tmp_path,
        pressure=[f"{120 + n % 23}/{80 + n % 7}" for n in range(ROWS)],
        woke=[f"{9 - n % 4}:{30 + n // 2}" for n in range(ROWS)],
    )
    assert known.features.iloc[0].tolist() == [120, 80, 9.5]
    new = saved(
        tmp_path, text([["woke", "pressure"], ["07:15:00", "99/61"]]), "new.csv"
    )
    assert new_features(new, known).iloc[0].tolist() == [99, 61, 7.25]


@pytest.mark.parametrize(("pattern", "month"), [("%d/%m/%Y", 4), ("%m/%d/%Y", 3)])
def test_a_model_remembers_the_order_of_day_and_month(tmp_path, pattern, month):
    days = pd.date_range("2024-01-01", periods=ROWS).strftime(pattern)
    known = samples_with(tmp_path, visit=days, code=["007", "A15"] * 20)
    new = write(
        pd.DataFrame({"visit": ["03/04/2024"], "code": [7]}), tmp_path / "n.xlsx"
    )
    visit, code = new_features(new, known).iloc[0]
    assert (visit.month, code) == (month, "007")


@pytest.mark.parametrize(
    ("spellings", "names"),
    [
        (["Level 1", "level1", "LEVEL_1"], 1),
        (["No Drivers", "no-drivers", "nodrivers"], 1),
        (["Level -1", "Level 1"], 2),
        (["AaBb", "aaBB", "aabb"], 3),
        (["1-2", "12", "1 2"], 3),
        (["Yes", "No", "NO", "no"], 2),
        (["Y", "Y", "y", "N", "N", "n"], 2),
        (["AA", "AA", "AA", "Aa", "aa"], 3),
    ],
)
def test_spellings_are_one_only_where_they_cannot_differ(spellings, names):
    assert (
        len(set(usual_spellings(pd.Series(spellings).value_counts()).values())) == names
    )


@pytest.mark.parametrize(
    ("texts", "has_plain", "values"),
    [
        (["1.401", "2,000"], False, [1401, 2000]),
        (["2.000"], True, [2000]),
        (["2.000", "13.000"], False, [2, 13]),
        (["21.0", "1 401"], False, [21, 1401]),
        (["1.5", "-1", "17%", "many"], True, []),
    ],
)
def test_a_count_is_whole(texts, has_plain, values):
    assert list(read_counts(texts, False, has_plain).values()) == values


def test_text_that_parquet_stores_as_bytes(tmp_path):
    duckdb.sql(f"COPY (SELECT encode('Üsküdar') AS area) TO '{tmp_path}/a.parquet'")
    assert open_table(tmp_path / "a.parquet").frame(9)["area"].tolist() == ["Üsküdar"]


def test_a_moment_is_an_event_on_its_day_in_the_zone(tmp_path):
    events = saved(
        tmp_path, "date,name\n2024-04-30 21:00:00+00,A\n2024-05-09T00:00:00Z,B\n"
    )
    year = pd.Timestamp("2024-01-01"), pd.Timestamp("2024-12-31")
    for zone, first in {"Europe/Istanbul": "05-01", "America/Lima": "04-30"}.items():
        days = read_calendar(*year, None, events, timezone=zone).days.index
        assert list(days.strftime("%m-%d")) == [first, "05-09"]
