"""How often the default 95% interval holds the truth, and how wide it is, on models drawn at random.

    python benches/coverage.py --seed N [FAMILY=MODELS ...] [--tables 20] [--worst 5]

Judge an estimator on a seed that was first used after it was frozen. Needs numpy and pyarrow.
"""

import argparse
import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import random_estimand_models
import random_graph_models
import random_models
from harness import Json, Service, ends, print_header, print_row, serving, to_arrow
from random_models import Generator, Study

FAMILIES: dict[str, Callable[[Generator, Generator], Study]] = {
    "instrument": random_models.instrumented,
    "instrument-covariates": random_models.instrumented_with_covariates,
    "adjustment": random_models.adjusted,
    "front-door": random_graph_models.front_door,
    "sequence": random_graph_models.sequence,
    **random_estimand_models.FAMILIES,
    "napkin": random_graph_models.napkin,
}
HEADLINE = "the default"


@dataclass
class Tally:
    """One model's answers on one rung. A rejected job holds nothing, and its width is infinite."""

    held: list[bool] = field(default_factory=list)
    widths: list[float] = field(default_factory=list)

    def add(self, effects: list[Json], truths: list[float], deviation: float) -> None:
        for effect, truth in zip(effects, truths, strict=True):
            lower, upper = ends(effect)
            self.held.append(lower <= truth <= upper)
            self.widths.append((upper - lower) / deviation if upper >= lower else np.inf)


def try_model(service: Service, family: str, key: list[int], tables: int) -> dict[str, Tally]:
    rungs: dict[str, Tally] = defaultdict(Tally)
    for table in range(tables):
        columns, request, truths = FAMILIES[family](np.random.default_rng(key), np.random.default_rng([*key, 1 + table]))
        result = service.result(to_arrow(columns), {"treatments": ["x"], "outcome": "y"} | request)
        answers: list[Json] = [{"title": HEADLINE} | result, *result.get("ladder", [])]
        for rung in answers:
            # A rung for another population has another truth.
            if "estimand" not in rung.get("change", {}):
                rungs[rung["title"]].add(rung["effects"], truths, columns["y"].std())
    return rungs


def summarise(family: str, title: str, tallies: list[Tally]) -> None:
    shares = np.array([np.mean(tally.held) for tally in tallies])
    widths = np.concatenate([tally.widths for tally in tallies])
    figures = [shares.mean(), np.mean(shares >= 0.85), shares.min(), np.median(widths), np.mean(np.isinf(widths))]
    print_row([family, title, len(tallies), *map(float, figures)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=[f"{family}=200" for family in FAMILIES])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--worst", type=int, default=5, help="how many of each family's worst models to list")
    options = parser.parse_args()
    print_header(["Family", "Rung", "Models", "Covers", "Models at 85%", "Worst", "Median width (sd)", "Infinite"])
    worst = []
    for family, _, count in (wanted.partition("=") for wanted in options.families):
        with serving() as service:
            keys = [[options.seed, list(FAMILIES).index(family), model] for model in range(int(count))]
            # Tables are drawn while others are solved.
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                models = list(pool.map(partial(try_model, service, family, tables=options.tables), keys))
        for title in dict.fromkeys(title for model in models for title in model):
            summarise(family, title, [model[title] for model in models if title in model])
        shares = sorted((np.mean(model[HEADLINE].held), number) for number, model in enumerate(models))
        worst += [f"{family} {number}: {share:.2f}" for share, number in shares[: options.worst]]
    print("\nThe worst models, by number:", "; ".join(worst))


if __name__ == "__main__":
    main()
