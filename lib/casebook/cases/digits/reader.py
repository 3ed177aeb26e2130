"""Reads lines with a trained network, and says how sure each reading is."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from casebook import inputs, runtime
from casebook.cases.digits import ctc
from casebook.cases.digits.lines import HEIGHT, PAPER, WRITING_HEIGHTS
from casebook.errors import InputError, listing

BUNDLED = inputs.DATASETS / "postcodes"
NETWORK, SETTINGS = "postcodes.keras", "postcodes.json"
VIEWS = len(WRITING_HEIGHTS)
LINES_AT_ONCE = 32
STEP = 4  # pixels of a view
GAP = " "
# From one symbol to the next, a wide gap is this many heights of the writing,
# and this many times the line's usual distance.
WIDE_GAP, WIDER_THAN_USUAL = 1.35, 1.8
USUAL_DISTANCE = (
    1.1  # in heights, for a line of two symbols, which has no other to go by
)
# Composed lines hold these far more often than real ones do, so the network is too quick to
# see them in an odd digit. Their odds are multiplied by this much: a correction of the prior.
RARER = {"?": 0.2, "/": 0.05}
# To guess at a `?`, its odds are multiplied by this too, so that only a clear letter stays one.
GUESSING = 0.01
Views = list[np.ndarray]


@dataclass(frozen=True)
class Settings:
    """What a model accepts, unless a parameter says otherwise."""

    cut_off: float = 0.9
    ignore: str = ""

    def file(self) -> bytes:
        return json.dumps({"format": 1, **asdict(self)}, indent=2).encode() + b"\n"


def model_file(source: str | None) -> Path:
    """The network in a run's folder; without one, the bundled network."""
    folder = inputs.one_folder(source) if source else BUNDLED
    if not (folder / NETWORK).is_file():
        raise InputError(
            f"{inputs.shown(folder)} holds no {NETWORK}. "
            "Name the folder of a postcodes or postcodes-adapt run."
        )
    return folder / NETWORK


def load_network(file: Path) -> Any:
    runtime.import_keras_quietly()
    from casebook.learn import trainer

    return trainer.load(file)


def knows_marks(network: Any) -> bool:
    """A network from Casebook 0.2 has no outputs for them."""
    return bool(network.output_shape[-1] == len(ctc.SYMBOLS))


def settings_beside(network_file: Path) -> Settings:
    """Only `postcodes-adapt` saves any."""
    file = network_file.with_name(SETTINGS)
    if not file.is_file():
        return Settings()
    try:
        saved = json.loads(file.read_bytes())
        return Settings(float(saved["cut_off"]), str(saved["ignore"]))
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{SETTINGS} is damaged. Restore it from a copy.") from None


def marks_named(ignore: str) -> str:
    """The marks that the parameter `ignore` names. The network reads `=` as a dash."""
    marks = re.sub("[=_–—]", "-", ignore)
    if unknown := sorted(set(marks) - set(ctc.MARKS + GAP)):
        raise InputError(
            f"ignore cannot pass over {listing(unknown)}. It takes a point, a comma, a dash, "
            'a slash, and a space for a wide gap: -p ignore ".,-/ "'
        )
    return marks


def read(lines: Sequence[Views], network: Any, ignore: str = "") -> pd.DataFrame:
    """A row for each line, with its `text` as written, its `digits`, and a `confidence`.

    That is the text's probability, apart from the marks in `ignore`. It is the mean over the
    views, so it is high only if they agree. Where the text has a `?` that may be an odd digit,
    `digits` holds the best guess at it.
    """
    rows = {}
    for numbers, steps in _steps(lines, network):
        readings = _best_readings(steps, ignore)
        guesses = readings
        if any("?" in text for text, _ in readings):
            guesses = _best_readings(_reweighted(steps, {"?": GUESSING}), ignore)
        for number, (text, confidence), (guess, _) in zip(numbers, readings, guesses):
            digits = re.sub(r"\D", "", guess if "?" in text else text)
            rows[number] = (text, digits, confidence)
    columns = {"text": str, "digits": str, "confidence": float}
    table = pd.DataFrame([rows[n] for n in range(len(lines))], columns=list(columns))
    return table.astype(columns)


def _best_readings(steps: np.ndarray, ignore: str) -> list[tuple[str, float]]:
    """Each view proposes a text. The digits decide between them, and then the marks."""
    texts = np.array(ctc.decode(steps), object).reshape(-1, VIEWS)
    of_digits = _mean_chances(texts, steps, ctc.MARKS)
    of_text = _mean_chances(texts, steps, ignore)
    readings = []
    for line, view in enumerate(np.lexsort((of_text, of_digits))[:, -1]):
        text = _with_gaps(texts[line, view], steps[line * VIEWS + view], view)
        readings.append((text, of_text[line, view]))
    return readings


def _reweighted(steps: np.ndarray, factors: dict[str, float]) -> np.ndarray:
    """The steps, with the odds of some symbols multiplied."""
    by_symbol = [factors.get(symbol, 1) for symbol in ctc.SYMBOLS]
    steps = steps * np.array(by_symbol, np.float32)
    return steps / steps.sum(axis=-1, keepdims=True)


def chance_of_one_digit(lines: Sequence[Views], network: Any) -> np.ndarray:
    """For each line, the probability that it holds exactly one digit, whichever it is."""
    found = np.zeros(len(lines))
    for numbers, steps in _steps(lines, network):
        steps = ctc.passing_over(ctc.MARKS, steps)
        chances = sum(ctc.chance_of([d] * len(steps), steps) for d in "0123456789")
        found[numbers] = np.reshape(chances, (-1, VIEWS)).mean(axis=1)
    return found


def _steps(
    lines: Sequence[Views], network: Any
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Batches of lines of one width: their numbers, and each view's probabilities by step."""
    from casebook.learn import trainer

    by_width = defaultdict(list)
    for number, views in enumerate(lines):
        by_width[max(view.shape[1] for view in views)].append(number)
    for width, same in by_width.items():
        for start in range(0, len(same), LINES_AT_ONCE):
            numbers = same[start : start + LINES_AT_ONCE]
            views = [view for number in numbers for view in lines[number]]
            scores = trainer.predict(network, stacked(views, width))
            steps = softmax(scores, axis=-1)
            missing = len(ctc.SYMBOLS) - steps.shape[-1]  # see `knows_marks`
            steps = np.pad(steps, [(0, 0), (0, 0), (0, missing)])
            yield numbers, _reweighted(steps, RARER)


def stacked(views: Sequence[np.ndarray], width: int) -> np.ndarray:
    """One array of views, each padded with paper."""
    stack = np.full((len(views), HEIGHT, width), PAPER, np.uint8)
    for place, view in zip(stack, views):
        place[:, : view.shape[1]] = view
    return stack


def _mean_chances(texts: np.ndarray, steps: np.ndarray, ignored: str) -> np.ndarray:
    """For each line and proposed text, its probability without these marks."""
    steps = ctc.passing_over(ignored, steps)
    without = str.maketrans("", "", ignored)
    chances = []
    for proposed in texts.T:
        for_each_view = [text.translate(without) for text in proposed.repeat(VIEWS)]
        chances.append(ctc.chance_of(for_each_view, steps).reshape(-1, VIEWS).mean(1))
    return np.column_stack(chances)


def _with_gaps(text: str, steps: np.ndarray, view: int) -> str:
    """The text, with a space wherever the network met its symbols far apart."""
    distances = np.diff(ctc.places(steps)) * STEP / WRITING_HEIGHTS[view]
    symbols = list(text)
    for at in np.flatnonzero(distances >= WIDE_GAP):
        others = np.delete(distances, at)
        usual = (
            np.quantile(others, 0.5, method="lower") if len(others) else USUAL_DISTANCE
        )
        has_more = any(symbol not in ctc.MARKS for symbol in text[at + 1 :])
        if has_more and distances[at] >= WIDER_THAN_USUAL * usual:
            symbols[at] += GAP
    return "".join(symbols)
