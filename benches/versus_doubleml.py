"""Beside DoubleML with default LightGBM, on the same tables: coverage and width, or else CPU time.

    pip install numpy pandas pyarrow doubleml lightgbm
    python benches/versus_doubleml.py coverage --seed N [--models 200]
    python benches/versus_doubleml.py speed [SIPP_401K.csv.gz]

`coverage` draws one table from each of the random adjustment models. For a dose DoubleML fits its partially linear
model, whose estimand is our `overlap` slope. Our time includes the upload, the robustness values and the ladder.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import random_models
from applied import HOUSEHOLD, job
from doubleml import DoubleMLData, DoubleMLIIVM, DoubleMLIRM, DoubleMLPLR
from harness import Array, Json, Service, ends, print_header, print_row, serving, to_arrow
from lightgbm import LGBMClassifier, LGBMRegressor


def theirs(columns: dict[str, Array], request: Json) -> tuple[float, float]:
    (treatment,), instruments = request["treatments"], request["design"].get("instruments")
    data = DoubleMLData(pd.DataFrame(columns), request["outcome"], treatment, request["covariates"], instruments)
    regressor, classifier = LGBMRegressor(verbose=-1, n_jobs=1), LGBMClassifier(verbose=-1, n_jobs=1)
    if instruments:
        # Nobody takes part who is not eligible, which spares it one learner.
        model = DoubleMLIIVM(
            data, regressor, classifier, classifier, subgroups={"always_takers": False, "never_takers": True}
        )
    elif "versus" in request:
        model = DoubleMLIRM(data, regressor, classifier)
    else:
        model = DoubleMLPLR(data, regressor, regressor)
    np.random.seed(0)
    lower, upper = model.fit().confint().to_numpy()[0]
    return lower, upper


def both(service: Service, columns: dict[str, Array], request: Json, repeats: int = 1) -> Array:
    """Ours and theirs: the interval's ends, and CPU seconds."""
    file, start = to_arrow(columns), service.cpu_seconds()
    for _ in range(repeats):
        interval = ends(service.result(file, request)["effects"][0])
    ours, start = (*interval, (service.cpu_seconds() - start) / repeats), time.process_time()
    for _ in range(repeats):
        interval = theirs(columns, request)
    return np.array([ours, (*interval, (time.process_time() - start) / repeats)])


def coverage(service: Service, seed: int, models: int) -> None:
    trials: dict[str, list[Array]] = {"two arms": [], "a dose's slope": [], "all": []}
    for model in range(models):
        generators = np.random.default_rng([seed, model]), np.random.default_rng([seed, model, 1])
        columns, request, (truth,) = random_models.adjusted(*generators, dose_as_slope=True)
        lower, upper, cpu = both(service, columns, request | {"treatments": ["x"], "outcome": "y"}).T
        for kind in ("two arms" if "versus" in request else "a dose's slope", "all"):
            trials[kind].append(
                np.array([(lower <= truth) & (truth <= upper), (upper - lower) / columns["y"].std(), cpu])
            )
    print_header(
        [
            "Treatment",
            "Models",
            "Covers",
            "DoubleML",
            "Median width (sd)",
            "DoubleML",
            "Median ratio",
            "CPU s",
            "DoubleML",
        ]
    )
    for kind, each in trials.items():
        covers, widths, cpu = np.transpose(each, (1, 2, 0))
        ratio = np.median(widths[0] / widths[1])
        print_row([kind, len(each), *covers.mean(1), *np.median(widths, axis=1), ratio, *cpu.mean(1)])


def large_trial(rows: int) -> dict[str, Array]:
    """The 401(k) study's roles, with covariates that act through steps and interactions."""
    rng = np.random.default_rng(0)
    w, (hidden, noise) = rng.standard_normal((len(HOUSEHOLD), rows)), rng.standard_normal((2, rows))
    risk = 1.0 * (w[0] > 0) + 0.8 * np.sin(w[1]) - 1.2 * (w[2] > 0.3) * (w[3] > -0.5) + 0.4 * w[4] * np.tanh(w[5])
    eligible = 1.0 * (rng.logistic(size=rows) < risk - 0.5)
    takes_part = eligible * (hidden + w[0] > -0.7)
    outcome = 2 * risk + takes_part * (1 + w[0] / 2) + hidden + noise
    return dict(zip(HOUSEHOLD, w, strict=True)) | {"e401": eligible, "p401": takes_part, "net_tfa": outcome}


def speed(service: Service, sipp: Path | None) -> None:
    tables = [("1,000,000 rows", large_trial(1_000_000), 1)]
    if sipp:
        data = pd.read_csv(sipp)
        tables.insert(0, ("401(k)", {name: data[name].to_numpy() for name in tables[0][1]}, 5))
    questions = {"adjustment": job("e401", "net_tfa"), "compliers": job("p401", "net_tfa", "compliers", "e401")}
    print_header(["Job", "CPU s", "DoubleML", "Ratio"])
    for table, columns, repeats in tables:
        for name, request in questions.items():
            ours, other = both(service, columns, request | {"covariates": HOUSEHOLD, "sensitivity": True}, repeats)[
                :, 2
            ]
            print_row([f"{table}, {name}", ours, other, other / ours])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    of_coverage = commands.add_parser("coverage")
    of_coverage.add_argument("--seed", type=int, required=True)
    of_coverage.add_argument("--models", type=int, default=200)
    commands.add_parser("speed").add_argument("sipp", type=Path, nargs="?")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with serving() as service:
        if options.command == "coverage":
            coverage(service, options.seed, options.models)
        else:
            speed(service, options.sipp)


if __name__ == "__main__":
    main()
