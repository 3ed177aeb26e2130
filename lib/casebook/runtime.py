"""Settings of the process that a notebook runs in: threads, garbage collection, noise."""

import gc
import importlib
import os
import re
import sys
from typing import Any


def collect_garbage_seldom() -> None:
    """At Python's own pace, collecting takes a fifth of the time of the heavy imports."""
    gc.set_threshold(100_000, 10, 100)


def thread_settings(threads: int) -> dict[str, str]:
    """The environment that NumPy and TensorFlow read when they are first imported."""
    cores = str(min(threads, os.cpu_count() or 1))
    return {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "TF_NUM_INTRAOP_THREADS": cores,
        # -1: in the calling thread.
        "TF_NUM_INTEROP_THREADS": "-1" if cores == "1" else cores,
        "TF_CPP_MIN_LOG_LEVEL": "3",
        # Faster on AMD too.
        "TF_ENABLE_ONEDNN_OPTS": os.environ.get("TF_ENABLE_ONEDNN_OPTS", "1"),
        "KERAS_BACKEND": "tensorflow",
    }


def import_tensorflow_quietly(cell: Any) -> None:
    """Runs before each cell of a notebook."""
    if re.search(r"(?m)^import keras", cell.raw_cell):
        import_keras_quietly()


def import_keras_quietly() -> None:
    """TensorFlow's core writes start-up notices to descriptor 2, whatever its log level."""
    if "tensorflow" in sys.modules:
        return
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        # The first operation has its own notices.
        importlib.import_module("keras").ops.zeros(1)
    finally:
        os.dup2(saved, 2)
        os.close(saved)
