"""What earlier weeks suggest about how the next will depart from the usual week.

Arrays are laid out as in `usual`. Each clue is a ratio to the usual week, so 1 says nothing.
"""

import numpy as np

from casebook.cases.scotty import usual
from casebook.learn.scores import ratio

# Half-lives, in days.
QUICK_MEAN = 10
SLOW_MEAN = 112
LEVELS = (1, 4, 14)
LATELY = 7
MEDIAN_WEEKS = 5


def from_earlier_weeks(
    weeks: np.ndarray, ordinary: np.ndarray, is_weekend: np.ndarray
) -> dict[str, np.ndarray]:
    """Other ways to guess each hour, each over the usual week; and how busy the hour is."""
    quick = usual.weighted_sums(weeks, QUICK_MEAN)
    guesses = {
        "last week": weeks[:, -1],
        "median": usual.median_of(weeks[:, -MEDIAN_WEEKS:], 1),
        "quick mean": ratio(*quick),
        "slow mean": ratio(*usual.weighted_sums(weeks, SLOW_MEAN)),
        "quick smooth shape": usual.smooth_shape(*quick, is_weekend),
    }
    # Half a request keeps the ratios of quiet hours near 1.
    found = {name: (guess + 0.5) / (ordinary + 0.5) for name, guess in guesses.items()}
    sums, counts = usual.weighted_sums(weeks, LATELY)
    found["this hour on any day"] = (
        (sums.sum(1) + 1) / ((counts * ordinary).sum(1) + 1)
    )[:, None]
    actual, due = usual.daily_totals(weeks, ordinary)
    for half_life in LEVELS:
        recent = usual.recent_ratio(actual, due, half_life)
        found[f"level over {half_life} days"] = recent[:, None, None]
    found["size"] = ratio(ordinary, usual.mean_of(ordinary, (1, 2))[:, None, None])
    return {
        name: np.broadcast_to(np.nan_to_num(clue, nan=1), ordinary.shape)
        for name, clue in found.items()
    }


def lately(weeks: np.ndarray) -> np.ndarray:
    """A condition's recent mean, by area and hour of the day."""
    sums, counts = usual.weighted_sums(weeks[:, -usual.RECENT_WEEKS :], LATELY)
    return ratio(sums.sum(1), counts.sum(1))
