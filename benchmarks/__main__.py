import sys
import tempfile
from pathlib import Path

from benchmarks import readers, runs, training

BENCHMARKS = {
    "reports": runs.reports,
    "startup": runs.startup,
    "sweep": runs.sweep,
    "large": runs.large_inputs,
    "trainer": training.trainer,
    "convnet": training.convnet,
    "logs": readers.logs,
    "scaling": readers.scaling,
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(
        f"Unknown benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}."
    )
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        BENCHMARKS[name](Path(scratch))
