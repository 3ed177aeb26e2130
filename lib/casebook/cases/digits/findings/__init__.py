"""The first screen of a report on small images."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from casebook.show import prose
from casebook.show.prose import count, finding, join, phrase


def accuracy(
    board: pd.DataFrame, chosen: str, confusion: pd.DataFrame, item: str
) -> str:
    """Show the score, its rivals and the commonest mistake. Returns the headline."""
    best, counts = board.loc[chosen], confusion.to_numpy()
    errors = counts - np.diag(counts.diagonal())
    finding(
        "**The {model} reads {best[accuracy]:.2%} of unseen {item}s correctly** (95% "
        "interval {best[low]:.2%} to {best[high]:.2%}): {errors} in {total:,}.",
        lead=True,
        model=chosen.lower(),
        best=best,
        item=item,
        errors=count(errors.sum(), "mistake"),
        total=counts.sum(),
    )
    others = board["accuracy"].drop(chosen).sort_values(ascending=False)
    finding(
        "**For comparison,** {others}. The choice was made on validation images.",
        others=join(
            f"the {name.lower()} scores {score:.2%}" for name, score in others.items()
        ),
    )
    if errors.any():
        true, guess = np.unravel_index(errors.argmax(), errors.shape)
        finding(
            "**Its commonest mistake** is to read “{true}” as “{guess}”, {times}.",
            true=confusion.index[true],
            guess=confusion.columns[guess],
            times=count(errors.max(), "time"),
        )
    tested = count(counts.sum(), f"test {item}")
    return f"{chosen}: {best['accuracy']:.2%} of {tested} read correctly."


def codes(postal: Mapping[str, float]) -> None:
    """What the accuracy of single digits suggests for codes of five."""
    handing_over = (
        "If unsure codes went to a person, {sorted:.1%} would be left to the model, and "
        "{wrong:.2%} of those would be wrong, against a target of {allowed:.2%}."
        if postal["sorted"]
        else "The validation images are too few, or too often misread, to promise at most "
        "{allowed:.2%} of wrong codes at any cut-off."
    )
    finding(
        "**As an estimate, {codes_right:.1%} of five-digit codes would be wholly right,** "
        "given their digits one by one. "
        + handing_over
        + " To read whole codes, use `postcodes-predict`.",
        lead=False,
        **postal,
    )


def not_read(unread: Sequence[str]) -> None:
    if unread:
        prose.note(
            "**Not read,** being folders or not pictures: {names}.",
            names=join(unread, most=30),
        )


def pictures(problems: Sequence[str], unread: Sequence[str]) -> None:
    """What became of the user's pictures."""
    reasons = Counter(problem for problem in problems if problem)
    unanswered = ""
    if reasons:
        unanswered = phrase(
            " No answer for {n:,}: {why}.",
            n=reasons.total(),
            why=join(
                [f"{why.rstrip('.')} ({n:,})" for why, n in reasons.items()], most=5
            ),
        )
    finding(
        "**Your pictures:** {read:,} read.{unanswered}",
        read=len(problems) - reasons.total(),
        unanswered=unanswered,
    )
    not_read(unread)
