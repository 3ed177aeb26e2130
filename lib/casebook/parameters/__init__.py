"""A notebook's parameters cell declares each parameter once; this reads it and checks values.

epochs: Count = 15  # Passes over the training rows
"""

from casebook.parameters.cell import declared_in
from casebook.parameters.kinds import (
    Count,
    Day,
    File,
    FileOrFolder,
    Files,
    Seed,
    Share,
    Zone,
)
from casebook.parameters.values import (
    NOTHING,
    Parameter,
    as_text,
    plain,
    refuse_stale,
    resolve,
)

__all__ = [
    "NOTHING",
    "Count",
    "Day",
    "File",
    "FileOrFolder",
    "Files",
    "Parameter",
    "Seed",
    "Share",
    "Zone",
    "as_text",
    "declared_in",
    "plain",
    "refuse_stale",
    "resolve",
]
