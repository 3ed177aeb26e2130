import os
import sys
import tempfile
from pathlib import Path

from benchmarks import measure
from casebook.runtime import thread_settings

# As in a notebook, before NumPy is imported. Commands that we time get the plain environment.
measure.ENVIRONMENT.update(os.environ)

os.environ.update(thread_settings(1))

from benchmarks import (  # noqa: E402
    codes,
    demand,
    forecasts,
    honesty,
    readers,
    reasons,
    runs,
    tables,
    training,
)

BENCHMARKS = {
    "reports": runs.reports,
    "startup": runs.startup,
    "sweep": runs.sweep,
    "large": runs.large_inputs,
    "trainer": training.trainer,
    "convnet": training.convnet,
    "logs": readers.logs,
    "scaling": readers.scaling,
    "suite": tables.suite,
    "reasons": reasons.reasons,
    "cheques": codes.cheques,
    "adapted": codes.adapted,
    "demand": demand.demand,
    "counts": forecasts.counts,
    "ranges": forecasts.ranges,
    "verdicts": honesty.verdicts,
    "intervals": honesty.intervals,
    "patterns": honesty.patterns,
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(
        f"Unknown benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}."
    )
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        BENCHMARKS[name](Path(scratch))
