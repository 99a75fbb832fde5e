"""A learned distribution, wherever it is kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from . import _native
from ._keywords import Intervention, Level, encode

if TYPE_CHECKING:
    import pandas as pd


class Distribution(ABC):
    """What a job with `estimand="distribution"` learned: its variables' joint law under any intervention."""

    def __init__(self, treatments: list[str]) -> None:
        self._treatments = treatments

    def probability(self, event: Mapping[str, Level], *, do: Intervention) -> float:
        """The probability of `event` when the treatments are set to `do`. Other variables are summed out."""
        return self.probabilities([event], do=do)[0]

    def probabilities(self, events: Iterable[Mapping[str, Level]], *, do: Intervention) -> list[float]:
        """`probability` for many events at once."""
        return self._probabilities(self._intervention(do), encode("events", events))

    def sample(self, rows: int, *, do: Intervention, seed: int = 0) -> pd.DataFrame:
        """Draws rows with the treatments set to `do`. The same arguments give the same rows."""
        return self._sample(self._intervention(do), encode("rows", rows), encode("seed", seed))

    def _intervention(self, do: Intervention) -> str:
        return _native.intervention(encode("do", do), self._treatments)

    @abstractmethod
    def _probabilities(self, do: str, events: str) -> list[float]: ...

    @abstractmethod
    def _sample(self, do: str, rows: str, seed: str) -> pd.DataFrame: ...
