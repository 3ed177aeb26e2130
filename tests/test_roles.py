"""Identifiers, groups and clocks are found by measuring, whatever the heading and the order."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from test_cells import write
from test_glass import report

from benchmarks.truths import RNG, classes, measures
from casebook.cases.glass import storage
from casebook.cases.glass.samples import read_samples
from casebook.errors import InputError

HEADINGS = ["x", "id", "phone", "patient", "Platelet number", "name", "Account no"]


def read(folder, table, name="table.csv", **options):
    return read_samples(write(table, folder / name), **options)


def visits(code, seed=0, leak=True):
    """Five visits for each of 60 people, whose class has nothing to do with the measures."""
    person = RNG(seed).permutation(np.repeat(np.arange(60), 5))
    table = measures(300, seed)
    if leak:
        table = (measures(60, seed + 1).to_numpy()[person] + table / 10).round(3)
    number = RNG(seed).choice(9000, 60, replace=False) + 1000
    labels = classes(np.full(60, 0.5), seed)[person]
    return table.assign(who=[code(n) for n in number[person]], label=labels)


@pytest.mark.parametrize("leak", [False, True])
@pytest.mark.parametrize(
    "code", [int, "H{:05}".format, lambda n: f"Jo {chr(n + 9000)}"]
)
def test_a_group_is_found_under_any_heading(tmp_path, code, leak):
    table = visits(code, leak=leak)
    samples = read(tmp_path, table)
    assert (samples.group, list(samples.features)) == ("who", list("abcd"))
    assert samples.units.max() == 59
    assert read(tmp_path, table, group="none").group is None


def test_a_larger_group_around_the_first_is_found(tmp_path):
    table = visits("H{}".format).rename(columns={"who": "home"})
    table = pd.concat([table, table.assign(a=table["a"] + 0.001)])
    table.insert(0, "child id", table.index + 1)
    samples = read(tmp_path, table)
    assert (samples.group, list(samples.identifiers)) == ("home", ["child id", "home"])


@pytest.mark.parametrize("group", ["auto", "patient_id"])
@pytest.mark.parametrize("seed", range(3))
def test_a_persons_age_stays_a_feature(tmp_path, group, seed):
    rng, person = RNG(seed), np.repeat(np.arange(100), 5)
    age, frailty = rng.integers(20, 80, 100)[person], rng.normal(size=100)[person]
    table = measures(500, seed).assign(
        patient_id=[f"P{number}" for number in person],
        age=age,
        measure=(frailty + 0.7 * rng.normal(size=500)).round(2),
        label=np.where(frailty + (age - 50) / 25 > 0.6, "ill", "well"),
    )
    samples = read(tmp_path, table, group=group)
    assert "age" in samples.features and samples.group == "patient_id"


def test_a_few_large_groups_among_many_small_ones(tmp_path):
    payer = np.r_[np.repeat(np.arange(4), 100), np.repeat(np.arange(4, 34), 2), 34:200]
    traits = measures(200).assign(payer=RNG(0).choice(9000, 200, replace=False))
    table = traits.assign(label=["ill", "well"] * 100).iloc[payer]
    table["a"] += RNG(1).normal(size=len(payer)).round(3) / 10
    assert read(tmp_path, table.drop(columns=list("bcd"))).group == "payer"


def test_a_dropped_column_still_ties_its_rows_together(tmp_path):
    assert read(tmp_path, visits(int), drop=["who"]).group == "who"


def test_people_numbered_class_by_class_are_still_a_group(tmp_path):
    table = visits(int, leak=False).sort_values(["label", "who"])
    table["who"] = pd.factorize(table["who"])[0] + 101
    samples = read(tmp_path, table.rename(columns={"who": "patient_id"}))
    assert samples.group == "patient_id" and "patient_id" not in samples.features


def test_a_category_that_holds_whole_classes_is_no_group(tmp_path):
    account = RNG(0).integers(16, size=900)
    centre = np.where(RNG(1).random(900) < 0.7, account // 2, account % 8)
    table = measures(900).assign(centre=centre, label=[f"A{n}" for n in account])
    table["a"] += account
    assert read(tmp_path, table).group is None


def useful(kind, seed):
    """A column that predicts the class, and its table."""
    rng = RNG(seed)
    level = rng.integers(12, size=300)
    column = {
        "age": 20 + 5 * level + rng.integers(5, size=300),
        "income": 20_000 + 5000 * level + rng.integers(5000, size=300),
        "category": np.array(list("ABCDEFGHIJKL"))[level],
    }[kind]
    labels = classes(expit((level - 5.5) / 2), seed)
    return measures(300, seed).assign(column=column, label=labels)


kinds = st.sampled_from(["age", "income", "category"])


@settings(max_examples=15)
@given(kinds, st.sampled_from(HEADINGS), st.integers(0, 99))
def test_a_heading_never_discards_a_column_that_predicts(
    tmp_path_factory, kind, heading, seed
):
    table = useful(kind, seed).sort_values("column").rename(columns={"column": heading})
    samples = read(tmp_path_factory.mktemp("table"), table[[heading, *"abcd", "label"]])
    assert heading in samples.features and samples.group is None


@settings(max_examples=10)
@given(
    kinds,
    st.booleans(),
    st.sampled_from(["xlsx", "parquet", "txt"]),
    st.integers(0, 99),
)
def test_order_and_format_change_no_decision_and_lose_no_row(
    tmp_path_factory, kind, has_people, suffix, seed
):
    folder = tmp_path_factory.mktemp("table")
    extra = {
        "row": np.arange(300) + 1,
        "column": useful(kind, seed)["column"],
        "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300), "D"),
    }
    base = (
        visits(int, seed) if has_people else useful(kind, seed).drop(columns="column")
    )
    table = pd.concat([pd.DataFrame(extra), base], axis=1)
    table.loc[: seed % 4, "label"] = None
    shuffled = table.sample(frac=1, random_state=seed)

    clean, other = read(folder, table), read(folder, shuffled, f"other.{suffix}")
    assert clean.facts() == other.facts() and clean.schema.kinds == other.schema.kinds
    pd.testing.assert_frame_equal(
        *(
            each.features.sort_values("seen", ignore_index=True)
            for each in (clean, other)
        )
    )
    unlabelled = seed % 4 + 1
    assert len(clean.labels) == 300 - unlabelled
    assert f"Rows left out for having no class: {unlabelled}." in clean.notes


@pytest.mark.parametrize("headings", [("SSN", "Mobile"), ("nid", "tfn")])
def test_private_numbers_are_neither_features_nor_shown(tmp_path, headings):
    numbers = RNG(0).integers(10**8, 10**9, (2, 300))
    table = pd.concat(
        [pd.DataFrame(numbers.T, columns=headings), useful("age", 0)], axis=1
    )
    samples = read(tmp_path, table)
    assert list(samples.identifiers) == list(headings)
    assert not set(headings) & {*samples.summary().index}
    assert not {"SSN", "Mobile"} & {*samples.schema.identifiers}


def test_a_quantity_is_not_a_class(tmp_path):
    table = measures(500)
    strength = (30 + 8 * table["a"] + 3 * RNG(1).normal(size=500)).round().astype(int)
    with pytest.raises(InputError, match="a quantity, not a class"):
        read(tmp_path, table.assign(strength=strength))
    assert read(
        tmp_path, table.assign(strength=strength), target="strength", keep=["strength"]
    ).names

    # The same number of classes, numbered in no order.
    renumbered = RNG(2).permutation(100)[strength]
    assert (
        len(read(tmp_path, table.assign(kind=renumbered)).names) == strength.nunique()
    )


def test_a_date_that_may_be_a_trait_serves_both_readings(tmp_path):
    def members(rows, seed):
        days = RNG(seed).integers(20_000, size=rows)
        since = pd.Timestamp("1960-01-01") + pd.to_timedelta(days, "D")
        labels = classes(np.where((days < 5000) | (days > 15_000), 0.92, 0.08), seed)
        return measures(rows, seed).assign(since=since, label=labels)

    new = members(500, 1)
    found = report(tmp_path, members(400, 0), new)
    assert found["score"]["accuracy"] < found["random_score"]["accuracy"] - 0.1
    assert "The saved model serves both" in found["first_screen"]
    model = storage.load_model(str(tmp_path)).model
    answers = model.predictions(model.read(str(tmp_path / "new.csv")))["prediction"]
    assert (answers.to_numpy() == new["label"]).mean() > 0.85
