"""The discrete method's statistics: the learner's error against rows, and the coverage of intervals.

    python3 benches/discrete_accuracy.py [--repeats 1000] [--only WORD]

Where an effect is only bounded, either end of the bounds could be the truth, so the coverage shown
is that of the worse end. A rejection counts as a miss. Fails if any coverage is below 93%.
"""

import argparse
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from discrete_models import Network, cells, counts_file, draw_counts
from harness import Array, Json, Service, ends, print_header, print_row, serving, to_csv

INSTRUMENT = "Z -> X -> Y; X <-> Y"
MEDIATOR = "X -> M -> Y; X <-> Y; M <-> Y"
STRATIFIED = "W -> {Z X Y}; " + INSTRUMENT
NO_DEFIERS = {"assume": {"no_defiers": True}}
BENEFIT = {"estimand": {"type": "benefit", "value": 1}}


@dataclass(frozen=True)
class Case:
    name: str
    graph: str
    nodes: str
    law: Array
    rows: int
    changes: Json = field(default_factory=dict)
    sampling: str = "count"

    def effect(self, service: Service, file: bytes, columns: Json) -> Json:
        request = {
            "design": {"type": "graph", "graph": self.graph},
            "treatments": ["X"],
            "outcome": "Y",
            "at": [{"X": 1}],
            "versus": {"X": 0},
            "method": {"type": "discrete"},
        }
        effect: Json = service.result(file, request | columns | self.changes)["effects"][0]
        return effect

    def draw(self, rng: np.random.Generator) -> tuple[bytes, Json]:
        table, law = cells(self.nodes, self.law.shape), self.law.ravel()
        if self.sampling == "weight":
            chances = 1.0 + 2 * table["Y"] + table["X"]
            counts = draw_counts(rng, law * chances, self.rows)
            return to_csv(table | {"n": counts, "w": 1 / chances}), {"count": "n", "weight": "w"}
        if self.sampling == "cluster":
            groups = [draw_counts(rng, rng.dirichlet(20 * law), self.rows // 40) for _ in range(40)]
            return counts_file("G" + self.nodes, np.reshape(groups, (40, *self.law.shape))), {
                "count": "n",
                "cluster": "G",
            }
        return counts_file(self.nodes, draw_counts(rng, self.law, self.rows)), {"count": "n"}


def arms(*tables: list[float]) -> Array:
    """A law of three nodes from the 2 by 2 table in each of the equally likely levels of the first."""
    return np.asarray(np.reshape(tables, (-1, 2, 2)) / len(tables))


def cases() -> Iterator[Case]:
    def law(families: str, nodes: str, levels: int | dict[str, int] = 2) -> Array:
        return Network.random(families, levels).law(nodes)

    back_door = ("W -> X -> Y; W -> Y", "WXY", law("W WX WXY", "WXY", {"W": 4}))
    napkin = ("W -> R -> X -> Y; W <-> X; W <-> Y", "WRXY", law("u v uvW WR uRX vXY", "WRXY"))
    useless = law("u Z uX uXY", "ZXY")
    for rows in (200, 5000):
        yield Case("back door", *back_door, rows)
        yield Case("front door", "X -> M -> Y; X <-> Y", "XMY", law("u uX XM uMY", "XMY"), rows)
        yield Case("napkin", *napkin, rows)
        yield Case("instrument", INSTRUMENT, "ZXY", law("u Z uZX uXY", "ZXY"), rows)
        yield Case("kink: useless instrument", INSTRUMENT, "ZXY", useless, rows)
        yield Case("kink: useless instrument, no defiers", INSTRUMENT, "ZXY", useless, rows, NO_DEFIERS)
        yield Case("kink: mediator", MEDIATOR, "XMY", arms([0.3, 0.2, 0.1, 0.4], [0.1, 0.4, 0.3, 0.2]), rows)
    yield Case("rare outcome", "X -> Y", "XY", np.array([[0.499, 0.001], [0.495, 0.005]]), 1000)
    yield Case("no instrument", "X -> Y; X <-> Y", "XY", law("u uX uXY", "XY"), 200)
    yield Case("perfect compliance", INSTRUMENT, "ZXY", arms([0.6, 0.4, 0, 0], [0, 0, 0.3, 0.7]), 500)
    yield Case("near-perfect compliance", INSTRUMENT, "ZXY", arms([0.6, 0.39, 0, 0.01], [0.01, 0, 0.3, 0.69]), 500)
    yield Case("on Pearl's inequality", INSTRUMENT, "ZXY", arms([0.5, 0.1, 0.2, 0.2], [0.1, 0.5, 0.3, 0.1]), 1000)
    yield Case("near a kink", INSTRUMENT, "ZXY", arms([0.25] * 4, [0.27, 0.23, 0.23, 0.27]), 2000)
    yield Case("kink: 10 useless arms", INSTRUMENT, "ZXY", law("u Z uX uXY", "ZXY", {"Z": 10}), 2000)
    yield Case("kink: 4 levels of everything", INSTRUMENT, "ZXY", law("u Z uX uXY", "ZXY", 4), 2000)
    for strata, rows in ((20, 2000), (100, 600)):
        sparse = law("u W WZ uWX uWXY", "WZXY", {"W": strata})
        yield Case(f"kink: {strata} strata", STRATIFIED, "WZXY", sparse, rows)
        yield Case(f"kink: {strata} strata, no defiers", STRATIFIED, "WZXY", sparse, rows, NO_DEFIERS)
    yield Case("kink: benefit", "X -> Y", "XY", np.full((2, 2), 0.25), 1000, BENEFIT)
    yield Case(
        "kink: monotone", "X -> Y", "XY", np.full((2, 2), 0.25), 1000, {"assume": {"monotone": {"X": "increasing"}}}
    )
    yield Case("relaxation", "Z -> X -> M -> Y; X -> Y; X <-> M", "ZXMY", law("u Z uZX uXM XMY", "ZXMY"), 1000)
    for sampling in ("weight", "cluster"):
        yield Case(f"back door, {sampling}", *back_door, 2000, sampling=sampling)
        yield Case(f"kink: useless instrument, {sampling}", INSTRUMENT, "ZXY", useless, 2000, sampling=sampling)


def coverage(service: Service, repeats: int, only: str) -> bool:
    print_header(["case", "rows", "coverage %", "rejected %", "true bounds' width", "interval's width"])
    worst = 1.0
    for case in (case for case in cases() if only in case.name):
        exact = case.effect(service, counts_file(case.nodes, (case.law * 9e8).round()), {"count": "n"})
        truth = np.array(ends(exact, "bounds"))
        rng = np.random.default_rng(case.rows)
        found = np.array([ends(case.effect(service, *case.draw(rng))) for _ in range(repeats)])
        covered = ((found[:, :1] <= truth + 1e-7) & (truth - 1e-7 <= found[:, 1:])).mean(axis=0).min()
        widths = float(np.ptp(truth)), float(np.nanmedian(np.diff(found)))
        print_row([case.name, case.rows, f"{100 * covered:.1f}", f"{100 * np.isnan(found).mean():.1f}", *widths])
        worst = min(worst, covered)
    return worst >= 0.93


def error_rate(service: Service) -> bool:
    graph = "A -> X -> B -> C -> Y; A -> D -> E; {B D} -> F; {E F} -> Y; X <-> C; B <-> Y; D <-> F"
    nodes, over = "AXBCDEFY", "ABCDEFY"
    events = [dict(zip(over, levels, strict=True)) for levels in itertools.product((0, 1), repeat=len(over))]
    request = {"design": {"type": "graph", "graph": graph}, "treatments": ["X"], "count": "n"}
    print_header(["rows", "total variation", "times √rows", "as the job estimates it"])
    sizes, errors = [10**power for power in range(3, 8)], []
    for rows in sizes:
        figures = []
        for seed in range(30):
            network = Network.random("u v w A uAX vXB uBC wAD DE wBDF vCEFY", seed=seed)
            file = counts_file(nodes, draw_counts(np.random.default_rng(seed), network.law(nodes), rows))
            job = service.finish(request | {"dataset": service.upload(file), "estimand": {"type": "distribution"}})
            distances = []
            for do in ({"X": 0}, {"X": 1}):
                learned = service.json(f"/v1/jobs/{job['id']}/probabilities", {"do": do, "events": events})
                distances.append(np.abs(learned["probabilities"] - network.law(over, do).ravel()).sum() / 2)
            figures.append((max(distances), job["result"]["diagnostics"]["total_variation"]))
        error, estimate = np.median(figures, axis=0)
        print_row([f"{rows:,}", error, error * rows**0.5, estimate])
        errors.append(error)
    slope = float(np.polyfit(np.log(sizes), np.log(errors), 1)[0])
    print(f"\nThe error falls as rows^{slope:.3f}.")
    return abs(slope + 0.5) < 0.05


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--only", default="", help="just the coverage cases with this in their name")
    options = parser.parse_args()
    with serving() as running:
        falls = bool(options.only) or error_rate(running)
        sys.exit(not (coverage(running, options.repeats, options.only) and falls))
