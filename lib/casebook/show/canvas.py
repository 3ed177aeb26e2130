"""One look for every figure, and its way into the notebook as SVG with a caption."""

import base64
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import seaborn as sns
from IPython import get_ipython
from IPython.display import display
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from casebook.show.prose import NO_MATHS, labelled, shortened

# Okabe and Ito's colour-blind-safe palette, then Paul Tol's for the eighth class onwards.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#1d2733"]
PALETTE += ["#999933", "#882255", "#332288"]
BLUE, ORANGE, GREEN, RED, INK, GREY = *PALETTE[:3], *PALETTE[5:7], "#a3acb7"
WIDTH_INCHES = 7.0
FONTS = (
    "system-ui, 'Segoe UI', Roboto, 'Noto Sans', 'Helvetica Neue', Arial, sans-serif"
)


def _apply_theme() -> None:
    sns.set_theme(
        style="ticks",
        palette=PALETTE,
        font="DejaVu Sans",
        rc={
            "text.parse_math": False,  # "$5 to $6" is text
            "svg.fonttype": "none",  # the browser draws the text, so every script has its glyphs
            "svg.hashsalt": "casebook",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": GREY,
            "axes.linewidth": 0.8,
            "axes.titlelocation": "left",
            "legend.frameon": False,
            "lines.linewidth": 1.8,
            **dict.fromkeys(
                [
                    "text.color",
                    "axes.labelcolor",
                    "xtick.labelcolor",
                    "ytick.labelcolor",
                ],
                INK,
            ),
            **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
            **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 3),
            **dict.fromkeys(["xtick.major.width", "ytick.major.width"], 0.8),
            **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 10),
            **dict.fromkeys(
                ["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 9.5
            ),
        },
    )


_apply_theme()


def adopt_pyplot() -> None:
    """Give the figures that a notebook draws with plain pyplot our theme, and show them as SVG."""
    if shell := get_ipython():
        shell.enable_matplotlib("inline")  # now, or it would later undo what follows
        formatters = shell.display_formatter.formatters
        formatters["image/png"].pop(Figure, None)
        formatters["image/svg+xml"].for_type(Figure, _as_svg)
    _apply_theme()


def canvas(
    height: float, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the page's column, and its axes."""
    figure = Figure((WIDTH_INCHES, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


@contextmanager
def figure(
    title: str,
    caption: str,
    height: float = 3.0,
    rows: int = 1,
    columns: int = 1,
    **options: Any,
) -> Iterator[Any]:
    """Axes for seaborn or matplotlib to draw on. They are shown when the block ends."""
    drawing, axes = canvas(height, rows, columns, **options)
    yield axes
    emit(drawing, title, caption)


def short(labels: Iterable[object], most: int = 30) -> list[str]:
    return [shortened(label, most) for label in labels]


def percent(*axis: mpl.axis.Axis) -> None:
    for each in axis:
        each.set_major_formatter(PercentFormatter(1))


def legend_below(
    figure: Figure, handles: Sequence[Any], labels: Iterable[object], columns: int = 4
) -> None:
    """Labels are passed by hand, since matplotlib drops one that starts with an underscore."""
    legend = figure.legend(
        handles,
        ["x" + t for t in short(labels)],
        loc="outside lower center",
        ncols=columns,
    )
    for text in legend.get_texts():
        text.set_text(text.get_text()[1:])


def bars(
    axes: Axes,
    labels: Iterable[object],
    values: Iterable[float],
    style: str,
    colour: Any = BLUE,
) -> None:
    """Horizontal bars from the top down, each with its value."""
    values = list(values)
    drawn = axes.barh(range(len(values)), values, 0.7, color=colour)
    axes.bar_label(
        drawn, [format(value, style) for value in values], padding=3, fontsize=9
    )
    axes.set_yticks(range(len(values)), short(labels))
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.margins(x=0.14)
    if style.endswith("%"):
        percent(axes.xaxis)


def emit(figure: Figure, title: str, caption: str, alt: str = "") -> None:
    """Show a figure. `alt` says what a reader who cannot see it would miss."""
    title = labelled(title)
    figure.suptitle(
        short([title], 78)[0], x=0.008, ha="left", fontsize=11.5, fontweight="bold"
    )
    svg = _as_svg(figure)
    alt = f"{title}. {alt or caption}"
    html = Markup(
        '<figure class="{}"><img src="data:image/svg+xml;base64,{}" alt="{}">'
        "<figcaption>{}</figcaption></figure>"
    ).format(NO_MATHS, base64.b64encode(svg.encode()).decode(), alt, caption)
    display(
        {"text/html": str(html), "image/svg+xml": svg, "text/plain": alt},
        raw=True,
        metadata={"image/svg+xml": {"alt": alt, "caption": caption}},
    )


def _as_svg(figure: Figure) -> str:
    buffer = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support"
        )
        figure.savefig(
            buffer,
            format="svg",
            dpi=150,
            metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"]),
        )
    svg = re.sub(r"""(style="[^"]*)'DejaVu Sans'""", rf"\1{FONTS}", buffer.getvalue())
    return svg[svg.index("<svg") :]
