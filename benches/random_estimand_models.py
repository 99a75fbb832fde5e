"""Random models for the questions other than everyone's mean: whose effect, a ratio, a slope and subgroups."""

from collections.abc import Callable
from functools import partial

import numpy as np
from harness import Array, Json
from random_models import POPULATION, Generator, Study, between, covariate_law, logistic, named, noise_law, response

CONTRAST: Json = {"at": [{"x": 1}], "versus": {"x": 0}}
NUDGE = 1e-4


class Setting:
    """Covariates that move the treatment, the outcome and the effect."""

    def __init__(self, model: Generator) -> None:
        self.rows, self.covariates = round(between(model, 500, 10_000)), covariate_law(model)
        self.noise, self.pull, self.varies = noise_law(model), model.uniform(0.4, 1.2), model.uniform(-1, 1)
        self.centre = self.covariates(model, POPULATION)[1].mean()

    def draw(self, rng: Generator, rows: int) -> tuple[dict[str, Array], Array, Array, Array]:
        """The covariates, their pull on the treatment, their part of the outcome, and each row's effect."""
        w, shift, level = self.covariates(rng, rows)
        index = self.pull * (shift - self.centre)
        return named("w", w), index, level, 1 + self.varies * np.tanh(index)


def coin(rng: Generator, chance: Array) -> Array:
    return np.asarray(rng.random(len(chance)) < chance, dtype=float)


def adjusting(columns: dict[str, Array], **estimand: str) -> Json:
    return {"design": {"type": "adjustment"}, "covariates": list(columns), "estimand": {"type": "mean"} | estimand}


def among(population: str, model: Generator, rng: Generator) -> Study:
    setting = Setting(model)
    _, index, _, effects = setting.draw(model, POPULATION)
    chance = logistic(index)
    shares = {"treated": chance, "untreated": 1 - chance, "overlap": chance * (1 - chance)}
    truth = float(np.average(effects, weights=shares[population]))
    columns, index, level, effects = setting.draw(rng, setting.rows)
    x = coin(rng, logistic(index))
    y = effects * x + level + setting.noise(rng, setting.rows)
    return columns | {"x": x, "y": y}, adjusting(columns, population=population) | CONTRAST, [truth]


def ratio(model: Generator, rng: Generator) -> Study:
    setting, rarity = Setting(model), model.uniform(0, 3)
    _, _, level, effects = setting.draw(model, POPULATION)
    truth = float(logistic(effects + level - rarity).mean() / logistic(level - rarity).mean())
    columns, index, level, effects = setting.draw(rng, setting.rows)
    x = coin(rng, logistic(index))
    y = coin(rng, logistic(effects * x + level - rarity))
    return columns | {"x": x, "y": y}, adjusting(columns, scale="ratio") | CONTRAST, [truth]


def slope(model: Generator, rng: Generator) -> Study:
    setting, curve = Setting(model), response(model)
    doses = setting.draw(model, POPULATION)[1] + model.standard_normal(POPULATION)
    truth = float((curve(doses + NUDGE) - curve(doses - NUDGE)).mean() / (2 * NUDGE))
    columns, index, level, _ = setting.draw(rng, setting.rows)
    x = index + rng.standard_normal(setting.rows)
    y = curve(x) + level + setting.noise(rng, setting.rows)
    return columns | {"x": x, "y": y}, adjusting(columns, type="slope"), [truth]


def subgroups(model: Generator, rng: Generator) -> Study:
    setting, gap = Setting(model), model.uniform(-1, 1)
    mean = float(setting.draw(model, POPULATION)[3].mean())
    columns, index, level, effects = setting.draw(rng, setting.rows)
    x, group = coin(rng, logistic(index)), coin(rng, np.full(setting.rows, 0.4))
    y = (effects + gap * group) * x + level + setting.noise(rng, setting.rows)
    return columns | {"x": x, "g": group, "y": y}, adjusting(columns) | CONTRAST | {"by": "g"}, [mean, mean + gap]


def compliers(model: Generator, rng: Generator) -> Study:
    """A hidden cause decides who complies, and changes the effect."""
    setting, strength, confounding = Setting(model), between(model, 0.3, 2), model.uniform(-1.5, 1.5)
    hidden, effects = model.standard_normal(POPULATION), setting.draw(model, POPULATION)[3]
    truth = float((effects + hidden / 2)[(hidden > 1 - strength) & (hidden <= 1)].mean())
    columns, index, level, effects = setting.draw(rng, setting.rows)
    z, hidden = coin(rng, logistic(index)), rng.standard_normal(setting.rows)
    x = 1.0 * (hidden + strength * z > 1)
    y = (effects + hidden / 2) * x + level + confounding * hidden + setting.noise(rng, setting.rows)
    design = {"design": {"type": "instrument", "instruments": ["z"]}}
    return columns | {"z": z, "x": x, "y": y}, adjusting(columns, population="compliers") | CONTRAST | design, [truth]


FAMILIES: dict[str, Callable[[Generator, Generator], Study]] = {
    "treated": partial(among, "treated"),
    "untreated": partial(among, "untreated"),
    "overlap": partial(among, "overlap"),
    "compliers": compliers,
    "ratio": ratio,
    "slope": slope,
    "subgroups": subgroups,
}
