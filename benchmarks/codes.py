"""The bundled line reader, on cheques in the folder of real data. A name ends in its digits."""

import json
import shutil
from pathlib import Path

import pandas as pd

from benchmarks import measure

PICTURES = 2_000
IGNORE = ["-p", "ignore", ".,- "]  # the answers give only the digits


def cheques(scratch: Path) -> None:
    """Accuracy on each half of the cheques, and the time for 2,000 of them."""
    files = sorted(measure.REAL.glob("codes/cheques/*"))
    if not files:
        print("  Skipped: set CASEBOOK_REAL_DATA.")
        return
    (many := scratch / "many").mkdir()
    for number in range(PICTURES):
        file = files[number % len(files)]
        shutil.copy(file, many / f"{number:04}-{file.name}")
    cost = measure.casebook(
        "run",
        "postcodes-predict",
        "-p",
        "data",
        many,
        *IGNORE,
        "--out",
        ".",
        cwd=scratch,
    )
    read = pd.read_csv(
        next(scratch.glob("*/predictions.csv")), dtype={"prediction": str}
    )
    read["number"] = read["source"].str[:4].astype(int)
    read["right"] = read["prediction"] == read["source"].str.extract(r"_(\d+)\.")[0]
    read["right"] &= ~read["source"].duplicated(keep=False)
    once = read[read["number"] < len(files)]
    for name, half in once.groupby(once["number"] % 2):
        accepted = half[half["accepted"]]
        print(
            f"  {'unseen' if name else 'development'} half: {half['right'].sum()} of "
            f"{half['number'].nunique()} right; {len(accepted)} accepted, "
            f"{(~accepted['right']).sum()} of them wrong"
        )
    print(
        f"  {PICTURES:,} pictures, the whole command: {cost}, {cost.cpu_seconds:.1f} s of CPU"
    )


def adapted(scratch: Path) -> None:
    """The reader before and after adapting to the cheques, by cross-validation."""
    folder = measure.REAL / "codes/cheques"
    names = pd.Series(sorted(file.name for file in folder.glob("*")), dtype=str)
    if names.empty:
        print("  Skipped: set CASEBOOK_REAL_DATA.")
        return
    labels = {"source": names, "prediction": names.str.extract(r"_(\d+)\.")[0]}
    pd.DataFrame(labels).to_csv(scratch / "labels.csv", index=False)
    files = ["-p", "data", folder, "-p", "labels", "labels.csv"]
    cost = measure.casebook(
        "run", "postcodes-adapt", *files, *IGNORE, "--out", ".", cwd=scratch
    )
    found = json.loads(next(scratch.glob("*/metrics.json")).read_text())
    print(f"  {found['models']}\n  {found['interval']}\n  {found['postal']}\n  {cost}")
