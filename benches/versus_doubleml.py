"""Coverage, width and CPU time beside DoubleML with default LightGBM, on the same tables.

    pip install numpy doubleml lightgbm
    python benches/versus_doubleml.py [--tables 20] [--rows 5000] [--models NAME ...]

Widths are medians, in standard deviations of the outcome. Our time includes the upload, the robustness values
and the ladder. For a dose DoubleML fits its partially linear model, whose estimand is our `overlap` slope.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from doubleml import DoubleMLData, DoubleMLIRM, DoubleMLPLR
from harness import Array, Json, ends, print_header, print_row, serving, to_csv
from lightgbm import LGBMClassifier, LGBMRegressor

Generator = np.random.Generator


class Study(NamedTuple):
    """The true effect is 1."""

    covariates: Array
    x: Array
    y: Array


def coin(rng: Generator, log_odds: Array) -> Array:
    return (rng.logistic(size=len(log_odds)) < log_odds).astype(float)


def smooth(rng: Generator, rows: int) -> tuple[Array, Array]:
    w = rng.standard_normal((3, rows))
    return w, 0.8 * np.sin(w[0]) + 0.3 * w[1] ** 2 - 0.4 * w[2]


def stepped(rng: Generator, rows: int) -> tuple[Array, Array]:
    w = rng.standard_normal((10, rows))
    return w, 1.0 * (w[0] > 0) + 0.8 * (np.abs(w[1]) > 1) - 1.2 * (w[2] > 0.3) * (w[3] > -0.5)


def interacting(rng: Generator, rows: int) -> tuple[Array, Array]:
    w = rng.standard_normal((10, rows))
    return w, np.tanh(w[0] * w[1]) + 0.6 * w[2] * (w[3] > 0) - 0.4 * np.abs(w[4] - w[0])


RISKS: dict[str, Callable[[Generator, int], tuple[Array, Array]]] = {
    "smooth": smooth,
    "stepped": stepped,
    "interacting": interacting,
}


def draw(name: str, rows: int, seed: int) -> Study:
    risk_name, treatment = name.split("/")
    rng = np.random.default_rng(seed)
    w, risk = RISKS[risk_name](rng, rows)
    x = coin(rng, risk) if treatment == "binary" else risk + rng.standard_normal(rows)
    return Study(w, x, 2 * risk + x * (1 + w[0] / 2) + rng.standard_normal(rows))


def theirs(study: Study, is_binary: bool) -> tuple[float, float]:
    data = DoubleMLData.from_arrays(study.covariates.T, study.y, study.x)
    regressor = LGBMRegressor(verbose=-1, n_jobs=1)
    if is_binary:
        model = DoubleMLIRM(data, regressor, LGBMClassifier(verbose=-1, n_jobs=1))
    else:
        model = DoubleMLPLR(data, regressor, regressor)
    lower, upper = model.fit().confint().to_numpy()[0]
    return lower, upper


def request(study: Study, is_binary: bool) -> tuple[bytes, Json]:
    covariates = {f"w{index}": column for index, column in enumerate(study.covariates)}
    job: Json = {"design": {"type": "adjustment"}, "treatments": ["x"], "outcome": "y", "covariates": list(covariates)}
    if is_binary:
        job |= {"at": [{"x": 1}], "versus": {"x": 0}}
    else:
        job |= {"estimand": {"type": "slope", "population": "overlap"}}
    return to_csv(covariates | {"x": study.x, "y": study.y}), job


def main() -> None:
    names = [f"{risk}/{treatment}" for treatment in ("binary", "dose") for risk in RISKS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--rows", type=int, default=5_000)
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_header(["Model", "Covers", "Width", "CPU s", "DoubleML covers", "Width", "CPU s"])
    with serving() as service:
        for name in options.models:
            is_binary, trials = name.endswith("binary"), []
            for seed in range(options.tables):
                study = draw(name, options.rows, seed)
                file, job = request(study, is_binary)
                start = service.cpu_seconds()
                ours = (*ends(service.result(file, job)["effects"][0]), service.cpu_seconds() - start)
                np.random.seed(seed)
                start = time.process_time()
                both = [ours, (*theirs(study, is_binary), time.process_time() - start)]
                trials.append(
                    [(lower <= 1 <= upper, (upper - lower) / study.y.std(), cpu) for lower, upper, cpu in both]
                )
            cells: list[object] = [name]
            for covers, widths, seconds in np.transpose(trials, (1, 2, 0)):
                cells += [float(covers.mean()), float(np.median(widths)), float(seconds.mean())]
            print_row(cells)


if __name__ == "__main__":
    main()
