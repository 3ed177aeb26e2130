"""The bundled line reader, on cheques in the folder of real data. A name ends in its digits."""

import shutil
from pathlib import Path

import pandas as pd

from benchmarks import measure

PICTURES = 2_000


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
        "run", "postcodes-predict", "-p", "data", many, "--out", ".", cwd=scratch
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
