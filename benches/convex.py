"""The convex method through HTTP, each job beside its baseline.

    python3 benches/convex.py [--pytorch] [--fertility FILE.csv.gz] [--pymte]

--pytorch times the paper's job beside pytorch_baseline.py; it needs torch.
--fertility is the Angrist and Evans (1998) data as the R package AER has it; it needs pandas and linearmodels.
"""

import argparse
import importlib
import io
from functools import partial
from pathlib import Path

import numpy as np
from harness import Json, Service, print_header, print_row, seconds, serving, simulate, to_csv

SCENARIO = "iv-lin-2d-weak"


def paper_job(interventions: int) -> Json:
    at = [{"x1": float(x)} for x in np.linspace(-4.9, 4.9, interventions)]
    design = {"type": "instrument", "instruments": ["z1", "z2"]}
    return {"design": design, "treatments": ["x1", "x2"], "outcome": "y", "at": at}


def one_treatment(**fields: object) -> Json:
    return {"design": {"type": "instrument", "instruments": ["z"]}, "treatments": ["x"], "outcome": "y"} | fields


def compare(name: str, ours: float, against: str, theirs: float, target: str) -> None:
    ratio = ours / theirs if target.startswith("at most") else theirs / ours
    print_row([name, ours, against, theirs, ratio, target])


def default_job(service: Service, with_pytorch: bool) -> None:
    def timed(rows: int, interventions: int, repeats: int) -> float:
        file = simulate(SCENARIO, rows)
        return seconds(lambda: service.result(file, paper_job(interventions)), repeats)

    five = timed(10_000, 5, 31)
    if with_pytorch:
        baseline = importlib.import_module("pytorch_baseline").run()
        compare("10,000 rows, 5 interventions", five, "PyTorch", baseline.seconds, "10,000")
    compare("100 interventions", timed(10_000, 100, 31), "5 interventions", five, "at most 1.5")
    smaller = timed(100_000, 5, 7)
    service.peak_megabytes()
    larger = timed(1_000_000, 5, 3)
    compare(f"1,000,000 rows ({service.peak_megabytes():.0f} MB)", larger, "100,000 rows", smaller, "at most 12")


def shapes(service: Service) -> None:
    z, c, e, noise = np.random.default_rng(0).standard_normal((4, 10_000))
    x = z + c + e
    at = [{"x": float(x)} for x in np.linspace(-3, 3, 20)]
    plain = one_treatment(at=at, versus={"x": 0})
    shaped = plain | {"assume": {"monotone": {"x": "increasing"}, "curvature": {"x": "concave"}}}
    # A response that levels off keeps both shapes binding, which is the slow case.
    file = to_csv({"z": z, "x": x, "y": -np.logaddexp(0, -x) + c + noise})
    ours = seconds(lambda: service.result(file, shaped), 9)
    compare("20 points, two shapes", ours, "no shapes", seconds(lambda: service.result(file, plain), 21), "at most 10")

    z, (c, noise) = (
        np.random.default_rng(1).uniform(-2, 2, (3, 10_000)),
        np.random.default_rng(2).standard_normal((2, 10_000)),
    )
    x = z + c / 2 + np.random.default_rng(3).standard_normal((3, 10_000))
    m, numbers = x[0] + e, ("0", "1", "2")
    columns = {
        name + number: values
        for name, each in (("z", z), ("x", x))
        for number, values in zip(numbers, each, strict=True)
    }
    file = to_csv(columns | {"m": m, "y": 2 * np.tanh(m / 2) + c / 2 + noise})
    instruments = {"type": "instrument", "instruments": [f"z{number}" for number in numbers]}
    three = one_treatment(design=instruments, treatments=[f"x{number}" for number in numbers], versus={"x0": 0})
    mediator = one_treatment(
        design={"type": "mediator", "mediators": ["m"]}, treatments=["x0"], assume={"max_confounding": 0.6}
    )
    # The second treatment has no effect, so `monotone` binds everywhere.
    beliefs = {"monotone": {"x0": "increasing", "x1": "increasing"}, "outcome_range": [-4, 4]}
    for name, plain, stated, most in (
        ("three treatments, shapes that bind", three, beliefs, 10),
        ("a mediator, monotone", mediator, {"monotone": {"m": "increasing"}}, 4),
    ):
        shaped = plain | {"assume": plain.get("assume", {}) | stated}
        ours, theirs = (seconds(partial(service.result, file, request), 9) for request in (shaped, plain))
        compare(name, ours, "no shapes", theirs, f"at most {most}")


def fertility(service: Service, path: Path) -> None:
    pandas, linearmodels = importlib.import_module("pandas"), importlib.import_module("linearmodels")
    file, covariates = path.read_bytes(), ["age", "afam", "hispanic", "other"]

    def two_stage() -> None:
        data = pandas.read_csv(io.BytesIO(file), compression="gzip", true_values=["yes"], false_values=["no"])
        data = data.astype(float).assign(constant=1.0)
        model = linearmodels.IV2SLS(data.work, data[["constant", *covariates]], data.morekids, data.samesex)
        model.fit(cov_type="robust")

    design = {"type": "instrument", "instruments": ["samesex"]}
    request = {"design": design, "treatments": ["morekids"], "outcome": "work", "covariates": covariates}
    ours = seconds(lambda: service.result(file, request | {"versus": {"morekids": 0}}), 7)
    compare("Angrist and Evans, 254,654 rows", ours, "pandas and linearmodels", seconds(two_stage), "2")


def binary_treatment(service: Service) -> None:
    pandas, pymte = importlib.import_module("pandas"), importlib.import_module("pymte")
    rng = np.random.default_rng(0)
    z, rank = rng.integers(0, 4, 5_000), rng.random(5_000)
    x = (rank < 0.2 + 0.15 * z).astype(int)
    table = {"z": z, "x": x, "y": (rng.random(5_000) < 0.3 + 0.2 * x + 0.3 * rank).astype(int)}
    file = to_csv(table)

    def bootstrap() -> None:
        shape = "~ u + I(u**2) + I(u**3)"
        options = {"ivlike": "y ~ x * C(z)", "propensity": "x ~ C(z)", "bootstraps": 50, "seed": 0}
        pymte.ivmte(pandas.DataFrame(table), target="ate", m0=shape, m1=shape, **options)

    ours = seconds(lambda: service.result(file, one_treatment(versus={"x": 0}, method={"type": "convex"})), 21)
    compare("binary treatment, 5,000 rows", ours, "pymte, 50 draws", seconds(bootstrap, 1), "100")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pytorch", action="store_true")
    parser.add_argument("--fertility", type=Path)
    parser.add_argument("--pymte", action="store_true")
    options = parser.parse_args()
    print_header(["Upload to result", "Seconds", "Against", "Seconds", "Ratio", "Target"])
    with serving() as service:
        default_job(service, options.pytorch)
        shapes(service)
        if options.fertility:
            fertility(service, options.fertility)
        if options.pymte:
            binary_treatment(service)


if __name__ == "__main__":
    main()
