"""Plots, tables and computed prose. Fits nothing."""

from typing import Any

from casebook.show.prose import (
    banner,
    commentary_banner,
    count,
    days,
    finding,
    join,
    mark_simulated,
    note,
    notes,
    omit,
    phrase,
    plural,
    say,
    shortened,
    skip,
)
from casebook.show.tables import model_summary, round_parts, table, with_intervals

__all__ = [
    "banner",
    "commentary_banner",
    "count",
    "days",
    "figure",
    "finding",
    "join",
    "mark_simulated",
    "model_summary",
    "note",
    "notes",
    "omit",
    "phrase",
    "plural",
    "round_parts",
    "say",
    "shortened",
    "skip",
    "table",
    "with_intervals",
]


def figure(*arguments: Any, **options: Any) -> Any:
    """See `canvas.figure`. A report that draws nothing should not wait for matplotlib."""
    from casebook.show import canvas

    return canvas.figure(*arguments, **options)
