"""Reading whole lines: the CTC coding, the line finder, and the bundled model."""

import itertools
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import metrics, real
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from test_pictures import IMAGES, LABELS, grey

from benchmarks.cells import run
from casebook.cases.digits import codes, ctc
from casebook.errors import InputError


def test_repeats_merge_and_blanks_part_them():
    steps = np.eye(len(ctc.SYMBOLS))[ctc.encode(["11 1  22", "  0 00 7"], 8)]
    assert ctc.decode(steps) == ["112", "007"]


@given(st.integers(0, 999), st.text("01", max_size=3))
def test_a_texts_chance_is_the_sum_over_its_paths(seed, text):
    steps = np.random.default_rng(seed).dirichlet(np.ones(3), 5)
    total = sum(
        steps[range(5), path].prod()
        for path in itertools.product(range(3), repeat=5)
        if "".join(" 01"[code] for code, _ in itertools.groupby(path)).replace(" ", "")
        == text
    )
    assert ctc.chance_of([text, "0110"], np.stack([steps, steps]))[0] == pytest.approx(
        total
    )


def sheet(*lines, size=70):
    """Test digits by their positions, in lines on shadowed paper. Returns it and the texts."""
    ink = Image.new(
        "L", (size * (max(map(len, lines)) + 2), (size + 30) * (len(lines) + 1))
    )
    for row, line in enumerate(lines):
        for column, at in enumerate(line):
            digit = Image.fromarray(IMAGES[at]).resize(
                (size, size), Image.Resampling.BICUBIC
            )
            ink.paste(
                255,
                (size + column * size * 4 // 5, 50 + row * (size + 30) + 2 * column),
                digit,
            )
    light = np.linspace(230, 130, ink.width)
    texts = ["".join(str(LABELS[at]) for at in line) for line in lines]
    return grey(light * (1 - np.asarray(ink) / 330)), texts


def read(folder, data, **parameters):
    run("postcodes-predict", folder / "run", data=str(data), **parameters)
    return pd.read_csv(folder / "run/predictions.csv", dtype={"prediction": str})


def test_lines_of_any_length_from_the_top_with_leading_zeros(tmp_path):
    picture, texts = sheet([3, 10, 1, 0, 4], [30], range(21, 33))
    picture.save(tmp_path / "codes.jpg")
    found = read(tmp_path, tmp_path / "codes.jpg", digits=5)
    assert list(found)[:5] == ["source", "line", "prediction", "confidence", "accepted"]
    assert (found["prediction"].tolist(), found["line"].tolist()) == (texts, [1, 2, 3])
    assert texts[0] == "00274" and found["accepted"].tolist() == [True, False, False]


def test_words_drawings_blank_paper_and_damage_are_not_accepted(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    pictures = {
        name: Image.new("L", (500, 200), 220)
        for name in ("blank", "house", "Road", "London")
    }
    for word in ("Road", "London"):
        ImageDraw.Draw(pictures[word]).text(
            (40, 50), word, 30, ImageFont.load_default(80)
        )
    roof = [
        (180, 90),
        (250, 20),
        (320, 90),
        (180, 90),
        (180, 180),
        (320, 180),
        (320, 90),
    ]
    ImageDraw.Draw(pictures["house"]).line(roof, 30, 5)
    for name, picture in (pictures | {"code": sheet(range(5))[0]}).items():
        picture.save(photos / f"{name}.png")
    (photos / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    found = read(tmp_path, photos).set_index("source")
    assert found.index.tolist() == sorted(path.name for path in photos.iterdir())
    assert found.query("accepted")["prediction"].to_dict() == {"code.png": "72104"}
    assert (
        found.loc[["blank.png", "cut.jpg"], ["line", "prediction"]]
        .isna()
        .all(axis=None)
    )
    assert not read(tmp_path / "alone", photos / "blank.png")["accepted"].any()


def test_real_pictures(tmp_path):
    lines = read(tmp_path / "a", real("codes/five_lines.jpg"))
    assert lines["prediction"].tolist() == ["12345", "6879", "88888", "66666", "77777"]
    assert read(tmp_path / "b", real("digits"))["prediction"].tolist() == list("3604")
    cheques = read(tmp_path / "c", real("codes/cheques"))
    right = cheques["prediction"] == cheques["source"].str.extract(r"_(\d+)\.")[0]
    assert right.sum() >= 130 and right[cheques["accepted"]].mean() >= 0.95


def test_a_model_of_ones_own(tmp_path):
    run("postcodes", tmp_path / "own")
    assert metrics(tmp_path / "own")["score"]["accuracy"] > 0.3
    sheet([0, 1, 3])[0].save(tmp_path / "code.png")
    own = read(tmp_path, tmp_path / "code.png", model=str(tmp_path / "own"))
    bundled = read(tmp_path / "bundled", tmp_path / "code.png")
    assert own["prediction"][0].startswith("72")
    assert own["confidence"][0] < bundled["confidence"][0]

    (tmp_path / "own/postcodes.keras").write_bytes(b"PK")
    with pytest.raises(InputError, match="is damaged"):
        read(tmp_path / "again", tmp_path / "code.png", model=str(tmp_path / "own"))
    shutil.rmtree(tmp_path / "own")
    with pytest.raises(InputError, match=r"holds no postcodes\.keras"):
        codes.model_file(str(tmp_path))
