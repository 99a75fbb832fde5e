"""How often the default job's 95% interval holds the truth, on models built to be awkward.

    python3 benches/coverage.py [NAME ...] [--repeats 100] [--seed 0]

The truth is found by simulation: the same model, with the treatment set by hand, on 400,000 rows.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from harness import Array, Json, Service, ends, print_header, print_row, serving, to_csv

Draw = Callable[[np.random.Generator, int], Array]


def normal(rng: np.random.Generator, rows: int) -> Array:
    return rng.standard_normal(rows)


def coin(rng: np.random.Generator, rows: int) -> Array:
    return rng.integers(0, 2, rows).astype(float)


def student(freedom: int) -> Draw:
    return lambda rng, rows: rng.standard_t(freedom, rows)


def lognormal(rng: np.random.Generator, rows: int) -> Array:
    return rng.lognormal(0, 0.7, rows) - float(np.exp(0.245))


def two_humps(rng: np.random.Generator, rows: int) -> Array:
    return np.asarray(rng.normal(2 * coin(rng, rows) - 1, 1 / 3))


def levels(count: int) -> Draw:
    return lambda rng, rows: rng.integers(0, count, rows).astype(float)


def schooling(rank: Array) -> Array:
    """Years of schooling from a standard normal, with the usual heaps at 12 and 16."""
    return 6 + np.digitize(rank, [-2.3, -2.1, -1.6, -1.45, -1.25, -1.0, 0.4, 0.55, 0.8, 0.9, 1.5, 1.8])


@dataclass(frozen=True)
class Model:
    """`treatment` takes instrument, confounder, noise and covariate; `outcome` treatment, confounder and covariate."""

    treatment: Callable[[Array, Array, Array, Array], Array]
    outcome: Callable[[Array, Array, Array], Array]
    instrument: Draw = normal
    confounder: Draw = normal
    noise: Draw = normal
    rows: int = 5_000
    covariate: bool = False
    selection: float = 0.0  # how far the instrument follows the covariate
    cluster_size: int = 0
    weighted: bool = False
    request: Json = field(default_factory=dict)

    def sample(self, rng: np.random.Generator) -> dict[str, Array]:
        rows = self.rows
        z, c, w = self.instrument(rng, rows), self.confounder(rng, rows), normal(rng, rows)
        table: dict[str, Array] = {"w": w} if self.covariate else {}
        if self.selection:
            z = (
                (normal(rng, rows) < self.selection * w).astype(float)
                if self.instrument is coin
                else z + self.selection * w
            )
        if self.cluster_size:
            group = table["group"] = np.arange(rows) // self.cluster_size
            z, c = z[group], (c[group] + self.confounder(rng, rows)) / np.sqrt(2)
        x = self.treatment(z, c, normal(rng, rows), w).astype(float)
        table |= {"z": z, "x": x, "y": self.outcome(x, c, w) + self.noise(rng, rows)}
        if self.weighted:
            chance = 0.15 + 0.8 / (1 + np.exp(-table["y"] / table["y"].std()))
            kept = rng.random(rows) < chance
            return {name: values[kept] for name, values in (table | {"weight": 1 / chance}).items()}
        return table

    def truth(self, at: Array) -> Array:
        rng = np.random.default_rng(0)
        c, w = self.confounder(rng, 400_000), normal(rng, 400_000)
        return np.array([self.outcome(np.full(len(c), x), c - c.mean(), w - w.mean()).mean() for x in at])


def assuming(design: str = "instrument", **assume: Any) -> Json:
    return {"assume": assume} | ({} if design == "instrument" else {"design": {"type": design}})


MODELS = {
    "kinked response": Model(lambda z, c, e, w: 1.5 * z + c + e, lambda x, c, w: 2 * np.maximum(x, 0) + 2 * c),
    "logarithmic dose": Model(lambda z, c, e, w: np.exp((z + c + e) / 3), lambda x, c, w: 3 * np.log(x) + 2 * c),
    "cubic response": Model(lambda z, c, e, w: z + (c + e) / 2, lambda x, c, w: x**3 / 4 - x + 2 * c),
    "hump": Model(lambda z, c, e, w: 2 * z + c + e, lambda x, c, w: (4 + c) * np.exp(-x * x / 4) + c),
    "heavy-tailed confounder": Model(lambda z, c, e, w: z + c + e / 2, lambda x, c, w: x * (1 + c / 2) + 2 * c, confounder=student(4)),
    "heavy-tailed noise": Model(lambda z, c, e, w: z + c + e, lambda x, c, w: x + c, noise=student(3)),
    "heavy-tailed instrument": Model(lambda z, c, e, w: z + c + e, lambda x, c, w: 3 * np.tanh(x / 2) + 2 * c, student(3)),
    "log-normal confounder, curved": Model(lambda z, c, e, w: z + c + e / 2, lambda x, c, w: np.tanh(x) * (3 + c) + c, confounder=lognormal),
    "two-humped confounder": Model(lambda z, c, e, w: z + 2 * c + e / 2, lambda x, c, w: x * (1 + c) + 3 * c, confounder=two_humps),
    "squared confounder": Model(lambda z, c, e, w: z + c + e / 3, lambda x, c, w: x * c * c + 2 * c * c),
    "slight bend in the first stage": Model(lambda z, c, e, w: z + 0.025 * z * z + c + e / 3, lambda x, c, w: x + 4 * c),
    "saturating first stage": Model(lambda z, c, e, w: 3 * np.tanh(2 * z) + c + e, lambda x, c, w: x + x * x / 10 + 2 * c),
    "instrument moves the skew": Model(lambda z, c, e, w: z + c + 0.3 * np.tanh(z) * np.hypot(c, 1), lambda x, c, w: x + 2 * c),
    "three-valued instrument": Model(lambda z, c, e, w: 2 * z + c + e, lambda x, c, w: x - x * x / 8 + 2 * c, levels(3)),
    "whole-number treatment": Model(lambda z, c, e, w: np.round(12 + 2 * z + 1.5 * c + e), lambda x, c, w: x * (1 + c / 5) - x * x / 40),
    "years of schooling, heaped": Model(lambda z, c, e, w: schooling(0.5 * z + 0.7 * c + 0.5 * e), lambda x, c, w: x / 2 + 2 * c),
    "heaped, two-valued instrument": Model(lambda z, c, e, w: schooling(0.6 * z + 0.7 * c + 0.6 * e + w / 3), lambda x, c, w: x / 2 + 2 * c + w, coin, covariate=True),
    "dose censored at zero": Model(lambda z, c, e, w: np.maximum(z + c + e / 2, 0), lambda x, c, w: x + 2 * c),
    "censored, effects differ": Model(lambda z, c, e, w: np.maximum(z + c + e / 2 + 1, 0), lambda x, c, w: x * (1 + c / 2) - x * x / 10 + 2 * c),
    "count treatment": Model(lambda z, c, e, w: np.floor(np.exp(1 + (z + c + e / 2) / 3)), lambda x, c, w: x / 2 + 2 * c),
    "instrument follows a covariate": Model(lambda z, c, e, w: z + w * w + c + e, lambda x, c, w: x + 2 * c + np.exp(w / 2), covariate=True, selection=1),
    "covariate changes the effect": Model(lambda z, c, e, w: z + w + c + e, lambda x, c, w: x * (1 + w / 2) + 2 * c, covariate=True),
    "instrument follows an effect modifier": Model(lambda z, c, e, w: z + c + e, lambda x, c, w: x * (1 + w / 2) + 2 * c, covariate=True, selection=1),
    "covariate changes the first stage": Model(lambda z, c, e, w: z * (1 + w / 2) + c + e, lambda x, c, w: x + x * x / 10 + 2 * c, covariate=True),
    "covariate moves the spread": Model(lambda z, c, e, w: z + np.exp(w / 2) * (c + e), lambda x, c, w: x + 3 * c, covariate=True),
    "40 clusters": Model(lambda z, c, e, w: 2 * z + c + e, lambda x, c, w: x + 2 * c, rows=2_000, cluster_size=50),
    "sampled by outcome, weighted": Model(lambda z, c, e, w: z + c + e, lambda x, c, w: x * (1 + c / 2) + 2 * c, weighted=True),
    "60 rows": Model(lambda z, c, e, w: 2 * z + c + e, lambda x, c, w: x - 2 * c, rows=60),
    "200,000 rows": Model(lambda z, c, e, w: z + c + e, lambda x, c, w: 2 * np.sin(x) + x * c / 2, rows=200_000),
    "weak two-valued instrument": Model(lambda z, c, e, w: 0.12 * z + c + e / 4, lambda x, c, w: x + 4 * c, coin),
    "weak instrument, skewed confounder": Model(lambda z, c, e, w: 0.1 * z + c + e / 2, lambda x, c, w: x + 4 * c, confounder=lognormal),
    "flat, assumed monotone and concave": Model(lambda z, c, e, w: z + c + e, lambda x, c, w: 0 * x + 2 * c, request=assuming(monotone={"x": "increasing"}, curvature={"x": "concave"})),
    "sigmoid, assumed monotone": Model(lambda z, c, e, w: 2 * z + c + e, lambda x, c, w: 3 * np.tanh(x) + 2 * c, request=assuming(monotone={"x": "increasing"})),
    "no instrument, no confounding": Model(lambda z, c, e, w: w + e, lambda x, c, w: np.tanh(x) + w * w + c, covariate=True, request=assuming("confounded", max_confounding=0)),
    "binary treatment": Model(lambda z, c, e, w: z + c + e > 0, lambda x, c, w: x * (1 + c) + c),
    "binary, covariate, no confounding": Model(lambda z, c, e, w: z + w + e > 0.5, lambda x, c, w: x * (1 + w) + 2 * w + c, coin, covariate=True, selection=0.5, request=assuming(max_confounding=0)),
    "binary, no instrument or confounding": Model(lambda z, c, e, w: w + e > 0, lambda x, c, w: x * (1 + w) + 2 * w + c, covariate=True, request=assuming("confounded", max_confounding=0)),
    "binary, all comply": Model(lambda z, c, e, w: z, lambda x, c, w: x * (1 + c) + c, lambda rng, rows: coin(rng, rows), covariate=True),
    "four levels, monotone": Model(lambda z, c, e, w: np.clip(np.round(1.5 + 2 * z + c), 0, 3), lambda x, c, w: np.sqrt(x) + c, request=assuming(monotone={"x": "increasing"})),
}  # fmt: skip


def trial(service: Service, model: Model, table: dict[str, Array], at: Array) -> list[Json]:
    request = {
        "design": {"type": "instrument", "instruments": ["z"]},
        "treatments": ["x"],
        "outcome": "y",
        "covariates": ["w"] if model.covariate else [],
        "at": [{"x": float(x)} for x in at],
    }
    request |= ({"cluster": "group"} if model.cluster_size else {}) | ({"weight": "weight"} if model.weighted else {})
    if np.array_equal(table["x"], table["z"]):
        table = table | {"z": 1 - table["z"]}  # the service refuses an exact copy of a column
    effects: list[Json] = service.result(to_csv(table), request | model.request)["effects"]
    return effects


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MODELS))
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print_header(["Model", "Rows", "Coverage", "Median width (sd)", "Not `bounded`"])
    shares = []
    with serving() as service:
        for name in (name for name in MODELS if any(wanted in name for wanted in options.names)):
            model, rng = MODELS[name], np.random.default_rng([options.seed, *name.encode()])
            at = np.unique(np.quantile(model.sample(rng)["x"], [0.05, 0.25, 0.5, 0.75, 0.95], method="nearest"))
            truth, held, widths, statuses = model.truth(at), [], [], Counter[str]()
            for _ in range(options.repeats if model.rows < 100_000 else options.repeats // 4):
                table = model.sample(rng)
                effects = trial(service, model, table, at)
                lower, upper = np.transpose([ends(effect) for effect in effects])
                held += list((lower <= truth) & (truth <= upper))
                widths += list(np.nan_to_num((upper - lower) / table["y"].std(), nan=np.inf, posinf=np.inf))
                statuses.update(effect["status"] for effect in effects if effect["status"] != "bounded")
            shares.append(float(np.mean(held)))
            others = ", ".join(f"{count / len(held):.0%} {status}" for status, count in statuses.items())
            print_row([name, f"{model.rows:,}", f"{shares[-1]:.2f}", float(np.median(widths)), others])
    print_row(["all", "", f"{np.mean(shares):.3f}", "", ""])


if __name__ == "__main__":
    main()
