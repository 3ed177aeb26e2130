"""The table report on pairs of NAME.train.csv* and NAME.test.csv* in the folder of real data."""

import json
from pathlib import Path

import pandas as pd

from benchmarks import measure


def suite(scratch: Path) -> None:
    """Train on one file, and score the saved model on the other."""
    rows = {}
    for train in sorted(measure.REAL.glob("suite/*.train.csv*")):
        test, name = (
            str(train).replace(".train.", ".test."),
            train.name.partition(".")[0],
        )

        fitting = measure.casebook(
            "run",
            "glass",
            "-p",
            "data",
            train,
            "-p",
            "predict",
            test,
            "--out",
            name,
            cwd=scratch,
        )

        (run,) = scratch.glob(f"{name}/glass-*/")
        later = measure.casebook(
            "run",
            "glass-predict",
            "-p",
            "model",
            run,
            "-p",
            "data",
            test,
            "--out",
            f"{name}-later",
            cwd=scratch,
        )
        (again,) = scratch.glob(f"{name}-later/glass-*/")
        quoted, found = (
            json.loads((f / "metrics.json").read_text()) for f in (run, again)
        )
        rows[name] = {
            "quoted": quoted["score"]["accuracy"],
            "low": quoted["interval"]["accuracy"][0],
            "high": quoted["interval"]["accuracy"][1],
            "accuracy": found["score"]["accuracy"],
            "log loss": found["score"]["log_loss"],
            "CPU s": fitting.cpu_seconds,
            "predict sooner": fitting.seconds / later.seconds,
            "same answers": len(
                {(f / "predictions.csv").read_bytes() for f in (run, again)}
            )
            == 1,
        }
    table = pd.DataFrame(rows, dtype=float).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())
