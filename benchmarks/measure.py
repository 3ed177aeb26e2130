"""Time and peak memory of a command, each in a process of its own."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
ENVIRONMENT: dict[str, str] = {}
REAL = Path(os.environ.get("CASEBOOK_REAL_DATA", "no real data")).resolve()


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # of the whole process tree, sampled
    output: str
    cpu_seconds: float = 0  # of the whole process tree, sampled too

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def python(*arguments: object, cwd: Path = ROOT) -> Cost:
    command, peak = [sys.executable, *map(str, arguments)], 0
    used: dict[int, float] = {}
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT)}
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            command, cwd=cwd, env=environment, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                used |= {each.pid: sum(each.cpu_times()[:2]) for each in tree}
                peak = max(peak, sum(each.memory_info().rss for each in tree))
                process.wait(0.1)
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if process.returncode and "Unknown parameter" not in text:
        sys.exit(text)
    return Cost(seconds, peak / 1e6, text, sum(used.values()))


def casebook(*arguments: object, cwd: Path) -> Cost:
    return python("-m", "casebook", *arguments, cwd=cwd)


def statement(setup: str, timed: str) -> Cost:
    """The cost of one statement, without that of its imports."""
    script = f"import time\n{setup}\nstart = time.perf_counter()\n{timed}\n"
    cost = python("-c", script + "print(time.perf_counter() - start)")
    return Cost(float(cost.output.split()[-1]), cost.megabytes, cost.output)


def compare(what: str, plain: float, ours: float) -> None:
    print(
        f"  {what}: plain {plain:.1f} s, ours {ours:.1f} s, {plain / ours:.2f}x",
        flush=True,
    )
