"""Clustered two-stage least squares with two sets of fixed effects, beside pyfixest once it is warm.

    python3 benches/fixest.py [--rows N]

Needs pandas and pyfixest. Each side starts from data that it holds already. Ours is a whole job through HTTP: the
compliers' slope with its interval, least squares and two-stage least squares.
"""

import argparse
import io
import statistics
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyfixest as pf
from harness import Json, print_header, print_row, serving

REPEATS = 5
JOB: Json = {
    "design": {"type": "instrument", "instruments": ["z"]},
    "treatments": ["x"],
    "outcome": "y",
    "estimand": {"type": "slope", "population": "compliers"},
    "fixed_effects": ["firm", "market"],
    "cluster": "firm",
}


def panel(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    firm, market = rng.integers(0, rows // 10, rows), rng.integers(0, 1_000, rows)
    level = rng.standard_normal(rows // 10)[firm] + rng.standard_normal(1_000)[market]
    z, hidden, a, b = rng.standard_normal((4, rows))
    x = z + level + hidden + a
    return pd.DataFrame({"firm": firm, "market": market, "z": z + level, "x": x, "y": x + level + hidden + b})


def timed(work: Callable[[], tuple[float, float]], cpu: Callable[[], float]) -> list[float]:
    """The median wall time and the mean CPU time after one run to warm up, then the estimate and its error."""
    figures, walls, before = work(), [], cpu()
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        walls.append(time.perf_counter() - start)
    return [statistics.median(walls), (cpu() - before) / REPEATS, *figures]


def main(rows: int) -> None:
    table, file = panel(rows), io.BytesIO()
    table.to_parquet(file)

    def peer() -> tuple[float, float]:
        fit = pf.feols("y ~ 1 | firm + market | x ~ z", table, vcov={"CRV1": "firm"})
        return fit.coef()["x"], fit.se()["x"]

    with serving() as service:
        job = JOB | {"dataset": service.upload(file.getvalue())}
        seeds = iter(range(REPEATS + 1))

        def own() -> tuple[float, float]:
            fit = service.finish(job | {"seed": next(seeds)})["result"]["comparisons"]["two_stage"]["x"]
            return fit["estimate"], fit["std_error"]

        ours = timed(own, service.cpu_seconds)
    theirs = timed(peer, time.process_time)
    print_header([f"{rows:,} rows", "Seconds", "CPU seconds", "Estimate", "Standard error"])
    for name, (wall, cpu, estimate, error) in {"causal-bounds": ours, f"pyfixest {pf.__version__}": theirs}.items():
        print_row([name, wall, cpu, f"{estimate:.7f}", f"{error:.7f}"])
    print_row(["times as fast", theirs[0] / ours[0], theirs[1] / ours[1], "", ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    main(parser.parse_args().rows)
