"""The cells of a spreadsheet."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetVisibleEnum,
)

from casebook.errors import InputError, check_limit
from casebook.read.cells import Cell, has_content, typed_number

MAX_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Sheet:
    name: str
    is_visible: bool
    cells: list[list[Cell]]


def read_sheets(path: Path) -> list[Sheet]:
    """The sheets that have something in them."""
    check_limit(path.stat().st_size, MAX_BYTES, f"bytes in {path.name}")
    try:
        with path.open("rb") as file:
            # Calamine cannot read the merged cells of these.
            is_ods = b"opendocument" in file.read(100)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            sheets = [
                Sheet(
                    about.name,
                    about.visible == SheetVisibleEnum.Visible,
                    _cells(
                        book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
                    ),
                )
                for about in book.sheets_metadata
            ]
    except CalamineError as error:
        raise InputError(
            f"{path.name} is not a readable spreadsheet: {error}."
        ) from None
    return [sheet for sheet in sheets if sheet.cells]


def _cells(sheet: CalamineSheet) -> list[list[Cell]]:
    rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged downwards belongs to each of its rows. Merged across, it is a title.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if has_content(row):
                    row[left] = rows[top][left]
    return rows


def _cell(value: object) -> Cell:
    if isinstance(value, datetime):  # spreadsheets store 14:00 as 13:59:59.9997
        return (value + timedelta(milliseconds=5)).isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return typed_number(float(value))
    return "" if value is None else str(value)
