"""Random front doors, treatment sequences and napkins, with their true effects.

`model_rng` picks the model, its size and the question; `row_rng` draws the rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Generator = np.random.Generator
Columns = dict[str, Array]
Study = tuple[Columns, dict[str, Any], list[float]]
Curve = Callable[[Array], Array]
# Draws so many individuals, with some treatments set.
Simulator = Callable[[Generator, int, dict[str, float]], Columns]

TRUTH_DRAWS = 400_000
# By the seed that each model draws, so that its tables share one simulation.
TRUTHS: dict[int, float] = {}


def logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def covariate_effect(rng: Generator, count: int) -> Curve:
    """A sum of smooth, stepped and interacting terms in the first few covariates, of unit variance."""
    if count == 0:
        return lambda w: np.zeros(w.shape[1])
    shapes: list[Callable[[Array, Array, float], Array]] = [
        lambda a, b, cut: a,
        lambda a, b, cut: np.sin(1.5 * a + cut),
        lambda a, b, cut: (a - cut) ** 2 / 2,
        lambda a, b, cut: 2.0 * (a > cut),
        lambda a, b, cut: 2.0 * (a > cut) * (b < 0),
        lambda a, b, cut: np.abs(a - b),
        lambda a, b, cut: a * (b > cut),
        lambda a, b, cut: a * b,
    ]
    terms = [
        (shapes[rng.integers(len(shapes))], rng.integers(min(count, 6), size=2), rng.uniform(-1, 1), rng.normal())
        for _ in range(rng.integers(2, 5))
    ]

    def raw(w: Array) -> Array:
        return np.asarray(sum(size * shape(w[i], w[j], cut) for shape, (i, j), cut, size in terms))

    sample = raw(rng.standard_normal((count, 20_000)))
    mean, deviation = sample.mean(), max(sample.std(), 1e-9)
    return lambda w: (raw(w) - mean) / deviation


def effects_of_covariates(rng: Generator, count: int, how_many: int) -> list[Curve]:
    """Effects that share a part, so that the covariates confound."""
    shared = covariate_effect(rng, count)

    def mixed(own: Curve, size: float) -> Curve:
        return lambda w: size * (0.8 * shared(w) + 0.6 * own(w))

    return [mixed(covariate_effect(rng, count), rng.uniform(0.3, 0.8)) for _ in range(how_many)]


def response(rng: Generator) -> Curve:
    size = rng.uniform(0.5, 1.2) * rng.choice([-1, 1])
    shapes: list[Curve] = [
        lambda m: m,
        lambda m: 2 * np.tanh(m),
        lambda m: m + 0.3 * m**2,
        lambda m: 0.1 * m**3,
        lambda m: 2 * np.maximum(m - 1, 0),
        lambda m: 1.5 * (m > 0.5),
    ]
    shape = shapes[rng.integers(len(shapes))]
    return lambda m: size * shape(m)


def noise(rng: Generator) -> Callable[[Generator, Array], Array]:
    """Noise of mean zero, whose spread and skew may change with what drives it."""
    spread, skew, turn = rng.choice([0, 0.3]), rng.choice([0, 0.5]), rng.choice([0, 0.6])

    def draw(rows: Generator, driver: Array) -> Array:
        normal, lean = rows.standard_normal(len(driver)), np.clip(skew + turn * np.tanh(2 * driver - 1), -0.8, 0.8)
        skewed = np.sqrt(1 - lean**2) * normal + lean * (rows.exponential(size=len(driver)) - 1)
        return np.asarray(np.exp(spread * np.tanh(driver)) * skewed)

    return draw


def treatment(rows: Generator, pull: Array, is_binary: bool, setting: float | None) -> Array:
    natural = 1.0 * (rows.random(len(pull)) < logistic(pull)) if is_binary else pull + rows.standard_normal(len(pull))
    return np.asarray(natural) if setting is None else np.full(len(pull), setting)


def study(
    model_rng: Generator,
    row_rng: Generator,
    simulate: Simulator,
    graph: str,
    at: dict[str, float],
    versus: dict[str, float],
) -> Study:
    rows, seed = int(np.exp(model_rng.uniform(np.log(500), np.log(20_000)))), int(model_rng.integers(2**32))
    if seed not in TRUTHS:
        high, low = (simulate(np.random.default_rng(seed), TRUTH_DRAWS, dose)["y"].mean() for dose in (at, versus))
        TRUTHS[seed] = float(high - low)
    columns = simulate(row_rng, rows, {})
    request = {
        "design": {"type": "graph", "graph": graph},
        "treatments": list(at),
        "outcome": "y",
        "covariates": [name for name in columns if name.startswith("w")],
        "at": [at],
        "versus": versus,
    }
    return columns, request, [TRUTHS[seed]]


def named(w: Array) -> Columns:
    return {f"w{index}": column for index, column in enumerate(w)}


def front_door(model_rng: Generator, row_rng: Generator) -> Study:
    count, is_binary = int(model_rng.choice([0, 2, 5, 10, 25])), bool(model_rng.random() < 0.5)
    on_x, on_m, on_y, modifier = effects_of_covariates(model_rng, count, 4)
    curve, of_m = response(model_rng), noise(model_rng)
    pull, confounding = model_rng.uniform(0.4, 1.0), model_rng.uniform(-2, 2)
    differs, modified = model_rng.choice([0, 0.3], size=2)

    def simulate(rows: Generator, size: int, doses: dict[str, float]) -> Columns:
        w, u = rows.standard_normal((count, size)), rows.standard_normal(size)
        x = treatment(rows, on_x(w) + 0.7 * u, is_binary, doses.get("x"))
        m = pull * x * (1 + modified * np.tanh(modifier(w))) + on_m(w) + of_m(rows, x)
        y = curve(m) * (1 + differs * u + modified * modifier(w)) + 2 * on_y(w) + confounding * u
        return named(w) | {"x": x, "m": m, "y": y + rows.standard_normal(size)}

    versus = 0.0 if is_binary else -0.5
    return study(model_rng, row_rng, simulate, "x -> m -> y; x <-> y", {"x": 1.0}, {"x": versus})


def sequence(model_rng: Generator, row_rng: Generator) -> Study:
    """The first treatment moves `l`, which confounds the second and shares a hidden cause with the outcome."""
    count, is_binary = int(model_rng.choice([0, 2, 5, 10, 25])), bool(model_rng.random() < 0.5)
    on_first, on_l, on_second, on_y, modifier = effects_of_covariates(model_rng, count, 5)
    of_l, of_first, of_second, steer = (response(model_rng) for _ in range(4))
    l_noise, pull, confounding = noise(model_rng), model_rng.uniform(0.3, 1.0), model_rng.uniform(-1.5, 1.5)
    synergy, modified = model_rng.choice([0, 0.3], size=2)

    def simulate(rows: Generator, size: int, doses: dict[str, float]) -> Columns:
        w, u = rows.standard_normal((count, size)), rows.standard_normal(size)
        x1 = treatment(rows, on_first(w), is_binary, doses.get("x1"))
        between = pull * x1 + on_l(w) + 0.6 * u + l_noise(rows, x1)
        x2 = treatment(rows, on_second(w) + np.tanh(steer(between)) + 0.3 * x1, is_binary, doses.get("x2"))
        y = of_first(x1) + of_second(x2) * (1 + modified * modifier(w)) + of_l(between) + synergy * x2 * (x1 + between)
        y = y + 2 * on_y(w) + confounding * u + rows.standard_normal(size)
        return named(w) | {"x1": x1, "l": between, "x2": x2, "y": y}

    graph = "x1 -> {l x2 y}; l -> {x2 y}; x2 -> y; l <-> y"
    return study(model_rng, row_rng, simulate, graph, {"x1": 1.0, "x2": 1.0}, {"x1": 0.0, "x2": 0.0})


def napkin(model_rng: Generator, row_rng: Generator) -> Study:
    """`v` shares one hidden cause with the treatment and another with the outcome, and acts only through `z`."""
    count, is_binary = int(model_rng.choice([0, 2, 5, 10, 25])), bool(model_rng.random() < 0.5)
    on_v, on_z, on_x, on_y = effects_of_covariates(model_rng, count, 4)
    curve, pull, confounding = response(model_rng), model_rng.uniform(0.3, 0.8), model_rng.uniform(-1.5, 1.5)

    def simulate(rows: Generator, size: int, doses: dict[str, float]) -> Columns:
        w, (first, second, *noises) = rows.standard_normal((count, size)), rows.standard_normal((5, size))
        v = on_v(w) + 0.7 * (first + second) + noises[0]
        z = on_z(w) + pull * v / 2 + noises[1]
        x = treatment(rows, on_x(w) + pull * z + 0.7 * first, is_binary, doses.get("x"))
        return named(w) | {"v": v, "z": z, "x": x, "y": curve(x) + 2 * on_y(w) + confounding * second + noises[2]}

    return study(model_rng, row_rng, simulate, "v -> z -> x -> y; v <-> x; v <-> y", {"x": 1.0}, {"x": 0.0})
