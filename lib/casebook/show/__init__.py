"""Plots, tables and computed prose. Fits nothing."""

from casebook.show.prose import banner, count, finding, join, phrase, say, skip
from casebook.show.tables import model_summary, statistics_table, table

__all__ = [
    "banner",
    "count",
    "finding",
    "join",
    "model_summary",
    "phrase",
    "say",
    "skip",
    "statistics_table",
    "table",
]
