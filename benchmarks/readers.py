from pathlib import Path

from benchmarks import inputs, measure

IMPORTS = """
from pathlib import Path
import pandas as pd
from casebook.cases.digits import new_pictures
from casebook.cases.scotty.grid import hourly_grid
from casebook.cases.digits.datasets import read_idx, read_pixel_table
from casebook.cases.scotty.log import read_log
from casebook.cases.glass.samples import read_samples
"""
PANDAS = """
log = pd.read_csv('{}')
hour = pd.to_datetime(log.start_time).dt.floor('h')
log.status.eq('nodrivers').groupby([log.src_area, hour]).agg(['sum', 'size'])
"""
OURS = "hourly_grid(read_log('{}'))"


def logs(scratch: Path) -> None:
    """From a CSV log to the hourly table, against pandas.read_csv with groupby."""
    path = scratch / "log.csv"
    for wide, shape in ((False, "3 columns"), (True, "16 columns with an id")):
        inputs.log(path, 5_000_000, wide=wide)
        plain, ours = (
            measure.statement(IMPORTS, code.format(path)) for code in (PANDAS, OURS)
        )
        measure.compare(f"5 million rows, {shape}", plain.seconds, ours.seconds)
        inputs.log(path, 50_000_000, wide=wide)
        print(
            f"  50 million rows, {shape}: {measure.statement(IMPORTS, OURS.format(path))}"
        )


def scaling(scratch: Path) -> None:
    """Each reader on a usual input, and on ten times that."""
    readers = {
        "log.csv": (inputs.log, 230_000, OURS),
        "log.csv.gz": (inputs.log, 230_000, OURS),
        "log.parquet": (inputs.log, 230_000, OURS),
        "table.csv": (inputs.table, 10_000, "read_samples('{}')"),
        "table.xlsx": (inputs.table, 5_000, "read_samples('{}')"),
        "pixels.csv": (inputs.pixel_table, 4_000, "read_pixel_table('{}')"),
        "images.idx": (inputs.idx, 6_000, "read_idx(Path('{}'), 3)"),
        "pictures": (inputs.pictures, 100, "new_pictures('{}')"),
    }
    for name, (write, size, code) in readers.items():
        paths = [write(scratch / f"{times}-{name}", times * size) for times in (1, 10)]
        usual, large = (measure.statement(IMPORTS, code.format(path)) for path in paths)
        growth = f"{large.seconds / usual.seconds:.1f}x the time"
        print(
            f"  {name}, {size:,}: {usual}; ten times that: {large}; {growth}",
            flush=True,
        )
