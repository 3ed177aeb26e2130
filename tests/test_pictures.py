import gzip
import hashlib
import shutil

import numpy as np
import pillow_heif
import pytest
from conftest import real
from PIL import Image, ImageDraw, ImageOps
from test_tables import saved, text

from casebook import inputs
from casebook.cases import digits
from casebook.cases.digits.datasets import read_idx, read_image_set, read_pixel_table
from casebook.errors import InputError

MNIST = inputs.DATASETS / "mnist"
IMAGES = read_idx(MNIST / "t10k-images-idx3-ubyte.gz", 3)[:200]
LABELS = read_idx(MNIST / "t10k-labels-idx1-ubyte.gz", 1)[:200]


def test_bundled_data_matches_its_published_checksums():
    sums = [
        hashlib.md5(gzip.decompress(path.read_bytes())).hexdigest()[:12]
        for path in sorted(MNIST.iterdir())
    ]
    assert sums == ["2646ac647ad5", "27ae3e4e0951", "6bbc9ace898e", "a25bea736e30"]
    assert inputs.fingerprint("glass").startswith("dd67373f4baf2807345df02cbfef2093")


def paper(squared=False, seed=0):
    sheet = Image.new("L", (400, 300), 200)
    for at in range(13, 400 * squared, 45):
        ImageDraw.Draw(sheet).line([(at, 0), (at + 4, 300)], 150, 2)
        ImageDraw.Draw(sheet).line([(0, at), (400, at - 5)], 150, 2)
    return np.asarray(sheet) * np.linspace(1, 0.55, 400) + np.random.default_rng(
        seed
    ).normal(0, 3, (300, 400))


def ink(image):
    sheet = Image.new("L", (400, 300))
    sheet.paste(
        Image.fromarray(image).resize((200, 200), Image.Resampling.BICUBIC), (130, 40)
    )
    return np.asarray(sheet) / 255


def grey(values):
    return Image.fromarray(np.clip(values, 0, 255).astype(np.uint8))


def on_nothing(shade):
    return lambda image, path: Image.merge(
        "LA", [grey(np.full((300, 400), shade)), grey(255 * ink(image))]
    ).save(path, "PNG")


def sideways(image, path):
    (exif := Image.Exif())[0x0112] = 6
    grey(paper() * (1 - 0.8 * ink(image))).rotate(90, expand=True).save(
        path, "JPEG", exif=exif
    )


PHOTOS = {
    "as it is": lambda image, path: grey(image).save(path),
    "inverted": lambda image, path: grey(255 - image).save(path),
    "16 bits": lambda image, path: Image.fromarray(image.astype(np.uint16) * 257).save(
        path
    ),
    "10 bits": lambda image, path: Image.fromarray(
        (940 - 800 * ink(image)).astype(np.uint16)
    ).save(path, "TIFF"),
    "floats": lambda image, path: Image.fromarray(
        (0.9 - 0.8 * ink(image)).astype(np.float32)
    ).save(path, "TIFF"),
    "HEIC": lambda image, path: pillow_heif.from_pillow(
        grey(paper() * (1 - 0.7 * ink(image)))
    ).save(path),
    "AVIF": lambda image, path: grey(paper() * (1 - 0.7 * ink(image))).save(
        path, "AVIF", speed=10
    ),
    "shadow": lambda image, path: grey(
        (235 - 200 * ink(image)) * np.where(np.arange(400) < 220, 0.5, 1)
    ).save(path),
    "black on nothing": on_nothing(0),
    "white on nothing": on_nothing(255),
    "dim": lambda image, path: grey(0.35 * paper() * (1 - 0.7 * ink(image))).save(path),
    "squared paper": lambda image, path: grey(
        paper(True) * (1 - 0.75 * ink(image))
    ).save(path),
    "chalk": lambda image, path: grey(0.3 * paper() + 170 * ink(image)).save(path),
    "on a table": lambda image, path: grey(
        np.pad(paper() * (1 - 0.7 * ink(image)), [(0, 40), (50, 0)], constant_values=40)
    ).save(path),
    "closely cropped": lambda image, path: ImageOps.pad(
        grey(image).crop(grey(image).getbbox()), (160, 160)
    ).save(path),
    "sideways": sideways,
    "wide": lambda image, path: (
        grey(255 - image).resize((150, 80), Image.Resampling.BICUBIC).save(path)
    ),
}


@pytest.fixture(scope="module")
def read(published):
    """Reads pictures as the manual shows, with the model that the quick run saved."""
    import keras

    model = keras.saving.load_model(published["mnist"] / "model.keras")

    def answers(source):
        pictures = digits.new_pictures(str(source))
        return np.where(pictures.blank, -1, np.argmax(model(pictures.seen), 1))

    return answers


@pytest.mark.parametrize("photo", PHOTOS)
def test_photographs_of_known_digits(tmp_path, read, photo):
    for number, image in enumerate(IMAGES[:20]):
        PHOTOS[photo](image, tmp_path / f"{number:02}.png")
    answers = read(tmp_path)
    assert (answers == LABELS[:20]).sum() >= 17
    assert ((answers != LABELS[:20]) & (answers >= 0)).sum() <= 1


def drawn(*corners):
    sheet = Image.new("L", (400, 300))
    ImageDraw.Draw(sheet).rectangle(corners, outline=255, width=3)
    return np.asarray(sheet) / 255


@pytest.mark.parametrize(
    "extra",
    [
        drawn(100, 15, 360, 275),
        drawn(-9, 205, 409, 309),
        np.roll(ink(IMAGES[30]), -150, 1),
    ],
    ids=["a box", "a line", "a second digit"],
)
def test_clutter_gives_the_digit_or_no_answer(tmp_path, read, extra):
    for number, image in enumerate(IMAGES[:20]):
        grey(235 - 200 * np.maximum(ink(image), extra)).save(
            tmp_path / f"{number:02}.png"
        )
    answers = read(tmp_path)
    assert ((answers == -1) | (answers == LABELS[:20])).all()
    assert (answers == -1).all() or extra[150, 80] == 0


def test_whatever_is_not_read_is_named_and_costs_the_others_nothing(tmp_path):
    grey(IMAGES[0]).save(tmp_path / "no suffix", "PNG")
    grey(IMAGES[0]).save(tmp_path / "photo.jfif")
    (tmp_path / "cut.png").write_bytes(b"\x89PNG\r\n")
    (tmp_path / "notes.txt").write_text("words")
    (tmp_path / "more").mkdir()
    pictures = digits.new_pictures(str(tmp_path))
    assert dict(zip(pictures.sources, pictures.blank)) == {
        "cut.png": True,
        "no suffix": False,
        "photo.jfif": False,
    }
    assert pictures.unread == ["more/", "notes.txt"]


def test_real_pictures(read):
    assert read(real("digits")).tolist() == [3, 6, 0, 4]


def test_a_blank_picture_gets_no_digit(tmp_path):
    noise = np.random.default_rng(0).normal(200, 6, (28, 28))
    for number, sheet in enumerate(
        [paper(), paper(True), np.zeros((28, 28)), np.full((1, 1), 255), noise]
    ):
        grey(sheet).save(tmp_path / f"{number}.png")
    Image.new("RGBA", (50, 50)).save(tmp_path / "clear.png")
    table = digits.new_pictures(str(tmp_path)).table(np.eye(10)[:6], list("0123456789"))
    assert table["prediction"].isna().tolist() == [True] * 6


@pytest.mark.parametrize(
    ("header", "labelled"), [(True, True), (True, False), (False, True), (False, False)]
)
def test_pixel_tables(tmp_path, header, labelled):
    rows = [["label"] * labelled + [f"pixel{i}" for i in range(784)]] * header
    rows += [
        [label] * labelled + image.ravel().tolist()
        for label, image in zip(LABELS, IMAGES[:5])
    ]
    images, labels = read_pixel_table(saved(tmp_path, text(rows, delimiter=";")))
    np.testing.assert_array_equal(images, IMAGES[:5])
    assert (labels.tolist() if labelled else labels) == (
        list("72104") if labelled else None
    )


def test_broken_files_are_named(tmp_path):
    shutil.copytree(MNIST, folder := tmp_path / "idx")
    labels = folder / "train-labels-idx1-ubyte.gz"
    for content in (
        labels.read_bytes()[:-999],
        gzip.decompress(labels.read_bytes())[:-1],
    ):
        labels.write_bytes(content)
        with pytest.raises(InputError, match=r"train-labels.*truncated"):
            read_image_set(str(folder))
    with pytest.raises(InputError, match="has no train-images"):
        read_image_set(str(tmp_path))
    with pytest.raises(InputError, match=r"cut\.png is not a picture"):
        digits.new_pictures(saved(tmp_path, b"\x89PNG\r\n", "cut.png"))
    with pytest.raises(InputError, match="Too many pixels"):
        read_idx(tmp_path / saved(tmp_path, b"\0\0\x08\x03" + b"\x7f" * 12, "huge"), 3)
