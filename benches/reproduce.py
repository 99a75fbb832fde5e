"""Reproduces the experiments of Stochastic Causal Programming: a table and a figure for each.

    python3 benches/reproduce.py [EXPERIMENT ...] [--yeast FILE] [--out FOLDER] [--seed 0]

Runs the `ROWS` of every `reproduce_*.py` beside this file, so a method adds its own in a new file.
Widths are medians, in standard deviations of the outcome. Needs numpy and matplotlib.
"""

import argparse
import importlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import ROOT, Array, Service, ends, print_header, print_row, serving
from matplotlib.figure import Figure
from reproduce_cases import TRUTHS, Case, Row, scenario, yeast

PANELS_ACROSS = 5


@dataclass(frozen=True)
class Answer:
    """`ends` is the range to quote: the interval when the method gives one, else the bounds."""

    ends: Array
    status: str
    cpu_seconds: float


def answer(service: Service, case: Case, row: Row) -> Answer:
    before = service.cpu_seconds()
    result = service.result(case.file, case.job | row.changes)
    effects = result["effects"]
    status = ", ".join(sorted({effect["status"] for effect in effects}))
    if any("not bounds" in warning for warning in result["warnings"]):
        status += " (not bounds)"
    pairs = [ends(effect, "interval" if effect.get("interval") else "bounds") for effect in effects]
    return Answer(np.array(pairs), status, service.cpu_seconds() - before)


def tabulate(answers: dict[str, dict[str, Answer]], cases: dict[str, Case]) -> None:
    print_header(["data", "method", "status", "holds the truth", "width", "CPU s"])
    for name, by_label in answers.items():
        case = cases[name]
        for label, found in by_label.items():
            lower, upper = found.ends.T
            held = np.sum((lower <= case.truth) & (case.truth <= upper))
            width = float(np.median(upper - lower) / case.outcome_deviation)
            print_row([name, label, found.status, f"{held}/{len(lower)}", width, found.cpu_seconds])


def draw(answers: dict[str, dict[str, Answer]], cases: dict[str, Case], path: Path) -> None:
    across = min(len(answers), PANELS_ACROSS)
    down = -(-len(answers) // across)
    figure = Figure(figsize=(4 * across, 3.2 * down), layout="constrained")
    for panel, (name, by_label) in enumerate(answers.items(), 1):
        case, axes = cases[name], figure.add_subplot(down, across, panel)
        for index, (label, found) in enumerate(by_label.items()):
            shown = label if np.isfinite(found.ends).any() else f"{label} ({found.status})"
            axes.plot(case.axis, found.ends[:, 0], f"C{index}v-", label=shown)
            axes.plot(case.axis, found.ends[:, 1], f"C{index}^-")
        axes.plot(case.axis, case.truth, "k.--", label="truth")
        axes.set(title=name, xlabel=case.axis_name, ylabel="mean outcome")
        axes.legend(fontsize="small")
    figure.savefig(path)


def main() -> None:
    files = sorted(Path(__file__).parent.glob("reproduce_*.py"))
    rows: list[Row] = [row for file in files for row in getattr(importlib.import_module(file.stem), "ROWS", [])]
    known = list(dict.fromkeys(row.experiment for row in rows))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help=f"any of {', '.join(known)}")
    parser.add_argument("--yeast", type=Path, help="a CSV file of 5 markers, then 15 genes")
    parser.add_argument("--out", type=Path, default=ROOT / "target/reproduce")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.experiments) - set(known):
        parser.error(f"no experiment is called {', '.join(unknown)}")
    options.out.mkdir(parents=True, exist_ok=True)

    cases = {name: scenario(name, options.seed) for name in TRUTHS}
    if options.yeast:
        cases["yeast"] = yeast(options.yeast, options.seed)
    done: dict[tuple[str, str], Answer] = {}
    with serving() as service:
        for experiment in options.experiments or known:
            answers: dict[str, dict[str, Answer]] = {}
            for row in (row for row in rows if row.experiment == experiment):
                for name in (name for name in row.cases if name in cases):
                    job = name, json.dumps(row.changes)
                    if job not in done:
                        done[job] = answer(service, cases[name], row)
                    answers.setdefault(name, {})[row.label] = done[job]
            if not answers:
                print(f"\n{experiment}: skipped, since it needs --yeast")
                continue
            path = options.out / f"{experiment}.svg"
            print(f"\n{experiment}: {path}")
            tabulate(answers, cases)
            draw(answers, cases, path)


if __name__ == "__main__":
    main()
