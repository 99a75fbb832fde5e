"""The datasets of Padh et al. (2023) with their true effects, and the rows that `reproduce.py` runs on them."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Array, Json, simulate, to_csv

OBSERVATIONS = 10_000

# Appendix D.2: the mean outcome when the treatments, one in each row of x, are set.
TRUTHS: dict[str, Callable[[Array], Array]] = {
    "iv-lin-1d-weak-add": lambda x: x[0],
    "iv-quad-1d-strong": lambda x: 0.3 * x[0] ** 2,
    "iv-quad-1d-weak": lambda x: 0.3 * x[0] ** 2,
    "iv-lin-2d-strong": lambda x: x[0] + x[1],
    "iv-lin-2d-weak": lambda x: 5 * x[0] + 6 * x[1],
    "iv-quad-2d-strong-add": lambda x: 2 * x[0] ** 2 + 2 * x[1] ** 2,
    "iv-quad-2d-weak": lambda x: 5 * x[0] ** 2 + 6 * x[1] ** 2,
    "iv-quad-3d-weak": lambda x: 2 * x[0] ** 2 + 2 * x[1] ** 2 + 2 * x[2],
    "lm-lin1-2d": lambda x: 2 * x[0] + x[1] - 6,
    "lm-lin2-2d": lambda x: 6 * x[0] + 3 * x[1] - 0.6,
}


@dataclass(frozen=True)
class Case:
    """A file, the job on it with no method chosen, and the truth at each intervention."""

    file: bytes
    job: Json
    truth: Array
    axis: Array
    axis_name: str
    outcome_deviation: float


@dataclass(frozen=True)
class Row:
    """One way to bound some cases. Rows with the same `experiment` share a table and a figure."""

    experiment: str
    label: str
    cases: Sequence[str]
    changes: Json


def read(file: bytes) -> dict[str, Array]:
    names = file.partition(b"\n")[0].decode().strip().split(",")
    return dict(zip(names, np.loadtxt(io.BytesIO(file), delimiter=",", skiprows=1).T, strict=True))


def job_on(design: Json, treatments: list[str], at: Array) -> Json:
    points = [dict(zip(treatments, point, strict=True)) for point in at.tolist()]
    return {"design": design, "treatments": treatments, "outcome": "y", "at": points}


def scenario(name: str, seed: int) -> Case:
    """The first treatment runs from -2 to 2 standard deviations; the others stay at their means."""
    file = simulate(name, OBSERVATIONS, seed)
    table = read(file)
    names = {role: [column for column in table if column[0] == role] for role in "zxm"}
    at = np.tile([table[column].mean() for column in names["x"]], (5, 1))
    at[:, 0] += np.linspace(-2, 2, 5) * table["x1"].std()
    design = (
        {"type": "mediator", "mediators": names["m"]}
        if names["m"]
        else {"type": "instrument", "instruments": names["z"]}
    )
    return Case(file, job_on(design, names["x"], at), TRUTHS[name](at.T), at[:, 0], "x1", table["y"].std())


def yeast(path: Path, seed: int) -> Case:
    """Appendix D.1: five real markers, then fifteen real genes, and a simulated outcome."""
    table = read(path.read_bytes())
    markers, genes = list(table)[:5], list(table)[5:]
    # Markers this close together may be inherited as one, and a duplicate column is refused.
    markers = list({table[marker].tobytes(): marker for marker in markers}.values())
    x = np.column_stack([table[gene] for gene in genes])
    rng = np.random.default_rng(seed)
    slopes, confounders = rng.uniform(size=15), rng.standard_normal((len(x), 5))
    y = (confounders * x[:, :5]) @ slopes[:5] + x[:, 5:] @ slopes[5:] + rng.standard_normal(len(x))
    # Each intervention moves three genes of one real row.
    at = x[rng.integers(len(x))] + np.kron(np.eye(5), np.ones(3)) * rng.standard_normal(15) * x.std(0)
    job = job_on({"type": "instrument", "instruments": markers}, genes, at)
    return Case(to_csv(table | {"y": y}), job, at[:, 5:] @ slopes[5:], np.arange(1, 6), "intervention", y.std())
