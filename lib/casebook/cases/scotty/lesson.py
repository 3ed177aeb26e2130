"""Any log's hours, in the form that the lesson makes from its own."""

from typing import NamedTuple

import pandas as pd

from casebook.cases.scotty.grid import Grid
from casebook.errors import InputError

WEEK = pd.Timedelta(weeks=1)
# The recipe was made for a few areas and two months.
MOST_AREAS = 4
MOST_WEEKS = 8
# The last week is tested, and the one before it sets the threshold.
HELD_OUT_WEEKS = 2
FEWEST_OF_A_KIND = 40


class LessonHours(NamedTuple):
    history: pd.DataFrame  # time, area, insufficient
    next_week: pd.DataFrame  # time, area
    outcome: pd.DataFrame  # like `history`, for the hours of next week that are known


def hours_for_lesson(grid: Grid) -> LessonHours:
    """The last eight weeks, after the first, of the areas with most shortages at the start."""
    known = grid.history
    early = known[known["day"] < known["day"].min() + 2 * WEEK]
    shortages = early.groupby("area", observed=True)["short"].sum()
    areas = sorted(shortages.nlargest(MOST_AREAS).index)

    is_after_first_week = known["time"] >= known["time"].min() + WEEK
    is_recent = known["day"] > known["day"].max() - MOST_WEEKS * WEEK
    history = _in_lesson_form(known[is_after_first_week & is_recent], areas)
    _require_enough(history)

    ahead = grid.ahead(7).query("open")
    later = grid.later[grid.later["time"].isin(ahead["time"])]
    return LessonHours(
        history, _in_lesson_form(ahead, areas), _in_lesson_form(later, areas)
    )


def _in_lesson_form(hours: pd.DataFrame, areas: list[str]) -> pd.DataFrame:
    chosen = hours[hours["area"].isin(areas)].sort_values(["time", "area"])
    chosen = chosen.assign(
        time=chosen["time"].dt.tz_localize(None),
        area=chosen["area"].cat.set_categories(areas),
    )
    renamed = chosen.rename(columns={"short": "insufficient"})
    return renamed.filter(["time", "area", "insufficient"]).reset_index(drop=True)


def _require_enough(history: pd.DataFrame) -> None:
    """Every week must have both kinds of hour, or it could be neither learned nor scored."""
    day = history["time"].dt.floor("D")
    kinds_in_week = history["insufficient"].groupby((day.max() - day) // WEEK).nunique()
    rarer = history["insufficient"].value_counts().min()
    if (
        len(kinds_in_week) <= HELD_OUT_WEEKS
        or kinds_in_week.min() < 2
        or rarer < FEWEST_OF_A_KIND
    ):
        raise InputError(
            f"This lesson needs four weeks of history, with {FEWEST_OF_A_KIND} hours "
            "of each kind, and some of each in every week."
        )
