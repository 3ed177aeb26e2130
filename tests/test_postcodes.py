"""Reading whole lines: the CTC coding, the line finder, and the bundled model."""

import base64
import io
import itertools
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import metrics, real
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps, TiffImagePlugin
from test_pictures import IMAGES, LABELS, grey

from benchmarks.cells import run
from casebook.cases.digits import ctc, reader
from casebook.cases.digits import photos as picture_files
from casebook.errors import InputError


def test_repeats_merge_and_blanks_part_them():
    steps = np.eye(len(ctc.SYMBOLS))[ctc.encode(["11_1__22", "__0_00_7"], 8)]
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
    return pd.read_csv(
        folder / "run/predictions.csv", dtype={"prediction": str, "text": str}
    )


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


def typed(text):
    font = ImageFont.load_default(70)
    picture = Image.new("L", (round(font.getlength(text)) + 120, 170), 235)
    ImageDraw.Draw(picture).text((60, 45), text, 30, font)
    return picture


def saved_in(folder, pictures):
    (folder / "photos").mkdir()
    for number, picture in enumerate(pictures):
        picture.save(folder / f"photos/{number:03}.png")
    return folder / "photos"


def test_a_line_with_other_marks_is_read_as_written_and_not_accepted(tmp_path):
    written = ["195.63", "-243", "6/4/24", "1,250", "07       539", "94A14", "90210"]
    photos = saved_in(tmp_path, map(typed, written))
    found = read(tmp_path, photos)
    assert found.columns[-1] == "text"
    assert found["text"].tolist() == [*written[:4], "07 539", "94?14", "90210"]
    assert found["prediction"].tolist()[:5] == ["19563", "243", "6424", "1250", "07539"]
    assert found["accepted"].tolist() == [False] * 6 + [True]
    lenient = read(tmp_path / "lenient", photos, ignore=". ")
    assert lenient.query("accepted")["text"].tolist() == ["195.63", "07 539", "90210"]
    with pytest.raises(InputError, match="cannot pass over 'A'"):
        read(tmp_path / "refused", photos, ignore="A")


def test_a_turned_line_is_right_or_not_accepted_and_a_slanted_one_is_read(tmp_path):
    lines = [(typed("00019"), "00019"), (typed("42517"), "42517")]
    lines.append((grey(255 - np.hstack(IMAGES[:5])).resize((420, 84)), "72104"))
    angles = [-30, 20, 40, 65, 90, 160, 180, 270]
    turned = [
        picture.rotate(
            angle, Image.Resampling.BICUBIC, True, fillcolor=picture.getpixel((0, 0))
        )
        for picture, _ in lines
        for angle in angles
    ]
    found = read(tmp_path, saved_in(tmp_path, turned)).query("accepted")
    numbers = found["source"].str[:3].astype(int)
    assert found["prediction"].tolist() == [lines[n // 8][1] for n in numbers]
    assert (numbers % 8 < 3).sum() >= 8


@pytest.mark.parametrize("form", ["apart", "joined", "comb"])
def test_codes_in_forms_are_mostly_accepted(tmp_path, form):
    pictures = []
    for start in range(0, 50, 5):
        picture = Image.new("L", (520, 160), 240)
        draw = ImageDraw.Draw(picture)
        for place, image in enumerate(IMAGES[start : start + 5]):
            left = 70 + 72 * place
            if form == "comb":
                draw.line([left, 92, left, 120, left + 72, 120, left + 72, 92], 40, 2)
            else:
                width = 62 if form == "apart" else 73
                draw.rectangle([left, 40, left + width, 120], outline=40, width=2)
            picture.paste(20, (left + 1, 46), grey(image).resize((64, 64)))
        pictures.append(picture)
    found = read(tmp_path, saved_in(tmp_path, pictures)).query("accepted")
    truth = ["".join(map(str, code)) for code in LABELS[:50].reshape(10, 5)]
    assert found["prediction"].tolist() == [truth[int(s[:3])] for s in found["source"]]
    assert len(found) > 5


def test_a_plain_1_in_a_close_crop_is_no_rule(tmp_path):
    rest = typed("9023").resize((1100, 680))
    rest = rest.crop(ImageOps.invert(rest).point(lambda shade: shade > 99).getbbox())
    picture = Image.new("L", (rest.width + 140, rest.height + 20), 235)
    picture.paste(rest, (120, 10))
    ImageDraw.Draw(picture).line([20, 10, 20, rest.height + 10], 30, 18)
    assert read(tmp_path, saved_in(tmp_path, [picture]))["text"].tolist() == ["19023"]


def test_a_half_understood_line_is_kept_beside_a_good_one(tmp_path):
    picture = Image.new("L", (400, 340), 235)
    picture.paste(typed("90210"))
    picture.paste(typed("48AKX"), (0, 170))
    found = read(tmp_path, saved_in(tmp_path, [picture]))
    assert found["text"].str[:3].tolist() == ["902", "48?"]
    assert found["accepted"].tolist() == [True, False]


def test_a_fax_and_a_turned_tiff_with_a_thumbnail(tmp_path):
    picture = typed("90210")
    (photos := tmp_path / "photos").mkdir()
    flat = picture.resize((picture.width, picture.height // 2))
    flat.save(photos / "fax.tif", dpi=(204, 98))
    picture.rotate(90, expand=True).save(photos / "turned.tif", tiffinfo={274: 6})
    with TiffImagePlugin.AppendingTiffWriter(
        photos / "with-thumbnail.tif", True
    ) as file:
        picture.save(file, "TIFF")
        file.newFrame()
        picture.reduce(4).save(file, "TIFF", tiffinfo={254: 1})
    found = read(tmp_path, photos)
    assert found["source"].tolist() == ["fax.tif", "turned.tif", "with-thumbnail.tif"]
    assert found["prediction"].tolist() == ["90210"] * 3
    height, width = picture_files.read_pages(photos / "fax.tif", 1000)[0].shape
    assert height / width == pytest.approx(picture.height / picture.width, rel=0.06)


def test_without_the_extra_a_heic_picture_says_what_to_install(tmp_path, monkeypatch):
    typed("90210").save(tmp_path / "photo.heic")
    monkeypatch.setattr(picture_files, "FORMATS", ["PNG", "JPEG"])
    found = read(tmp_path, tmp_path / "photo.heic")
    assert found["problem"].tolist() == ["HEIC needs an extra: pip install '.[heic]'"]


def test_the_headline_counts_every_picture_that_needs_a_person(tmp_path):
    crease, holes = Image.new("L", (800, 600), 240), Image.new("L", (600, 800), 240)
    ImageDraw.Draw(crease).line([400, 100, 403, 420], 120, 2)
    for y in (250, 550):
        ImageDraw.Draw(holes).circle((40, y), 14, 20)
    photos = saved_in(tmp_path, [typed("90210"), typed("40.000"), crease, holes])
    found = run("postcodes-predict", tmp_path / "run", data=str(photos))
    assert found["first_screen"].startswith("3 of 4 pictures need a person.")
    assert found["predictions"]["prediction"].isna().tolist() == [
        False,
        False,
        True,
        True,
    ]
    shown = [
        Image.open(io.BytesIO(base64.b64decode(re.search(r"base64,(.*?)\"", cell)[1])))
        for cell in found["originals"]
    ]
    assert [each.size for each in shown] == [
        typed("40.000").size,
        crease.size,
        holes.size,
    ]


def test_a_network_without_outputs_for_marks_still_reads(tmp_path):
    """Such are those that earlier releases trained."""
    bundled = reader.load_network(reader.model_file(None))
    import keras

    *layers, last = bundled.layers
    earlier = keras.Sequential(
        [keras.Input((32, None)), *layers, keras.layers.Dense(12)]
    )
    earlier.layers[-1].set_weights([part[..., :12] for part in last.get_weights()])
    earlier.save(tmp_path / "postcodes.keras")
    typed("90210").save(tmp_path / "code.png")
    found = read(tmp_path, tmp_path / "code.png", model=str(tmp_path))
    assert found.query("accepted")["prediction"].tolist() == ["90210"]


def test_real_pictures(tmp_path):
    lines = read(tmp_path / "a", real("codes/five_lines.jpg"))
    assert lines["prediction"].tolist() == ["12345", "6879", "88888", "66666", "77777"]
    assert read(tmp_path / "b", real("digits"))["prediction"].tolist() == list("3604")
    cheques = read(tmp_path / "c", real("codes/cheques"), ignore=".,-")
    right = cheques["prediction"] == cheques["source"].str.extract(r"_(\d+)\.")[0]
    assert right.sum() >= 150 and right[cheques["accepted"]].mean() >= 0.95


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
        reader.model_file(str(tmp_path))
