"""Where a table starts: below any title, with a header or without."""

from casebook.read.cells import is_gap
from casebook.read.files import TextRow
from casebook.read.numerals import FIGURE
from casebook.read.spellings import key


def find_top(
    head: list[TextRow], width: int, body: list[list[str]], expected: set[str]
) -> tuple[int, bool]:
    """How many title rows stand above the table, and whether a header follows them."""
    filled = sorted(sum(map(bool, cells)) for cells in body)[len(body) // 2]
    top = [cells for _, cells in head[: len(head) // 2 + 1][:30]]
    for position, cells in enumerate(top):
        count, figures = (
            sum(map(bool, cells)),
            sum(bool(FIGURE.fullmatch(c)) for c in cells),
        )
        # A row of figures is never a title, so a short first row is named as ragged.
        is_full = figures == count > 1 or (
            count > filled / 2 and (count > 1 or filled == 1)
        )
        if not is_full or (cells[0].startswith("#") and len(cells) != width):
            continue
        below = [row for _, row in head[position + 1 :] if len(row) == width]
        if count > 1 and expected & {
            key(cell) for cell in cells if not FIGURE.fullmatch(cell)
        }:
            return position, True
        following = head[position + 1][1] if position + 1 < len(head) else []
        is_caption = len(cells) != width or count < sum(map(bool, following))
        if (
            is_caption
            and figures <= count / 2
            and len(below) > 2
            and _is_header(following, below[1:])
        ):
            continue
        return position, _is_header(cells, below) if below else figures < count / 2
    return 0, _is_header(head[0][1], body)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """Each column votes on whether its cell in this row is like the cells below it."""
    votes: dict[str, list[bool]] = {"figures": [], "words": []}
    shift = max(0, len(below[0]) - len(cells)) if all(row[-1] for row in below) else 0
    for cell, column in zip(cells, list(zip(*below))[shift:]):
        present = [value for value in column if not is_gap(value)]
        if is_gap(cell) or not present:
            continue
        if (
            sum(bool(FIGURE.fullmatch(value)) for value in present[:40])
            > len(present[:40]) / 2
        ):
            votes["figures"].append(not FIGURE.fullmatch(cell))
        elif len(set(present)) <= max(1, len(present) / 2):
            votes["words"].append(key(cell) not in map(key, set(present)))
    # Columns may be named by numbers: 0, 1, 2 as pandas writes them, or wavelengths.
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    is_rising = len(numbers) > 2 and numbers == sorted(set(numbers))
    is_counting = numbers == list(range(sum(map(bool, cells))))
    if is_rising and (is_counting or (votes["words"] and all(votes["words"]))):
        return True
    cast = votes["figures"] + votes["words"]
    return not cast or sum(cast) >= len(cast) / 2
