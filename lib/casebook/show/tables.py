"""Tables with names for headings, few digits and right-aligned numbers."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import pandas as pd
from markupsafe import Markup

from casebook.show import prose

Format = str | Callable[[Any], str]
SCORE_NAMES = {"macro_f1": "Macro-F1", "brier": "Brier score"} | {
    name: name.capitalize()
    for name in ("accuracy", "recall", "precision", "specificity", "kappa")
}
SCORE_FORMATS = dict.fromkeys(SCORE_NAMES, ".1%") | dict.fromkeys(
    ["macro_f1", "brier", "kappa"], ".3f"
)
LONGEST_TEXT = 300


def _text(value: Any, style: Format | None) -> str:
    if pd.isna(value):
        return "–"
    if callable(style):
        return style(value)
    if isinstance(value, Real):
        size = abs(float(value))
        usual = (
            ",.0f"
            if isinstance(value, Integral) or size >= 1e4
            else ",.4g"
            if size >= 1
            else ".2g"
        )
        return format(value, style or usual)
    return str(value)[:LONGEST_TEXT]


def table(
    frame: pd.DataFrame,
    caption: str,
    formats: Format | Mapping[Any, Format] | None = None,
    mark: object = None,
    most: int = 30,
) -> None:
    """Show a frame, whose index heads the rows. `mark` highlights a row; `most` limits them."""
    styles: Mapping[Any, Format | None]
    styles = (
        SCORE_FORMATS | dict(formats or {})
        if isinstance(formats, Mapping | None)
        else dict.fromkeys(frame, formats)
    )
    if len(frame) > most:
        caption += f" The first {most} of {len(frame):,} rows."
    is_text = [not pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]
    aligns = ["text" if text else "number" for text in is_text]

    head = (
        Markup('<th scope="col">{}</th>').format(frame.index.name)
        if frame.index.name
        else Markup("<td></td>")
    )
    for name, align in zip(frame, aligns):
        head += Markup('<th scope="col" class="{}">{}</th>').format(
            align, SCORE_NAMES.get(name, name)
        )
    body = Markup()
    for label, *values in frame.head(most).itertuples(name=None):
        body += Markup('<tr class="marked">' if label == mark else "<tr>")
        body += Markup('<th scope="row">{}</th>').format(str(label)[:LONGEST_TEXT])
        for name, align, value in zip(frame, aligns, values):
            body += Markup('<td class="{}">{}</td>').format(
                align, _text(value, styles.get(name))
            )
        body += Markup("</tr>")
    layout = Markup(
        '<div class="scroll {}" tabindex="0"><table><caption>{}</caption>'
        "<thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>"
    )
    prose.publish(layout.format(prose.NO_MATHS, caption, head, body))


def statistics_table(columns: Mapping[str, pd.Series], caption: str) -> None:
    """caret's statistics side by side, to the digits that it prints."""

    def digits(value: float) -> str:
        return (
            "< 2e-16"
            if 0 < value < 2e-16
            else f"{value:.3e}"
            if 0 < value < 1e-4
            else f"{value:.4f}"
        )

    table(pd.DataFrame(columns).rename_axis("Statistic"), caption, digits)


def model_summary(model: Any, name: str) -> None:
    """What `model.summary()` prints, as a table."""
    layers = pd.DataFrame(
        {
            "Output": [
                " × ".join(map(str, layer.output.shape[1:])) for layer in model.layers
            ],
            "Parameters": [layer.count_params() for layer in model.layers],
        },
        pd.Index([type(layer).__name__ for layer in model.layers], name="Layer"),
    )
    trainable = sum(weight.numpy().size for weight in model.trainable_weights)
    table(
        layers,
        f"{name}: {model.count_params():,} parameters, {trainable:,} of them trainable.",
    )
