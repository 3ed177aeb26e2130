"""How often the reports' intervals and verdicts are right, where the truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import truths
from benchmarks.cells import run
from casebook.cases.glass import evaluation

SEEDS = range(40)


def _glass(scratch: Path, table: pd.DataFrame) -> dict:
    table.to_csv(scratch / "table.csv", index=False)
    return run("glass", scratch, data=str(scratch / "table.csv"), trees=25, epochs=10)


def verdicts(scratch: Path) -> None:
    """How often a table is said to beat chance: noise should not, and a weak pattern should."""
    for name in ("noise", "oversampled", "patients", "random_walks", "weak", "rare"):
        said = [
            _glass(scratch, getattr(truths, name)(seed))["beats_chance"]
            for seed in SEEDS
        ]
        print(f"  {name}: {sum(said)} of {len(said)}", flush=True)


def intervals(scratch: Path) -> None:
    """How often the 95% interval holds the saved model's accuracy on 5,000 new rows."""
    for table in (truths.nearly_perfect, truths.middling, truths.symptoms):
        found = []
        for seed in SEEDS:
            report, new = _glass(scratch, table(seed)), table(seed + 500, 5000)
            answers = report["model"].predict_frame(new.drop(columns="label"))
            results = evaluation.with_truth(answers, new["label"])
            real = evaluation.scores(results)["accuracy"]
            low, high = report["interval"]["accuracy"]
            sets = evaluation.set_scores(results)
            bias = report["score"]["accuracy"] - real
            found.append(
                [low <= real <= high, bias, sets["coverage"], sets["alone_right"]]
            )
        held, bias, covered, alone_right = np.nanmean(found, axis=0)
        print(
            f"  {table.__name__}: held {held:.0%}; quoted minus real {100 * bias:+.1f} points; "
            f"90% sets cover {covered:.1%}; sets of one are right {alone_right:.1%}",
            flush=True,
        )


def patterns(scratch: Path) -> None:
    """How often a log is said to have a pattern."""
    shares = {
        "noise": lambda t, area: 0.15,
        "areas at 37%, 51% and 58%": lambda t, area: {
            "a": 0.115,
            "b": 0.18,
            "c": 0.215,
        }[area],
        "mornings 57%, evenings 39%": lambda t, area: 0.21 if t.hour < 12 else 0.125,
    }
    for name, lost in shares.items():
        said = 0
        for seed in SEEDS[:20]:
            log = pd.DataFrame(truths.traffic(lost=lost, seed=seed))
            log.to_csv(
                scratch / "log.csv",
                header=["start_time", "src_area", "status"],
                index=False,
            )
            said += run("scotty", scratch, data=str(scratch / "log.csv"), epochs=1)[
                "has_pattern"
            ]
        print(f"  {name}: {said} of {len(SEEDS[:20])}", flush=True)
