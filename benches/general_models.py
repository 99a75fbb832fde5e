"""Simulated models of seven graphs, each linear and non-linear, with their true effects."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from harness import Array, Json, to_csv
from reproduce_cases import Case

Columns = dict[str, Array]
TRUTH_DRAWS = 400_000
QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]


@dataclass(frozen=True)
class World:
    """Noise for each individual, the shape of the mechanisms, and the treatments that are set."""

    noise: Array
    is_linear: bool
    settings: dict[str, float]

    def bend(self, x: Array) -> Array:
        return x if self.is_linear else np.asarray(0.5 * x + 1.2 * np.tanh(x) + 0.15 * x**2)

    def mix(self, x: Array, other: Array) -> Array:
        return np.asarray(other if self.is_linear else other * (1 + 0.3 * np.tanh(x)))

    def treat(self, name: str, natural: Array) -> Array:
        return np.full_like(natural, self.settings[name]) if name in self.settings else natural


def back_door(world: World) -> Columns:
    w, a, b, *_ = world.noise
    x = world.treat("x", 0.6 * world.bend(w) + a)
    return {"w": w, "x": x, "y": world.bend(x) - 2 * world.mix(x, w) + b}


def front_door(world: World) -> Columns:
    u, a, b, c, *_ = world.noise
    x = world.treat("x", 0.8 * u + 0.6 * a)
    m = 0.7 * world.bend(x) + world.mix(x, b)
    return {"x": x, "m": m, "y": world.bend(m) - 2 * world.mix(m, u) + 0.5 * c}


def napkin(world: World) -> Columns:
    u, v, a, b, c, d, *_ = world.noise
    w = 0.7 * (u + v) + 0.4 * a
    z = 0.5 * world.bend(w) + b
    x = world.treat("x", 0.6 * z + 0.7 * u + 0.5 * c)
    return {"w": w, "z": z, "x": x, "y": world.bend(x) - 3 * world.mix(x, v) + 0.5 * d}


def sequence(world: World) -> Columns:
    u, a, b, c, d, *_ = world.noise
    x = world.treat("x", a)
    m = 0.5 * world.bend(x) + 0.8 * u + 0.5 * b
    later = world.treat("later", 0.8 * m + c)
    return {"x": x, "m": m, "later": later, "y": world.bend(x) + world.mix(x, later) - 2 * u + 0.5 * d}


def instrument(world: World) -> Columns:
    z, u, a, b, *_ = world.noise
    x = world.treat("x", z + 0.8 * u + 0.3 * a)
    return {"z": z, "x": x, "y": world.bend(x) - 2 * world.mix(x, u) + 0.5 * b}


def leaky_mediator(world: World) -> Columns:
    u, v, a, b, c, *_ = world.noise
    x = world.treat("x", 0.8 * u + 0.6 * a)
    m = 0.7 * world.bend(x) + 0.6 * v + 0.8 * b
    return {"x": x, "m": m, "y": world.bend(m) - world.mix(m, u) + 0.6 * v + 0.5 * c}


def instrument_and_mediator(world: World) -> Columns:
    z, u, v, a, b, c, *_ = world.noise
    x = world.treat("x", z + 0.8 * u + 0.3 * a)
    m = 0.7 * x + 0.6 * v + 0.5 * b
    return {"z": z, "x": x, "m": m, "y": world.bend(m) - 2 * world.mix(m, u) + 0.6 * v + 0.5 * c}


@dataclass(frozen=True)
class Model:
    graph: str
    generate: Callable[[World], Columns]
    is_identified: bool


MODELS = {
    "back-door": Model("w -> x; w -> y; x -> y", back_door, True),
    "front-door": Model("x -> m; m -> y; x <-> y", front_door, True),
    "napkin": Model("w -> z; z -> x; x -> y; w <-> x; w <-> y", napkin, True),
    "sequence": Model("x -> m; m -> later; later -> y; x -> y; m <-> y", sequence, True),
    "instrument": Model("z -> x; x -> y; x <-> y", instrument, False),
    "leaky-mediator": Model("x -> m; m -> y; x <-> y; m <-> y", leaky_mediator, False),
    "instrument-mediator": Model("z -> x; x -> m; m -> y; x <-> y; m <-> y", instrument_and_mediator, False),
}


@lru_cache(maxsize=2)
def noise(count: int, stream: int) -> Array:
    return np.random.default_rng(stream).standard_normal((6, count))


def simulated(model: Model, is_linear: bool, rows: int, seed: int) -> tuple[Case, Array]:
    """The case, and what a cubic regression on the treatments alone says at each intervention."""

    def draw(count: int, stream: int, settings: dict[str, float]) -> Columns:
        return model.generate(World(noise(count, stream), is_linear, settings))

    table = draw(rows, 1 + seed, {})
    treatments = [name for name in ("x", "later") if name in table]
    grid = np.column_stack([np.quantile(table[name], QUANTILES) for name in treatments])
    at = [dict(zip(treatments, point, strict=True)) for point in grid.tolist()]
    truth = np.array([draw(TRUTH_DRAWS, 0, point)["y"].mean() for point in at])
    job: Json = {"design": {"type": "graph", "graph": model.graph}, "treatments": treatments, "outcome": "y", "at": at}

    def cubic(points: Array) -> Array:
        return np.column_stack([np.ones(len(points)), points, points**2, points**3])

    slopes = np.linalg.lstsq(cubic(np.column_stack([table[name] for name in treatments])), table["y"])[0]
    return Case(to_csv(table), job | {"seed": seed}, truth, grid[:, 0], "x", table["y"].std()), cubic(grid) @ slopes
