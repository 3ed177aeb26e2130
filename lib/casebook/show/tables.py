"""Tables with names for headings, few digits and right-aligned numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from casebook import measures
from casebook.show import prose

Format = str | Callable[[Any], str]
LONGEST_TEXT = 300
LONG = 20  # rows, past which a table scrolls, and can be searched and sorted


def digits_for(spread: float) -> str:
    """A format that tells apart values which lie about this far apart."""
    is_known = math.isfinite(spread) and spread > 0
    decimals = 1 - math.floor(math.log10(spread)) if is_known else 2
    return f"z,.{max(decimals, 0)}f" if decimals < 9 else ".3g"


def round_parts(parts: pd.Series, decimals: int = 0) -> pd.Series:
    """Round so that the parts still add up to their whole: the largest remainders go up."""
    scaled = parts * 10**decimals
    rounded = np.floor(scaled)
    left_over = round(scaled.sum() - rounded.sum())
    goes_up = (scaled - rounded).rank(method="first", ascending=False) <= left_over
    return (rounded + goes_up) / 10**decimals


def _format_of(column: pd.Series) -> str:
    values = column.dropna().to_numpy(float)
    if (values == values.round()).all():
        return ",.0f"
    return digits_for(values.std() or float(np.abs(values).max()) / 10)


def _text(value: Any, style: Format | None) -> str:
    if pd.isna(value):
        return "–"
    if callable(style):
        return style(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}" if value.tzinfo else f"{value:%Y-%m-%d}"
    if style and not isinstance(value, str):
        return prose.number(value, style)
    return value if isinstance(value, Markup) else str(value)[:LONGEST_TEXT]


def table(
    frame: pd.DataFrame,
    caption: str,
    formats: Format | Mapping[Any, Format] | None = None,
    mark: object = None,
    most: int = 30,
    by_row: str | None = None,
    download: str | None = None,
) -> None:
    """Show a frame, whose index heads the rows. `mark` highlights a row; `most` limits them.

    Numbers get as many digits as their column's spread needs. Where each row has a scale of its
    own, `by_row` names the column that holds it. `download` names a saved file to offer.
    """
    if frame.empty:
        return
    if len(frame) > most:
        caption += f" The first {most:,} of {len(frame):,} rows."
    numbers = frame.select_dtypes("number")
    styles: dict[Any, Format] = {name: _format_of(numbers[name]) for name in numbers}
    styles |= measures.FORMATS
    if isinstance(formats, Mapping):
        styles |= formats
    elif formats:
        styles |= dict.fromkeys(numbers, formats)
    aligns = {name: "number" if name in numbers else "text" for name in frame}

    corner = '<th scope="col">{}</th>' if frame.index.name else "<td></td>"
    head = [Markup(corner).format(frame.index.name)]
    for name, align in aligns.items():
        heading = measures.NAMES.get(name, name)
        head.append(Markup('<th scope="col" class="{}">{}</th>').format(align, heading))
    body = []
    for label, *values in frame.head(most).itertuples(name=None):
        body.append(Markup('<tr class="marked">' if label == mark else "<tr>"))
        text = _text(label, None)
        opening = (
            '<th scope="row" class="wraps">' if len(text) > 28 else '<th scope="row">'
        )
        body.append(Markup(opening + "{}</th>").format(text))
        for (name, align), value in zip(aligns.items(), values):
            style = styles.get(name)
            if by_row in frame and isinstance(value, float):
                style = digits_for(frame.at[label, by_row])
            text = _text(value, style)
            body.append(Markup('<td class="{}">{}</td>').format(align, text))
        body.append(Markup("</tr>"))
    layout = Markup(
        '<div class="scroll {} {}" tabindex="0"><table><caption>{}</caption>'
        "<thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>"
    )
    parts = (Markup().join(part) for part in (head, body))
    is_long = min(len(frame), most) > LONG
    html = layout.format(
        "long" if is_long else "", prose.NO_MATHS, prose.labelled(caption), *parts
    )
    if download:
        offer = '<p class="downloads"><a href="#findings" data-download="{0}">All of {0}</a></p>'
        html += Markup(offer).format(download)
    # Stripping the tags of thousands of rows would take seconds.
    prose.publish(html, caption if is_long else None)


def with_intervals(
    score: Mapping[str, float], interval: Mapping[str, Sequence[float]]
) -> pd.DataFrame:
    """Named scores and their intervals, as a frame of text for `table`."""
    rows = {
        title: [
            prose.number(score[name], style),
            " to ".join(prose.number(end, style) for end in interval.get(name, ())),
        ]
        for name, (title, style) in measures.MEASURES.items()
        if name in score
    }
    columns = ["Score", "95% interval"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis(
        "Measure"
    )


def model_summary(model: Any, name: str) -> None:
    """What `model.summary()` prints, as a table."""
    layers = pd.DataFrame(
        {
            "Output": [
                " × ".join(str(size or "any") for size in layer.output.shape[1:])
                for layer in model.layers
            ],
            "Parameters": [layer.count_params() for layer in model.layers],
        },
        pd.Index([type(layer).__name__ for layer in model.layers], name="Layer"),
    )
    trainable = sum(weight.numpy().size for weight in model.trainable_weights)
    total = model.count_params()
    table(layers, f"{name}: {total:,} parameters, {trainable:,} of them trainable.")
