"""Random discrete models for the benchmarks. A node's name is one letter, and a lower-case one is hidden."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from harness import Array, to_csv


@dataclass(frozen=True)
class Network:
    """Tables keyed by their axes: "uXY" is the law of Y given u and X. Causes come first."""

    tables: dict[str, Array]

    @staticmethod
    def random(families: str, levels: int | Mapping[str, int] = 2, seed: int = 0) -> "Network":
        rng = np.random.default_rng(seed)

        def table(family: str) -> Array:
            *given, own = (levels if isinstance(levels, int) else levels.get(node, 2) for node in family)
            return np.asarray(0.8 * rng.dirichlet(np.full(own, 0.7), given) + 0.2 / own)

        return Network({family: table(family) for family in families.split()})

    def law(self, nodes: str, do: Mapping[str, int] | None = None) -> Array:
        """The exact joint law of `nodes`, one axis each."""
        tables = {
            family[-1] if do and family[-1] in do else family: (
                np.eye(table.shape[-1])[do[family[-1]]] if do and family[-1] in do else table
            )
            for family, table in self.tables.items()
        }
        return np.asarray(np.einsum(f"{','.join(tables)}->{nodes}", *tables.values(), optimize=True))


def cells(nodes: str, shape: tuple[int, ...]) -> dict[str, Array]:
    """One row for each cell of a table."""
    return dict(zip(nodes, np.indices(shape).reshape(len(shape), -1), strict=True))


def counts_file(nodes: str, counts: Array) -> bytes:
    """The table as a file with a column `n`."""
    return to_csv(cells(nodes, counts.shape) | {"n": counts.ravel()})


def draw_counts(rng: np.random.Generator, law: Array, rows: int) -> Array:
    return rng.multinomial(rows, law.ravel() / law.sum()).reshape(law.shape)
