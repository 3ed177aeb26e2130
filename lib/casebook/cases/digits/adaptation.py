"""What it takes to fit the line reader to a user's pictures, and to score it on them."""

import hashlib
from collections.abc import Sequence

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from PIL import Image

from casebook.cases.digits import codes, composer, ctc, datasets
from casebook.cases.digits.answers import Answers
from casebook.cases.digits.glyphs import glyphs_from
from casebook.cases.digits.lines import HEIGHT, PAPER, STRIP
from casebook.cases.digits.reader import STEP, Settings, Views, stacked

LONGEST_TEXT = 30
WIDEST = 384  # pixels of a training line. Wider ones are squeezed
GLYPHS = 2_000  # MNIST digits, to compose from
LOWEST_CUT_OFF = 0.5
Examples = tuple[np.ndarray, np.ndarray]  # lines, and the targets for `loss`


def paired(lines: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """The lines with their `truth`, from pictures with as many lines found as answers given."""
    lines = lines.dropna(subset="views")
    by_picture = lines.groupby("source")["source"]
    has_all = by_picture.transform("size") == lines["source"].map(answers).map(len)
    places = by_picture.cumcount()[has_all]
    truth = [answers[name][at] for name, at in zip(lines["source"][has_all], places)]
    pairs = lines[has_all].assign(truth=pd.Series(truth, places.index, str))
    return pairs[pairs["truth"].str.len() <= LONGEST_TEXT]


def copy_groups(found: pd.DataFrame) -> pd.Series:
    """For each picture, a number that it shares with its copies under other names."""
    first = found.drop_duplicates("source").set_index("source")["views"]
    digests = [
        hashlib.sha256(views[0].tobytes()).hexdigest() if views else name
        for name, views in first.items()
    ]
    return pd.Series(pd.factorize(pd.Series(digests))[0], first.index)


def composed(count: int, seed: int) -> Examples:
    """Lines like those on which the bundled network was trained."""
    images, labels = datasets.mnist("train")
    glyphs = glyphs_from(images[:GLYPHS], labels[:GLYPHS], seed)
    lines, texts = composer.compose(glyphs, count, seed)
    return lines, _targets(texts, marks_are_known=True)


def examples(pairs: pd.DataFrame, count: int, others: Examples, seed: int) -> Examples:
    """`count` varied copies of the user's lines, followed by the `others`."""
    rng = np.random.default_rng(seed)
    usual_width = np.quantile([views[1].shape[1] for views in pairs["views"]], 0.9)
    # CTC needs a step for each digit, and one for the blank between equal ones.
    needed = 2 * STEP * pairs["truth"].str.len().max()
    width = np.clip(max(usual_width, needed), composer.WIDTH, WIDEST)
    width = STRIP * int(np.ceil(width / STRIP))
    chosen = pairs.iloc[np.resize(rng.permutation(len(pairs)), count)]
    copies = [_varied(views, width, rng) for views in chosen["views"]]
    targets = _targets(list(chosen["truth"]), marks_are_known=False)
    return stacked([*copies, *others[0]], width), np.vstack([targets, others[1]])


def _varied(views: Views, width: int, rng: np.random.Generator) -> np.ndarray:
    """One of the views, a little sheared, stretched, shifted, faded and grainy."""
    view = views[rng.integers(len(views))]
    written = 1 + np.flatnonzero((view != PAPER).any(axis=0)).max(initial=0)
    across = max(np.exp(rng.normal(0, 0.12)), written / width)
    down = np.exp(rng.normal(0, 0.06))
    shear = rng.normal(0, 0.13)
    tilt = rng.normal(0, 1.5) / written
    left = -rng.uniform(0, 4) - shear * HEIGHT / 2
    top = (1 - down) * HEIGHT / 2 - tilt * written / 2 + rng.normal(0, 1)
    moved = Image.fromarray(view).transform(
        (width, HEIGHT),
        Image.Transform.AFFINE,
        (across, shear, left, tilt, down, top),
        Image.Resampling.BILINEAR,
        fillcolor=PAPER,
    )
    ink = (np.asarray(moved, np.float32) - PAPER) * rng.uniform(0.75, 1.2)
    grain = rng.uniform(0, 8) * rng.standard_normal(ink.shape, np.float32)
    return (PAPER + ink + grain).clip(0, 255).astype(np.uint8)


def _targets(texts: Sequence[str], marks_are_known: bool) -> np.ndarray:
    """A flag, followed by the text's codes."""
    return np.insert(ctc.encode(texts, LONGEST_TEXT), 0, marks_are_known, axis=1)


def loss(targets: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
    """The CTC loss. An answer gives only digits, so on its line a mark counts as a blank."""
    targets = tf.cast(targets, "int32")
    first_mark = len(ctc.SYMBOLS) - len(ctc.MARKS)
    blank, characters, marks = tf.split(scores, [1, first_mark - 1, len(ctc.MARKS)], -1)
    blank_or_mark = tf.reduce_logsumexp(tf.concat([blank, marks], -1), -1, True)
    impossible = tf.fill(tf.shape(marks), -50.0)
    without_marks = tf.concat([blank_or_mark, characters, impossible], -1)
    scores = tf.where(targets[:, :1, None] > 0, scores, without_marks)
    steps = tf.fill(tf.shape(scores)[:1], tf.shape(scores)[1])
    text = tf.sparse.from_dense(targets[:, 1:])  # which drops the padding
    return tf.nn.ctc_loss(
        text, scores, None, steps, logits_time_major=False, blank_index=0
    )


def copy_of(network: keras.Model, weights: list[np.ndarray]) -> keras.Model:
    """The same layers, with these weights."""
    copy = keras.models.clone_model(network)
    copy.set_weights(weights)
    return copy


def marked(lines: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """The lines, with whether each `is_right`, and whether its whole picture is."""
    read = lines.dropna(subset="prediction").groupby("source")["prediction"].agg(list)
    is_right = [
        digits in answers[name]
        for name, digits in zip(lines["source"], lines["prediction"])
    ]
    is_all_right = [read.get(name) == answers[name] for name in lines["source"]]
    return lines.assign(is_right=is_right, picture_is_right=is_all_right)


def acceptance(lines: pd.DataFrame) -> dict[str, float]:
    """Of judged lines, the share that is accepted, and the share of those that is wrong."""
    is_wrong = ~lines["is_right"][lines["accepted"]]
    return {"sorted": lines["accepted"].mean(), "wrong": is_wrong.mean()}


def safe_cut_off(
    lines: pd.DataFrame, ignore: str, tolerated: float
) -> tuple[float, bool]:
    """The lowest cut-off that keeps the expected share of wrong acceptances to `tolerated`.

    The flag says whether there is one. If not, we take the cut-off that comes nearest,
    and none below the default.
    """
    # A line that no cut-off would accept must not dilute the mistakes.
    lines = lines[codes.judged(lines, ignore, None, LOWEST_CUT_OFF)["accepted"]]
    lines = lines.sort_values("confidence", ascending=False)
    confidence = lines["confidence"].to_numpy()
    is_wrong = ~lines["is_right"].to_numpy(bool)
    # The next line might be a mistake, so one is added to those that we have seen.
    shares = (is_wrong.cumsum() + 1) / (np.arange(len(lines)) + 2)
    if (safe := confidence[shares <= tolerated]).size:
        return float(safe.min()), True
    nearest = confidence[shares.argmin()] if len(lines) else 0
    return float(max(nearest, Settings().cut_off)), False
