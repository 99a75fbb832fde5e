"""Work that is done in this process."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from . import _native
from ._call import Runner, follow
from ._data import Source
from ._distribution import Distribution
from ._errors import InputError
from ._keywords import Json, Names, encode_all
from ._result import Result

if TYPE_CHECKING:
    import pandas as pd


class InProcess(Runner):
    def _run(self, data: Source | None, request: str, options: str, progress: bool | None) -> Result:
        if data is None:
            raise InputError("dataset: only a service has datasets; use `Client(url).bounds`, or give `data`")
        job = _native.Job(data, request, options)
        try:
            report, notes, model = follow(job, progress)
        finally:
            # Nobody can collect it later, whatever ended the wait.
            job.stop()
        learned = None if model is None else LocalDistribution(json.loads(request)["treatments"], model)
        return Result(request, report, notes, learned)


class LocalDistribution(Distribution):
    def __init__(self, treatments: list[str], model: bytes) -> None:
        super().__init__(treatments)
        self._model = model

    def _probabilities(self, do: str, events: str) -> list[float]:
        return _native.probabilities(self._model, do, events)

    def _sample(self, do: str, rows: str, seed: str) -> pd.DataFrame:
        import numpy as np
        import pandas as pd

        drawn = _native.sample(self._model, do, rows, seed)
        return pd.DataFrame(
            {name: pd.Index(json.loads(levels))[np.frombuffer(places, np.uint16)] for name, levels, places in drawn}
        )


bounds = InProcess().bounds


def identify(graph: str, *, treatments: Names | None = None, outcomes: Names | None = None) -> Json:
    """Says whether a graph identifies an effect. It needs no data.

    Args:
        graph: Arrows such as "z -> x; x -> y; x <-> y", DAGitty or DOT.
        treatments: The nodes that are set. Default: those that the graph marks as exposures.
        outcomes: The nodes whose response is wanted. Default: those that the graph marks as outcomes.

    Returns:
        What `POST /v1/identify` does: `identifiable`, `formula`, `latex`, `hedge`, `explanation`,
        `instruments` and `adjustment_sets`.
    """
    verdict: Json = json.loads(
        _native.identify(encode_all({"graph": graph, "treatments": treatments, "outcomes": outcomes}))
    )
    return verdict
