"""The discrete method through HTTP beside pyAgrum in this process, on the same graphs and files.

    pip install pyagrum && python3 benches/discrete_speed.py

Fails if a target is missed.
"""

import importlib
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from discrete_models import Network, counts_file, draw_counts
from harness import Json, Service, print_header, print_row, seconds, serving

# pyAgrum's own annotations are too partial for a strict check.
gum: Any = importlib.import_module("pyagrum")
Edges = list[tuple[str, str]]


def random_edges(nodes: int, seed: int) -> Edges:
    """Each node has up to three parents among the earlier ones."""
    rng = np.random.default_rng(seed)
    pairs = {(int(a), b) for b in range(1, nodes) for a in rng.integers(0, b, rng.integers(1, 4))}
    return [(f"V{a}", f"V{b}") for a, b in sorted(pairs)]


def network(nodes: int, edges: Edges, levels: int) -> Any:
    built = gum.BayesNet()
    for node in range(nodes):
        built.add(f"V{node}", levels)
    for edge in edges:
        built.addArc(*edge)
    built.generateCPTs()
    return built


def text(directed: Edges, bidirected: Edges) -> str:
    return "; ".join([f"{a} -> {b}" for a, b in directed] + [f"{a} <-> {b}" for a, b in bidirected])


def compare(task: str, ours: Callable[[], object], theirs: Callable[[], object], target: int) -> bool:
    own, peer = seconds(ours), seconds(theirs, 1)
    print_row([task, own, peer, peer / own, target])
    return peer / own >= target


def identification(service: Service, nodes: int) -> bool:
    """The effect of one confounded node on all the others, with a hidden cause for every five nodes."""
    edges, treatment = random_edges(nodes, 0), "V10"
    children = {b for a, b in edges if a == treatment}
    others = [f"V{node}" for node in range(nodes) if f"V{node}" != treatment]
    confounded = [treatment, *np.random.default_rng(0).permutation([v for v in others if v not in children]).tolist()]
    hidden = [(confounded[2 * pair], confounded[2 * pair + 1]) for pair in range(nodes // 5)]
    question = {"graph": text(edges, hidden), "treatments": [treatment], "outcomes": others}
    model = gum.CausalModel(network(nodes, edges, 2), [(f"U{a}", [a, b]) for a, b in hidden], True)

    def ours() -> None:
        assert service.json("/v1/identify", question)["formula"]

    def theirs() -> None:
        assert gum.CausalImpact(model, on=set(others), doing={treatment}).isIdentified()

    return compare(f"identify, {nodes:,} nodes", ours, theirs, 50)


def learning(service: Service, folder: Path, nodes: int, rows: int) -> bool:
    edges = random_edges(nodes, 1)
    truth, path = network(nodes, edges, 3), folder / "rows.csv"
    gum.generateSample(truth, rows, str(path))
    design = {"type": "graph", "graph": text(edges, [])}
    request = {"design": design, "treatments": ["V0"], "estimand": {"type": "distribution"}}

    def fit() -> Json:
        return service.finish(request | {"dataset": service.upload(path.read_bytes())})

    def peer_fit() -> None:
        learner = gum.BNLearner(str(path), truth)
        learner.useSmoothingPrior(1)
        learner.learnParameters(truth.dag())

    job = fit()["id"]

    def sample() -> None:
        (folder / "ours.csv").write_bytes(service.call(f"/v1/jobs/{job}/samples", {"do": {"V0": 1}, "rows": rows}))

    def peer_sample() -> None:
        generator = gum.BNDatabaseGenerator(truth)
        generator.drawSamples(rows)
        generator.toCSV(str(folder / "theirs.csv"))

    size = f"{nodes} nodes, {rows:,} rows"
    return compare(f"read and fit, {size}", fit, peer_fit, 3) & compare(
        f"sample to CSV, {size}", sample, peer_sample, 10
    )


def instrument(service: Service, levels: int, target: float) -> bool:
    """The worst of five tables, from upload to both bounds and the interval."""
    design = {"type": "instrument", "instruments": ["Z"]}
    request = {"design": design, "treatments": ["X"], "outcome": "Y", "count": "n"}
    contrast = request | {"at": [{"X": 1}], "versus": {"X": 0}}
    laws = [Network.random("u Z uZX uXY", levels, seed).law("ZXY") for seed in range(5)]
    files = [counts_file("ZXY", draw_counts(np.random.default_rng(0), law, 10_000)) for law in laws]

    def solve(file: bytes, job: Json) -> None:
        assert all(effect["sharp"] for effect in service.result(file, job)["effects"])

    one, every = (max(seconds(partial(solve, file, job), 3) for file in files) for job in (contrast, request))
    print_row([levels, one, every, target])
    return one < target


if __name__ == "__main__":
    with serving() as running, tempfile.TemporaryDirectory() as scratch:
        print_header(["task", "seconds", "pyAgrum", "ratio", "target"])
        met = [identification(running, 1000)]
        met += [learning(running, Path(scratch), nodes, rows) for nodes, rows in ((20, 500_000), (200, 50_000))]
        print_header(["levels of instrument, treatment and outcome", "one contrast", "every level's mean", "target"])
        met += [instrument(running, levels, target) for levels, target in ((2, 0.1), (4, 0.1), (5, 1.0))]
    sys.exit(not all(met))
