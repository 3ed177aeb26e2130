"""Plots, tables and computed prose. Fits nothing."""

from casebook.show.canvas import figure, shortened
from casebook.show.prose import (
    banner,
    count,
    days,
    finding,
    join,
    mark_simulated,
    note,
    notes,
    phrase,
    say,
    skip,
)
from casebook.show.tables import model_summary, statistics_table, table, with_intervals

__all__ = [
    "banner",
    "count",
    "days",
    "figure",
    "finding",
    "join",
    "mark_simulated",
    "model_summary",
    "note",
    "notes",
    "phrase",
    "say",
    "shortened",
    "skip",
    "statistics_table",
    "table",
    "with_intervals",
]
