"""The first screens of the reports on a user's lines of digits."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from casebook.cases.digits.findings import not_read
from casebook.learn.scores import exact_interval
from casebook.show import prose
from casebook.show.prose import count, finding, join


def lines_table(lines: pd.DataFrame, pictures: Sequence[object]) -> pd.DataFrame:
    """Judged lines for a reader, with the first few beside their `pictures`."""
    lines = lines.reset_index(drop=True)
    problems = lines["problem"].str.rstrip(".")
    columns = {
        "Original": pd.Series(pictures, dtype=object),
        "Read as": lines["text"],
        "Why not accepted": problems.where(problems != ""),
        "Confidence": lines["confidence"],
    }
    is_one_of_several = lines["source"].duplicated(keep=False)
    numbered = lines["source"] + ", line " + lines["line"].astype(str)
    names = numbered.where(is_one_of_several, lines["source"]).rename("Picture")
    return pd.DataFrame(columns, lines.index).set_index(names)


def clerks_work(lines: pd.DataFrame, unread: Sequence[str]) -> str:
    """Show how many pictures need a person, and why. Returns the headline."""
    doubtful = lines[~lines["accepted"]]
    waiting = doubtful["source"].nunique()
    total = lines["source"].nunique()
    need = "needs" if waiting == 1 else "need"
    headline = f"{waiting:,} of {count(total, 'picture')} {need} a person."
    if not waiting:
        headline = "No picture needs a person."
    accepted = lines["accepted"].sum()
    finding(
        "**{headline}** {accepted} {are} accepted.",
        lead=True,
        headline=headline,
        accepted=count(accepted, "line"),
        are="is" if accepted == 1 else "are",
    )
    if waiting:
        causes = doubtful["problem"].str.rstrip(".").value_counts()
        finding(
            "**Why:** {causes}.",
            causes=join([f"{why} ({n:,})" for why, n in causes.items()], most=5),
        )
    _other_marks(lines)
    not_read(unread)
    return headline


def adaptation(board: pd.DataFrame, chosen: str, pictures: int) -> str:
    """`board` has the `score`, `low` and `high` of both readers. Returns the headline."""
    other = "The bundled reader gets {other:.0%}."
    if chosen == "Bundled":
        other = "Adapting did not help ({other:.0%}), so the bundled reader is kept."
    finding(
        "**The {which} reader gets {score:.0%} of your pictures wholly right** "
        "(95% interval {low:.0%} to {high:.0%}). " + other,
        lead=True,
        which=chosen.lower(),
        other=board["score"].drop(chosen).item(),
        **board.loc[chosen],
    )
    share = board.at[chosen, "score"]
    return f"{chosen} reader: {share:.1%} of {count(pictures, 'picture')} wholly right."


def acceptance(
    tested: pd.DataFrame,
    outcome: Mapping[str, float],
    cut_off: float,
    tolerated: float,
    is_promised: bool,
) -> None:
    """`tested` holds judged lines, and `outcome` is their `adaptation.acceptance`."""
    share = f"{100 * tolerated:g}%"
    if not is_promised:
        prose.banner(
            "**These pictures are too few, or too often misread, to promise that at most "
            "{share} of the accepted lines are wrong.** That takes a run of {needed:,} sure "
            "readings without a mistake, or more with some. The saved cut-off is the one that "
            "comes nearest, and is no promise.",
            share=share,
            needed=math.ceil(round(1 / tolerated - 1, 9)),
        )
    accepted = int(tested["accepted"].sum())
    if accepted:
        wrong = round(outcome["wrong"] * accepted)
        low, high = exact_interval(outcome["wrong"], accepted)
        finding(
            "**It accepts {sorted:.0%} of the lines, and {wrong:,} of those {accepted:,} {are} "
            "wrong** (95% interval {low:.1%} to {high:.1%}). You tolerate {share}. "
            "The saved cut-off is {cut_off:.1%}.",
            sorted=outcome["sorted"],
            wrong=wrong,
            are="is" if wrong == 1 else "are",
            accepted=accepted,
            low=low,
            high=high,
            share=share,
            cut_off=cut_off,
        )
    else:
        finding("**It accepts no line.** The saved cut-off is {cut:.1%}.", cut=cut_off)
    _other_marks(tested)


def _other_marks(lines: pd.DataFrame) -> None:
    marked = lines["text"][lines["problem"] == "other marks"]
    if len(marked):
        finding(
            "**Other marks** hold back {lines}, such as “{example}”. If such marks never "
            "change the meaning in your pictures, name them in `ignore`.",
            lines=count(len(marked), "line"),
            example=marked.iloc[0],
        )
