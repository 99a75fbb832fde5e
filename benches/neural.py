"""The paper's job through HTTP, beside plain PyTorch: CPU time, widths, gaps, workers and memory.

    python3 benches/neural.py [--repeats 5]

The job is iv-lin-2d-weak with 10,000 rows, 5 interventions, 2 sides and 5 restarts, upload and set-up
included. Widths and gaps are in standard deviations of the outcome. Needs torch, for pytorch_baseline.py.
"""

import argparse
import statistics
import time
from dataclasses import dataclass

import numpy as np
import pytorch_baseline
from harness import Json, ends, print_header, print_row, serving
from reproduce_cases import Case, scenario

BASELINE_POINT = 3


@dataclass(frozen=True)
class Timed:
    result: Json
    cpu_seconds: float
    wall_seconds: float
    megabytes: float


def timed(case: Case, changes: Json, workers: int, repeats: int) -> Timed:
    """The median CPU time, and the least wall time, which other programs disturb least."""
    cpu, wall = [], []
    with serving("--workers", str(workers)) as service:
        for _ in range(repeats):
            cpu_before, wall_before = service.cpu_seconds(), time.perf_counter()
            result = service.result(case.file, case.job | changes)
            cpu.append(service.cpu_seconds() - cpu_before)
            wall.append(time.perf_counter() - wall_before)
        return Timed(result, statistics.median(cpu), min(wall), service.peak_megabytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    baseline = pytorch_baseline.run()

    print_header(["job", "CPU s", "times less", "width at +1 sd", "median width", "support gap", "all-rows gap"])
    print_row(["PyTorch", baseline.seconds, 1, baseline.width, "", baseline.support_gap, "not checked"])
    case, scaling = scenario(pytorch_baseline.SCENARIO, seed=1), {}
    for response, first_stage in (("neural", "gaussian"), ("neural", "flow"), ("auto", "flow")):
        name = f"{response} response, {first_stage}"
        changes = {"method": {"type": "neural", "first_stage": first_stage}, "assume": {"response": {"type": response}}}
        one, two = scaling[name] = [timed(case, changes, workers, options.repeats) for workers in (1, 2)]
        if one.result != two.result:
            raise RuntimeError(f"{name}: the numbers depend on the number of workers")
        widths = np.diff([ends(effect, "bounds") for effect in one.result["effects"]])[:, 0] / case.outcome_deviation
        gaps = one.result["diagnostics"]["search"]
        times = [one.cpu_seconds, baseline.seconds / one.cpu_seconds]
        print_row([name, *times, widths[BASELINE_POINT], np.median(widths), gaps["support_gap"], gaps["all_rows_gap"]])

    print_header(["job", "1 worker, s", "2 workers, s", "times as fast", "peak MB"])
    for name, (one, two) in scaling.items():
        print_row([name, one.wall_seconds, two.wall_seconds, one.wall_seconds / two.wall_seconds, two.megabytes])


if __name__ == "__main__":
    main()
