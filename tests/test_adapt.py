"""Fitting the line reader to a user's pictures, and the promises made of it."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import metrics
from PIL import Image, ImageDraw
from test_postcodes import read, saved_in, typed

from benchmarks.cells import run
from casebook.cases.digits import adaptation, reader
from casebook.cases.digits.answers import read_answers, refuse_lost_zeros
from casebook.errors import InputError


def codes(count, seed):
    rng = np.random.default_rng(seed)
    return ["".join(map(str, rng.integers(10, size=4))) for _ in range(count)]


def odd_hand(code):
    """A writer whose 7 is a triangle, which the bundled reader cannot know."""
    picture = Image.new("L", (330, 170), 235)
    for place, digit in enumerate(code):
        left = 50 + 56 * place
        if digit == "7":
            corners = [left, 62, left + 42, 62, left + 21, 114, left, 62]
            ImageDraw.Draw(picture).line(corners, 30, 6)
        else:
            picture.paste(typed(digit).crop((58, 0, 104, 170)), (left, 0))
    return picture


def adapt(folder, pictures, answers, **parameters):
    photos = saved_in(folder, pictures)
    names = sorted(path.name for path in photos.iterdir())
    labels = pd.DataFrame({"source": names, "prediction": answers})
    labels.to_csv(folder / "labels.csv", index=False)
    files = {"data": str(photos), "labels": str(folder / "labels.csv")}
    return run("postcodes-adapt", folder / "model", folds=2, **files | parameters)


def test_it_learns_a_new_hand_keeps_the_marks_and_saves_its_settings(tmp_path):
    answers = codes(60, 0)
    found = adapt(
        tmp_path,
        map(odd_hand, answers),
        answers,
        examples=1200,
        tolerated_error=0.1,
        ignore="/",
    )
    scores = metrics(tmp_path / "model")
    assert scores["chosen"] == "Adapted" and scores["postal"]["promised"]
    assert scores["models"]["Bundled"]["accuracy"] < 0.8 < scores["score"]["accuracy"]
    assert found["first_screen"].startswith("The adapted reader gets")

    (later := tmp_path / "later").mkdir()
    new = ["7172", "5779", "7037"]
    photos = saved_in(later, [*map(odd_hand, new), typed("195.63"), typed("6/4/24")])
    model = str(tmp_path / "model")
    read_later = read(later, photos, model=model, cut_off=0.5)
    assert read_later["text"].tolist() == [*new, "195.63", "6/4/24"]
    assert read_later["accepted"].tolist() == [True, True, True, False, True]
    used = run("postcodes-predict", later / "own", data=str(photos), model=model)
    assert used["least_confidence"] == pytest.approx(
        scores["postal"]["cut_off"], abs=1e-6
    )


def test_answers_that_cannot_be_learned_earn_no_score(tmp_path, monkeypatch):
    """Each picture is there three times, with a random answer that only memory could give."""
    written, answers = codes(8, 0), codes(8, 1)
    trained_on = []
    examples = adaptation.examples

    def watched(pairs, *arguments):
        trained_on.append(set(pairs["truth"]))
        return examples(pairs, *arguments)

    monkeypatch.setattr(adaptation, "examples", watched)
    found = adapt(tmp_path, map(typed, written * 3), answers * 3, examples=1000)
    _, first, second = trained_on
    assert not first & second and first | second == set(answers)
    assert found["board"]["score"].tolist() == [0, 0]
    assert "Adapting did not help" in found["first_screen"]
    assert "too few, or too often misread" in found["first_screen"]
    saved = tmp_path / "model" / reader.NETWORK
    assert saved.read_bytes() == reader.model_file(None).read_bytes()
    assert json.loads(saved.with_name(reader.SETTINGS).read_text())["cut_off"] >= 0.9


def test_too_few_pictures_are_refused(tmp_path):
    with pytest.raises(InputError, match="Only 3 different pictures"):
        adapt(tmp_path, map(typed, codes(3, 0)), codes(3, 0))


def lines_of(confidence, is_right, text="1"):
    return pd.DataFrame(
        {
            "text": text,
            "prediction": "1",
            "problem": "",
            "confidence": confidence,
            "is_right": is_right,
        }
    )


def test_the_cut_off_keeps_its_promise_on_average():
    rng, shares = np.random.default_rng(0), []
    for _ in range(200):
        confidence = 1 - 0.5 * rng.random(400) ** 3
        is_right = rng.random(400) > 0.6 * (1 - confidence)
        cut_off, is_promised = adaptation.safe_cut_off(
            lines_of(confidence, is_right), "", 0.02
        )
        new = 1 - 0.5 * rng.random(5000) ** 3
        if is_promised:
            shares.append(np.mean(0.6 * (1 - new[new >= cut_off])))
    assert len(shares) > 180 and 0.012 < np.mean(shares) <= 0.021


def test_two_per_cent_takes_49_lines():
    confidence = np.linspace(0.99, 0.6, 49)
    assert adaptation.safe_cut_off(lines_of(confidence, True), "", 0.02) == (0.6, True)
    assert adaptation.safe_cut_off(lines_of(confidence[:48], True), "", 0.02) == (
        0.9,
        False,
    )


def test_lines_that_marks_hold_back_do_not_dilute_the_mistakes():
    plain = lines_of(np.linspace(0.99, 0.6, 20), np.arange(20) % 7 > 0)
    lines = pd.concat([plain, lines_of([0.99] * 200, True, "1.5")], ignore_index=True)
    assert not adaptation.safe_cut_off(lines, "", 0.02)[1]
    assert adaptation.safe_cut_off(lines, ".", 0.02) == (0.6, True)


def answers_from(folder, text):
    (folder / "labels.csv").write_text(text)
    return read_answers(str(folder / "labels.csv"), ["a.png", "b.png", "c.png"])


def test_a_corrected_predictions_file_gives_the_answers(tmp_path):
    answers, notes = answers_from(
        tmp_path,
        "source,line,prediction,confidence,accepted,problem,text\n"
        "a.png,2,40.000,0.7,False,other marks,40.000\n"
        "a.png,1,02134,0.99,True,,02134\n"
        "scans/b.png,,77,,False,no writing found,\n"
        "c.png,,,,False,no writing found,\n"
        "d.png,1,5,0.9,True,,5\n",
    )
    assert answers == {"a.png": ["02134", "40000"], "b.png": ["77"]}
    assert notes == [
        "Pictures without an answer: 'c.png'.",
        "Answers without a picture: 'd.png'.",
    ]
    through_pandas = "source,prediction\na.png,120.0\nb.png,\nc.png,7\n"
    assert answers_from(tmp_path, through_pandas)[0] == {
        "a.png": ["120"],
        "c.png": ["7"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,prediction\na.png,1\n", "needs the columns source and prediction"),
        ("source,prediction\na.png,12\nb.png,1.2E+11\n", "line 3: '1.2E"),
        (
            "source,line,prediction\na.png,1,12\na.png,1,13\n",
            "two answers for one line",
        ),
        ("source,prediction\nmon/a.png,1\ntue/a.png,2\n", "in several folders"),
        ("source,prediction\nx.png,12\n", "an answer for none of the pictures"),
    ],
)
def test_bad_answers_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        answers_from(tmp_path, text)


def test_zeros_that_a_spreadsheet_dropped_are_noticed():
    lines = pd.DataFrame(
        {
            "source": ["a", "b"],
            "prediction": ["02134", "90210"],
            "confidence": 0.99,
        }
    )
    with pytest.raises(InputError, match="lost their leading zeros, as for 'a'"):
        refuse_lost_zeros({"a": ["2134"], "b": ["90210"]}, lines)
    refuse_lost_zeros({"a": ["2134"], "b": ["00210"]}, lines)
