"""Files as people save them give the same table as the clean file."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import real
from hypothesis import given
from hypothesis import strategies as st

from casebook import inputs
from casebook.cases.glass import chemistry as glass
from casebook.cases.glass.samples import read_samples
from casebook.cases.glass.schema import read_new_samples
from casebook.errors import InputError
from casebook.read.numbers import read_numbers
from casebook.read.table import open_table

HEADER = ["Id", *glass.MEASURES, "Type"]
ROWS = [
    line.split(",") for line in (inputs.DATASETS / "glass.data").read_text().split()
]
VALUES = np.array(ROWS, float)[:, 1:-1]


def text(rows, **dialect):
    csv.writer(buffer := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(
        rows
    )
    return buffer.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def saved(tmp_path, content, name="table.csv"):
    (path := tmp_path / name).write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return str(path)


CLEAN = text([HEADER, *ROWS])
VARIANTS = {
    "clean": CLEAN,
    "no header": text(ROWS),
    "no header or Id": text(row[1:] for row in ROWS),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and no header": text(ROWS).replace(",", ";").replace(".", ","),
    "quoted decimal commas": text(
        [cell.replace(".", ",") for cell in row] for row in [HEADER, *ROWS]
    ),
    "spaces and decimal commas": CLEAN.replace(",", "  ").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "runs of spaces": "".join(
        "".join(f"{c:>9}" for c in row) + "\n" for row in [HEADER, *ROWS]
    ),
    "single quotes": text([HEADER, *ROWS], quotechar="'", quoting=csv.QUOTE_ALL),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "title": "Glass, as measured\n\nBy the lab\n" + CLEAN,
    "title and no header": "Glass\n" + text(ROWS),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,,,,,,,,,\n\n"),
    "case and spaces": text([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "R row names": text(
        [HEADER, *([f"r{row[0]}", *row] for row in ROWS)], delimiter=" "
    ),
    "totals": CLEAN + "Total" + ",1.5" * 10 + "\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": workbook(
        [["Glass"], [], [None, *HEADER], *([None, *map(float, row)] for row in ROWS)]
    ),
    "ARFF": "% A comment\n@relation g\n"
    + "".join(f"@attribute '{n}' real\n" for n in HEADER)
    + "@data\n"
    + text(ROWS),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_saved_variants(tmp_path, variant):
    samples = read_samples(saved(tmp_path, VARIANTS[variant]))
    np.testing.assert_array_equal(samples.features, VALUES)
    assert list(samples.labels) == [row[-1] for row in ROWS]
    assert [name.upper() for name in samples.features] == [
        name.upper() for name in glass.MEASURES
    ]
    assert samples.names["7"] == "Headlamp"


@pytest.mark.parametrize(
    "name",
    [
        "glass.xlsx",
        "kaggle_glass.csv",
        "r_write_csv_glass.csv",
        "semicolon_glass.csv",
        "uci_glass.data",
        "weka_glass.arff",
    ],
)
def test_real_glass_files(name):
    samples = read_samples(real(f"glass/{name}"))
    assert list(samples.features) == glass.MEASURES
    assert sorted(samples.features.to_numpy().tolist()) == sorted(VALUES.tolist())
    assert sorted(samples.labels.value_counts()) == [9, 13, 17, 29, 70, 76]


def test_renumbered_glass_types_keep_their_names(tmp_path):
    rows = [[*row[:-1], "123567".index(row[-1]) + 1] for row in ROWS]
    names = read_samples(saved(tmp_path, text([HEADER, *rows]))).names
    assert (names["4"], names["6"]) == ("Container", "Headlamp")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1254", ["Kadıköy", "Beşiktaş", "Üsküdar", "Şişli", "Beyoğlu"]),
        ("cp1252", ["Besançon", "Orléans", "Nîmes"]),
        ("cp1252", ["Köln", "München", "Gießen"]),
        ("cp1251", ["Москва", "Казань", "Самара"]),
        ("utf-8", ["東京", "İzmir"]),
    ],
)
def test_code_pages_even_where_the_first_accent_comes_late(tmp_path, encoding, words):
    content = text(
        [["n", "town"], *[[1, "plain"]] * 20_000, *([2, word] for word in words)]
    )
    assert (
        list(
            open_table(saved(tmp_path, content.encode(encoding))).frame(10**6)["town"][
                20_000:
            ]
        )
        == words
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        (text([HEADER]), "header but no rows"),
        (b"\x89PNG\r\n\x1a\n", "is a picture"),
        (b"PK\x03\x04 not really", "not a readable spreadsheet"),
        (VARIANTS["gzip"][:-200], "truncated"),
        (text([HEADER, *ROWS[:70]]), "only one class"),
        (text([HEADER, *ROWS[:99], ROWS[99][:-2], *ROWS[100:]]), "line 101: 9 values"),
        (text([HEADER, ROWS[0][:-3], *ROWS[1:]]), "line 2: 8 values"),
        (text([HEADER, ROWS[0][:3], *ROWS[1:]]), "line 2: 3 values"),
        (text([ROWS[0][:3], *ROWS[1:]]), "line 1: 3 values"),
        (text([HEADER, *ROWS[:9], [*ROWS[9], "7"], *ROWS[10:]]), "line 11: 12 values"),
        (
            CLEAN.replace("13.89", "13.8g", 1),
            "line 3: '13.8g' in column 'Na' is not a number",
        ),
        (CLEAN.replace("13.89", '"13.89', 1), "line 3"),
        (
            text([HEADER[:2], *(row[:2] for row in ROWS)]),
            "No column looks like a class",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_bad_tables_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_samples(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "10.5"], [1234, 10.5]),
        (["1.234", "2.345,6"], [1234, 2345.6]),
        (["1.234", "2.5"], [1.234, 2.5]),
        (["0.4 mg", "12mg", "7 MG"], [0.4, 12, 7]),
        (["<0.1", "ND", "2.5", "> 100"], [0.1, np.nan, 2.5, 100]),
        (["1 234,5", "−2", "1E3", "?"], [1234.5, -2, 1000, np.nan]),
        (["$1,200.50", "($3.00)", "0.5-", "１２"], [1200.5, -3, -0.5, 12]),
    ],
)
def test_numbers(cells, numbers):
    np.testing.assert_array_equal(
        read_numbers(pd.DataFrame({"x": cells}), "f")["x"], numbers
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "2"], "decimal or thousands"),
        (["37.976", "689"], "decimal or thousands"),
        (["1.5 g", "20 mg"], "mixes the units 'g', 'mg'"),
    ],
)
def test_an_undecidable_number_is_not_guessed(cells, message):
    with pytest.raises(InputError, match=message):
        read_numbers(pd.DataFrame({"x": cells}), "f")


@given(
    st.lists(
        st.tuples(
            st.integers(), st.text("ab,;'\"= ı<", min_size=1).map(lambda t: f"x{t}y")
        ),
        min_size=3,
        max_size=30,
    ),
    st.sampled_from(",;\t"),
)
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, delimiter):
    path = saved(
        tmp_path_factory.mktemp("csv"),
        text([("n", "word"), *rows], delimiter=delimiter),
    )
    assert open_table(path).frame(100).to_numpy().tolist() == [
        [str(n), word] for n, word in rows
    ]


def test_words_only_with_gaps_and_no_header(tmp_path):
    rows = [
        ["ab"[i % 2], ["0", "1", "2", "3+", "?"][i % 5], ["NA", "EU", "eu ", ""][i % 4]]
        for i in range(40)
    ]
    samples = read_samples(saved(tmp_path, text(rows)))
    assert (samples.rows_read, samples.labels.value_counts().to_dict()) == (
        40,
        {"NA": 10, "EU": 10, "eu": 10},
    )
    assert set(samples.features["column 2"].dropna()) == {"0", "1", "2", "3+"}
    assert "no class: 10" in " ".join(samples.notes)
    assert not samples.copied


def new_features(path, known):
    return read_new_samples(
        path, known.schema, known.features, list(known.names)
    ).features


def test_new_samples_are_matched_by_name(tmp_path):
    known = read_samples(saved(tmp_path, CLEAN))
    backwards = text(row[::-1] for row in [[name.lower() for name in HEADER], ROWS[0]])
    np.testing.assert_array_equal(
        new_features(saved(tmp_path, backwards, "new.csv"), known), VALUES[:1]
    )
    bare = saved(tmp_path, text([ROWS[0][1:-1]]), "bare.csv")
    np.testing.assert_array_equal(new_features(bare, known), VALUES[:1])
    with pytest.raises(InputError, match="lacks 'Fe'"):
        new_features(
            saved(tmp_path, text([HEADER[:-2], ROWS[0][:-2]]), "new.csv"), known
        )


def test_the_class_is_found_before_a_column_of_remarks(tmp_path):
    rows = [
        [*HEADER, "Lab"],
        *([*row, "AB"[number % 2]] for number, row in enumerate(ROWS)),
    ]
    assert read_samples(saved(tmp_path, text(rows))).labels.name == "Type"
    with pytest.raises(InputError, match="too many for classes"):
        read_samples(saved(tmp_path, text(rows)), target="RI")


def test_codes_money_and_respelled_categories(tmp_path):
    header = ["PassengerId", "Survived", "Ticket", "NO", "Pay", "Port"]
    rows = [
        [
            i + 1,
            i % 2,
            f"A/{i}" if i % 4 == 0 else i // 2,
            i % 17,
            f"$13{i % 10},405",
            ["Cobh", "Hull"][i % 3 > 0],
        ]
        for i in range(60)
    ]
    known = read_samples(saved(tmp_path, text([header, *rows])))
    assert known.labels.name == "Survived"
    assert known.features.iloc[1].to_dict() == {
        "NO": 1,
        "Pay": 131_405,
        "Port": "Hull",
    }
    new = saved(tmp_path, text([header, [*rows[0][:-1], " HULL"]]), "new.csv")
    assert new_features(new, known)["Port"].tolist() == ["Hull"]


def test_a_class_in_front_and_uneven_tabs(tmp_path):
    lines = [
        "LR"[i % 2] + "\t" * (1 + (i % 9 == 0)) + f"{i % 5}\t{i % 4}\t{i % 3}\n"
        for i in range(60)
    ]
    samples = read_samples(saved(tmp_path, "".join(lines)))
    assert (set(samples.labels), samples.features.iloc[9].tolist()) == (
        {"L", "R"},
        [4, 1, 0],
    )


def samples_of(tmp_path, rows=120, **columns):
    """A table of these columns, a noisy measure and a class, read with any `options`."""
    options, rng = columns.pop("options", {}), np.random.default_rng(0)
    noise = {
        "noise": rng.normal(size=rows).round(4),
        "class": rng.choice(["a", "b"], rows),
    }
    frame = pd.DataFrame(
        {name: columns.get(name, noise.get(name)) for name in columns | noise}
    )
    return read_samples(saved(tmp_path, frame.to_csv(index=False)), **options)


SHUFFLED = np.random.default_rng(1).permutation(120)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("score", SHUFFLED * 7, "number"),
        ("dose", [f"{n / 7:.3f} mg" for n in SHUFFLED], "number"),
        ("lead", [f"<0.{n % 5 + 1}" if n < 20 else n / 10 for n in SHUFFLED], "number"),
        (
            "booked",
            pd.Timestamp("2023-01-01") + pd.to_timedelta(SHUFFLED * 50, "h"),
            "date",
        ),
        ("guarantor", [["none", "bank", "NA"][n % 3] for n in SHUFFLED], "category"),
        ("store_id", SHUFFLED % 4, "number"),
        ("message", [f"see you at gate {n}" for n in SHUFFLED], "text"),
        ("__index_level_0__", SHUFFLED, None),
        ("PatientID", SHUFFLED // 5, None),
        ("Name", [f"Jo van Person {n}" for n in SHUFFLED], None),
        ("ref", [f"R-{n // 2}" for n in SHUFFLED], None),
        ("line", range(120), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_is_set_aside_for_what_it_is(tmp_path, name, values, kind):
    samples = samples_of(tmp_path, **{name: values})
    assert samples.schema.kinds.get(name) == kind
    assert (name in " ".join(samples.notes)) == (kind is None or name == "lead")
    assert (
        samples_of(tmp_path, **{name: values}, options={"keep": [name]})
        .features[name]
        .notna()
        .all()
    )


@pytest.mark.parametrize(
    ("name", "values", "groups"),
    [
        ("patient", SHUFFLED // 4, SHUFFLED // 4),
        ("speaker", [f"S{n % 6}" for n in SHUFFLED], SHUFFLED % 6),
        ("name", [f"phon_R01_S{n // 6:02}_{n % 6}" for n in SHUFFLED], SHUFFLED // 6),
        ("sorted", [f"Town{chr(65 + n // 10)}" for n in range(120)], np.arange(120)),
        ("city", [f"City{chr(65 + n // 10)}" for n in SHUFFLED], np.arange(120)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rows_of_one_person_are_one_unit(tmp_path, name, values, groups):
    units = samples_of(tmp_path, **{name: values}).units
    np.testing.assert_array_equal(units[:, None] == units, groups[:, None] == groups)
    assert (
        samples_of(tmp_path, **{name: values}, options={"group": "none"}).units.max()
        == 119
    )
    named = samples_of(tmp_path, **{name: values}, options={"group": name})
    assert named.group == name and name not in named.features


def test_the_date_to_validate_by(tmp_path):
    days = pd.date_range("2023-01-01", periods=120)
    columns = {
        "date_of_birth": days[SHUFFLED],
        "seen": days.strftime("%d/%m/%Y"),
        "year": SHUFFLED % 9,
    }
    for setting, expected in {"auto": "seen", "none": None, "year": "year"}.items():
        assert (
            samples_of(tmp_path, **columns, options={"time_column": setting}).clock
            == expected
        )


def test_no_row_is_dropped_and_only_copies_are_tied(tmp_path):
    rng = np.random.default_rng(2)
    rows = np.r_[np.arange(80), np.repeat([80, 81, 82, 83], 10)]
    measures = {name: rng.normal(size=84)[rows] for name in ("u", "noise")}
    oversampled = samples_of(
        tmp_path, **measures, **{"class": np.where(rows < 80, "a", "b")}
    )
    assert (len(oversampled.labels), oversampled.copied, oversampled.units.max()) == (
        120,
        36,
        83,
    )
    symptoms = {name: rng.random(120) < 0.2 for name in ("u", "v", "w", "noise")}
    assert samples_of(tmp_path, **symptoms).copied <= 2
    common = {
        name: np.where(np.arange(120) < 40, 0, rng.normal(size=120))
        for name in ("u", "v", "noise")
    }
    assert (
        samples_of(
            tmp_path, **common, **{"class": np.where(np.arange(120) < 90, "a", "b")}
        ).copied
        == 0
    )


def test_a_feature_named_like_a_type_is_not_the_class(tmp_path):
    rows = [[n / 7, "ab"[n % 2], n % 3 // 2] for n in range(30)]
    path = saved(tmp_path, text([["pressure", "pain_type", "illness_status"], *rows]))
    assert read_samples(path).labels.name == "illness_status"


def test_arff_comments_and_nominal_numbers(tmp_path):
    head = "@relation r\n@attribute a numeric\n@attribute b {1,2,3}\n@attribute c {yes,'5% no'}\n@data\n"
    rows = [
        f"{n}.5,{n % 3 + 1}," + ("yes % checked" if n % 2 else "'5% no'")
        for n in range(30)
    ]
    samples = read_samples(saved(tmp_path, head + "\n".join(rows)))
    assert (list(samples.names), samples.schema.kinds["b"]) == (
        ["5% no", "yes"],
        "category",
    )


def test_true_and_false_may_come_back_as_one_and_zero(tmp_path):
    known = samples_of(tmp_path, smoker=SHUFFLED % 2 == 0)
    new = saved(
        tmp_path,
        text([["smoker", "noise"], [1, 0.5], [0, 0.5], ["TRUE", 0.5]]),
        "new.csv",
    )
    assert new_features(new, known)["smoker"].tolist() == ["True", "False", "True"]


def test_dates_that_only_follow_the_classes_are_not_validated_by(tmp_path):
    samples = samples_of(
        tmp_path,
        day=pd.date_range("2023-01-01", periods=120),
        **{"class": np.repeat(list("abc"), 40)},
    )
    assert samples.clock is None and "its own span of 'day'" in samples.notes[0]
