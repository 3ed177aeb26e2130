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
from casebook.cases.glass.samples import read_new_samples, read_samples, repeated_rows
from casebook.errors import InputError
from casebook.read.numbers import with_numbers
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
    samples = read_samples(
        saved(tmp_path, VARIANTS[variant]), name_columns=glass.name_columns
    )
    np.testing.assert_array_equal(samples.features, VALUES)
    assert list(samples.labels) == [row[-1] for row in ROWS]
    assert [name.upper() for name in samples.features] == [
        name.upper() for name in glass.MEASURES
    ]
    assert glass.class_names(samples)["7"] == "Headlamp"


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
    samples = read_samples(real(f"glass/{name}"), name_columns=glass.name_columns)
    assert list(samples.features) == glass.MEASURES
    assert sorted(samples.features.to_numpy().tolist()) == sorted(VALUES.tolist())
    assert sorted(samples.labels.value_counts()) == [9, 13, 17, 29, 70, 76]


def test_renumbered_glass_types_keep_their_names(tmp_path):
    rows = [[*row[:-1], "123567".index(row[-1]) + 1] for row in ROWS]
    names = glass.class_names(read_samples(saved(tmp_path, text([HEADER, *rows]))))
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
        (["1.234", "2"], [1.234, 2]),
        (["1 234,5", "−2", "1E3", "?"], [1234.5, -2, 1000, np.nan]),
        (["$1,200.50", "($3.00)"], [1200.5, -3]),
    ],
)
def test_numbers(cells, numbers):
    np.testing.assert_array_equal(
        with_numbers(pd.DataFrame({"x": cells}), "f")["x"], numbers
    )


def test_an_undecidable_comma_is_not_guessed():
    with pytest.raises(InputError, match="decimal or thousands"):
        with_numbers(pd.DataFrame({"x": ["1,234", "2"]}), "f")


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
    assert not repeated_rows(samples.features, samples.labels).any()


def test_new_samples_are_matched_by_name(tmp_path):
    known = read_samples(saved(tmp_path, CLEAN))
    backwards = text(row[::-1] for row in [[name.lower() for name in HEADER], ROWS[0]])
    np.testing.assert_array_equal(
        read_new_samples(saved(tmp_path, backwards, "new.csv"), known), VALUES[:1]
    )
    bare = saved(tmp_path, text([ROWS[0][1:-1]]), "bare.csv")
    np.testing.assert_array_equal(read_new_samples(bare, known), VALUES[:1])
    with pytest.raises(InputError, match="lacks 'Fe'"):
        read_new_samples(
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
        "Ticket": "0",
        "NO": 1,
        "Pay": 131_405,
        "Port": "Hull",
    }
    new = saved(tmp_path, text([header, [*rows[0][:-1], " HULL"]]), "new.csv")
    assert read_new_samples(new, known)["Port"].tolist() == ["Hull"]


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
