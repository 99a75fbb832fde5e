"""The Python package's size, import time, and speed against linearmodels on the same frame.

    python benches/python_package.py WHEEL FERTILITY

The wheel must be installed, with linearmodels. FERTILITY is the Angrist and Evans (1998) data as a CSV file, with the
columns work, morekids, samesex, age, afam, hispanic and other.
"""

import argparse
import importlib
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import print_header, print_row, seconds

COVARIATES = ["age", "afam", "hispanic", "other"]
TEXTBOOK = {"homogeneous_effects": True, "response": {"type": "polynomial", "degree": 1}}
JOBS: dict[str, dict[str, object]] = {
    "the textbook job (target: 10 times)": {"assume": TEXTBOOK},
    "the same, with no ladder or sensitivity tables": {"assume": TEXTBOOK, "sensitivity": False},
    "the default job": {},
    "the same, with neither": {"sensitivity": False},
}
REPEATS = 9


def import_milliseconds() -> float:
    code = "import pandas, time; t = time.perf_counter(); import causal_bounds; print(time.perf_counter() - t)"
    return 1000 * statistics.median(
        float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(REPEATS)
    )


def wall_and_cpu(work: Callable[[], object]) -> tuple[float, float]:
    work()
    start = time.process_time()
    return seconds(work, REPEATS), (time.process_time() - start) / REPEATS


def fertility(path: Path) -> None:
    pandas, linearmodels, cb = map(importlib.import_module, ["pandas", "linearmodels", "causal_bounds"])
    frame = pandas.read_csv(path, true_values=["yes"], false_values=["no"]).astype(float).assign(constant=1.0)
    warnings.simplefilter("ignore", cb.ResultWarning)

    def theirs() -> float:
        model = linearmodels.IV2SLS(frame.work, frame[["constant", *COVARIATES]], frame.morekids, frame.samesex)
        return float(model.fit(cov_type="robust").params["morekids"])

    def ours(**keywords: object) -> float:
        roles = {"treatments": "morekids", "outcome": "work", "instruments": "samesex", "covariates": COVARIATES}
        return float(cb.bounds(frame, **roles, at=1, versus=0, **keywords).effects["two_stage"][0])

    if abs(ours() / theirs() - 1) > 1e-8:
        raise SystemExit(f"two-stage least squares differs: {ours()} here, and {theirs()} in linearmodels")
    print_header([f"{len(frame):,} rows", "Seconds", "CPU seconds", "Times as fast", "In CPU time"])
    their_wall, their_cpu = wall_and_cpu(theirs)
    print_row(["linearmodels", their_wall, their_cpu, "", ""])
    for name, keywords in JOBS.items():
        wall, cpu = wall_and_cpu(partial(ours, **keywords))
        print_row([name, wall, cpu, their_wall / wall, their_cpu / cpu])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("fertility", type=Path)
    arguments = parser.parse_args()
    print_header(["Measure", "Figure", "Target"])
    print_row(["wheel, MB", arguments.wheel.stat().st_size / 1e6, "under 20"])
    print_row(["import beyond pandas, ms", import_milliseconds(), "under 50"])
    fertility(arguments.fertility)
