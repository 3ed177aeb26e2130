"""Synthetic inputs of any size. Only their size and shape matter."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from PIL import Image

from casebook.cases.digits.datasets import read_idx
from casebook.inputs import DATASETS


def log(
    path: Path, rows: int, areas: int = 3, days: int = 63, wide: bool = False
) -> Path:
    """A request log in time order; `wide` has an id and 16 columns, as a real export does."""
    extras = ["md5(i::VARCHAR)[:24] AS id", "hash(i) % 99991 AS rider_id"]
    extras += [
        f"round(hash(i, {n}) % 999983 / 9e4, 5) AS measure_{n}" for n in range(11)
    ]
    duckdb.sql(f"""SET enable_progress_bar = false; COPY (
        SELECT {", ".join(extras) + "," if wide else ""}
            strftime(time, '%Y-%m-%dT%H:%M:%SZ') AS start_time,
            'area' || hash(i, 'area') % {areas} AS src_area,
            CASE WHEN hash(i, 'status') % 1e6 / 1e6
                < (0.2 + hour(time) / 24) * least(0.3, {24 * days * areas / rows})
                THEN 'nodrivers' ELSE 'confirmed' END AS status
        FROM (SELECT i, TIMESTAMP '2017-01-01' + to_seconds(i * {86_400 * days} // {rows}) AS time
              FROM range({rows}) AS t(i))
    ) TO '{path}'""")
    return path


def table(path: Path, rows: int) -> Path:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 14)).round(4)).add_prefix("x")
    signal = frame["x0"] + frame["x1"] * frame["x2"] + rng.normal(0, 0.5, rows)
    frame = frame.mask(rng.random(frame.shape) < 0.02).assign(
        site=rng.choice(list("abcde"), rows)
    )
    frame["grade"] = pd.qcut(signal, [0, 0.05, 0.3, 0.7, 1], list("wxyz"))
    (frame.to_excel if path.suffix == ".xlsx" else frame.to_csv)(path, index=False)
    return path


def _digits(count: int) -> np.ndarray:
    return read_idx(DATASETS / "mnist/train-images-idx3-ubyte.gz", 3)[:count]


def pixel_table(path: Path, rows: int) -> Path:
    pd.DataFrame(_digits(rows).reshape(rows, -1)).add_prefix("pixel").to_csv(
        path, index=False
    )
    return path


def idx(path: Path, count: int) -> Path:
    path.write_bytes(
        np.array([0x803, count, 28, 28], ">u4").tobytes() + _digits(count).tobytes()
    )
    return path


def pictures(folder: Path, count: int) -> Path:
    """Dark digits on grey paper, as JPEG."""
    folder.mkdir()
    for number, digit in enumerate(_digits(count)):
        picture = Image.fromarray(190 - digit // 2).resize(
            (400, 400), Image.Resampling.BICUBIC
        )
        picture.save(folder / f"{number}.jpg")
    return folder
