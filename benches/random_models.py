"""Causal models drawn at random from wide families, so that no estimator can be tuned to them.

Each family takes one generator that picks the model and another that draws its rows, and returns the columns, the
request and the true effects. The models obey what the default job assumes of hidden causes. They are not held to its
curvature budget or to its law for ranks.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from harness import Array, Json

Generator = np.random.Generator
Study = tuple[dict[str, Array], Json, list[float]]
Curve = Callable[[Array], Array]
Law = Callable[[Generator, int], Array]
T = TypeVar("T")

# Rows that fix a model's scales and its truth.
POPULATION = 100_000


def pick(rng: Generator, *options: T) -> T:
    return options[rng.integers(len(options))]


def between(rng: Generator, least: float, most: float) -> float:
    """Uniform on the log scale."""
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def logistic(value: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-value))
    return chance


def noise_law(rng: Generator) -> Law:
    """With mean 0 and variance 1."""
    laws: list[Law] = [
        lambda r, n: r.standard_normal(n),
        lambda r, n: r.standard_normal(n),
        lambda r, n: r.uniform(-np.sqrt(3), np.sqrt(3), n),
        lambda r, n: (r.gamma(3, size=n) - 3) / np.sqrt(3),
        lambda r, n: r.standard_t(6, n) / np.sqrt(1.5),
    ]
    return pick(rng, *laws)


def response(rng: Generator) -> Curve:
    """Of a standardised dose."""
    bend, place, rate, sign = rng.uniform(-0.5, 0.5), rng.uniform(-1, 1), rng.uniform(0.6, 1.6), pick(rng, 1, -1)
    curves: list[Curve] = [
        lambda x: x,
        lambda x: x,
        lambda x: 0 * x,
        lambda x: x + bend * x**2,
        lambda x: 1.5 * np.tanh(rate * (x - place)),
        lambda x: 1.5 * np.sin(rate * x + place),
        lambda x: np.logaddexp(0, 2 * rate * (x - place)),
        lambda x: np.maximum(x, place),
    ]
    curve = pick(rng, *curves)
    return lambda x: sign * curve(x)


def dose_scale(rng: Generator) -> Curve:
    """From a standardised latent dose to the one recorded."""
    floor, step = rng.uniform(-1.5, 0.3), rng.uniform(0.25, 0.9)
    cuts = np.sort(rng.normal(0, 1.1, rng.integers(4, 14)))
    scales: list[Curve] = [
        lambda x: x,
        lambda x: x,
        lambda x: x,
        lambda x: np.exp(0.4 * x),
        lambda x: logistic(x),
        lambda x: np.maximum(x, floor),
        lambda x: np.round(x / step),
        lambda x: 1.0 * np.digitize(x, cuts),
    ]
    return pick(rng, *scales)


def instrument_law(rng: Generator) -> Callable[[Generator, int], tuple[Array, Array]]:
    """The instruments, one in each row, and their pull on the dose with a variance near 1."""
    kind = pick(rng, "continuous", "continuous", "binary", "binary", "few", "several", "many")
    law, share, levels, bend = noise_law(rng), rng.uniform(0.2, 0.6), rng.integers(3, 7), pick(rng, 0, 0, 0.25)
    slopes = rng.uniform(0.3, 1, rng.integers(2, 5) if kind == "several" else rng.integers(15, 50))

    def draw(r: Generator, n: int) -> tuple[Array, Array]:
        if kind == "binary":
            z = 1.0 * (r.random(n) < share)
            return z[None], (z - share) / np.sqrt(share * (1 - share))
        if kind in ("several", "many"):
            markers = 1.0 * r.binomial(2, 0.5, (len(slopes), n))
            return markers, slopes @ (markers - 1) / np.sqrt(slopes @ slopes / 2)
        z = law(r, n) if kind == "continuous" else (r.integers(0, levels, n) / (levels - 1) - 0.5) * 3
        return z[None], z + bend * (np.sqrt(1 + 4 * z**2) - 2)

    return draw


def covariate_law(rng: Generator) -> Callable[[Generator, int], tuple[Array, Array, Array]]:
    """Covariates, one in each row, and two functions of them that share a part. The others are irrelevant."""
    count = round(between(rng, 2, 50))
    parts: list[Callable[[Array, Array], Array]] = [
        lambda a, _: a,
        lambda a, _: np.sin(1.5 * a) + a**2 / 3,
        lambda a, _: 2.0 * (a > 0.4),
        lambda a, b: 2.0 * (a > 0) * (b < 0.5),
        lambda a, b: a * np.tanh(b),
        lambda a, b: np.abs(a - b),
    ]
    terms: list[Any] = [(pick(rng, *parts), *rng.choice(min(count, 6), 2, replace=False)) for _ in range(rng.integers(1, 5))]
    loads = rng.uniform(0.2, 1, (2, len(terms))) / np.sqrt(len(terms))

    def draw(r: Generator, n: int) -> tuple[Array, Array, Array]:
        w = r.standard_normal((count, n))
        first, second = loads @ np.array([part(w[a], w[b]) for part, a, b in terms])
        return w, first, second

    return draw


def named(prefix: str, columns: Array) -> dict[str, Array]:
    return {f"{prefix}{index}": column for index, column in enumerate(columns)}


def ask(rng: Generator, doses: Array, mean_outcome: Callable[[float], float]) -> tuple[Json, list[float]]:
    """Three levels of the curve, or two contrasts, at doses that occur."""
    low, middle, high = map(float, np.quantile(doses, [0.1, 0.5, 0.9], method="nearest"))
    if rng.random() < 0.35 or low == high:
        at = sorted({low, middle, high})
        return {"at": [{"x": x} for x in at]}, [mean_outcome(x) for x in at]
    at = sorted({middle, high} - {low})
    return {"at": [{"x": x} for x in at], "versus": {"x": low}}, [mean_outcome(x) - mean_outcome(low) for x in at]


def instrumented(model: Generator, rng: Generator, has_covariates: bool = False) -> Study:
    """Either effects differ with the hidden cause, or compliance does, or neither."""
    rows, instruments = round(between(model, 500, 50_000)), instrument_law(model)
    covariates = covariate_law(model) if has_covariates else None
    strength = max(between(model, 0.15, 2), 8 / np.sqrt(rows))
    hidden, noise, curve, scale = noise_law(model), noise_law(model), response(model), dose_scale(model)
    differs = pick(model, "effects", "effects", "compliance", "compliance by type", "spread", "neither")
    amount, tie, confounding = model.uniform(0.2, 0.6), model.uniform(0.4, 0.9), model.uniform(-2, 2)
    slope, is_binary = pick(model, 1, -1) * amount * (differs in ("effects", "spread")), model.random() < 0.12
    sampling = "plain" if has_covariates else pick(model, "plain", "plain", "plain", "clusters", "weights")
    cluster_size, spread = max(2, rows // int(model.integers(15, 200))), between(model, 0.3, 2)

    def draw(r: Generator, n: int) -> tuple[dict[str, Array], Array, Array, Array]:
        (z, pull), u = instruments(r, n), hidden(r, n)
        columns, shift, level = named("z", z), np.zeros(n), np.zeros(n)
        if covariates:
            w, shift, level = covariates(r, n)
            columns |= named("w", w)
            if len(np.unique(z[0, :200])) > 100:
                columns["z0"] = z[0] + shift
        if differs.startswith("compliance"):
            pull = pull * 2 * logistic(4 * amount * (u if differs == "compliance by type" else r.standard_normal(n)))
        own = tie * u + np.sqrt(1 - tie**2) * r.standard_normal(n)
        own = own * np.exp(0.3 * np.tanh(pull) * (differs == "spread"))
        return columns, scale((strength * pull + shift + own) / np.hypot(1, strength)), u, level

    _, doses, all_u, all_levels = draw(model, POPULATION)
    centre, deviation, all_noise = doses.mean(), doses.std(), noise(model, POPULATION)

    def outcome(x: Array, u: Array, level: Array, error: Array) -> Array:
        standard = (x - centre) / deviation
        y: Array = curve(standard) + slope * standard * u + confounding * u + 1.5 * level + spread * error
        # A threshold makes effects differ, so it suits only models that keep ranks.
        return 1.0 * (y > 0.5) if is_binary and not differs.startswith("compliance") else y

    request, truths = ask(model, doses, lambda x: outcome(np.array(x), all_u, all_levels, all_noise).mean())
    # The population's own sampling error must not count against the intervals.
    if "versus" not in request and not (is_binary and not differs.startswith("compliance")):
        truths = [outcome(np.array(at["x"]), np.zeros(1), all_levels, np.zeros(1)).mean() for at in request["at"]]
    columns, x, u, level = draw(rng, rows)
    error = noise(rng, rows)
    if sampling == "clusters" and not is_binary:
        site = np.arange(rows) // cluster_size
        columns["site"], request["cluster"] = 1.0 * site, "site"
        error = 0.8 * error + 0.6 * rng.standard_normal(rows)[site]
    if sampling == "weights":
        columns["weight"], request["weight"] = np.exp(rng.standard_normal(rows)), "weight"
    request["design"] = {"type": "instrument", "instruments": [name for name in columns if name[0] == "z"]}
    request["covariates"] = [name for name in columns if name[0] == "w" and name != "weight"]
    return columns | {"x": x, "y": outcome(x, u, level, error)}, request, truths


def instrumented_with_covariates(model: Generator, rng: Generator) -> Study:
    return instrumented(model, rng, has_covariates=True)


def adjusted(model: Generator, rng: Generator, dose_as_slope: bool = False) -> Study:
    """No hidden confounding. The effect may vary with a covariate."""
    rows, covariates = round(between(model, 500, 50_000)), covariate_law(model)
    is_binary, noise, curve = model.random() < 0.6, noise_law(model), response(model)
    pull, push, varies = model.uniform(0.4, 1.2), model.uniform(0.5, 2), pick(model, 0, 0.5)
    spread = between(model, 0.5, 2)
    _, shifts, _ = covariates(model, POPULATION)

    def dose(r: Generator, shift: Array) -> Array:
        index = pull * (shift - shifts.mean())
        return 1.0 * (r.random(len(shift)) < logistic(index)) if is_binary else index + r.standard_normal(len(shift))

    low, high = (0.0, 1.0) if is_binary else map(float, np.quantile(dose(model, shifts), [0.25, 0.75]))
    w, shift, level = covariates(rng, rows)
    x, columns = dose(rng, shift), named("w", w)
    y = curve(x) + varies * x * w[0] + push * level + spread * noise(rng, rows)
    request: Json = {"design": {"type": "adjustment"}, "covariates": list(columns)}
    if dose_as_slope and not is_binary:
        doses = dose(model, np.tile(shifts, 10))
        truth = float(np.mean(curve(doses + 1e-3) - curve(doses - 1e-3)) / 2e-3)
        return columns | {"x": x, "y": y}, request | {"estimand": {"type": "slope", "population": "overlap"}}, [truth]
    request |= {"at": [{"x": high}], "versus": {"x": low}}
    return columns | {"x": x, "y": y}, request, [float(curve(np.array(high)) - curve(np.array(low)))]
