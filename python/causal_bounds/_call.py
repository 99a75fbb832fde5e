"""The one call, wherever its job runs."""

from __future__ import annotations

import sys
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Protocol, TypeVar

from . import _native
from ._data import Data, Source, source
from ._errors import DataWarning, InputError, ResultWarning
from ._keywords import Intervention, Names, encode, encode_all
from ._result import Result

# A shorter job shows no progress.
QUIET_SECONDS = 1.0

Outcome_co = TypeVar("Outcome_co", covariant=True)


class Running(Protocol[Outcome_co]):
    def wait(self) -> Outcome_co | None:
        """The outcome, or None if the job is still running after a moment."""

    def progress(self) -> float: ...

    def stop(self) -> None: ...


class Runner(ABC):
    """A place where jobs run."""

    def bounds(
        self,
        data: Data | None = None,
        *,
        treatments: Names,
        outcome: str | None = None,
        instruments: Names | None = None,
        mediators: Names | None = None,
        graph: str | None = None,
        design: str | Mapping[str, Any] | None = None,
        covariates: Names | None = None,
        at: Intervention | Iterable[Intervention] | None = None,
        versus: Intervention | None = None,
        assume: Mapping[str, Any] | None = None,
        estimand: str | Mapping[str, Any] | None = None,
        method: str | Mapping[str, Any] | None = None,
        read: Mapping[str, Any] | None = None,
        progress: bool | None = None,
        **fields: Any,
    ) -> Result:
        """Finds the range of causal effects that the data and assumptions allow.

        Keywords are the fields of a request. One name stands for a list of one, and a number or
        label for an intervention on the only treatment.

        Args:
            data: A pandas, Polars or pyarrow frame, a dict of columns, or the path of a data file.
            treatments: The columns that are set.
            outcome: The column whose response is wanted.
            instruments: Columns that move the treatments and reach the outcome in no other way.
            mediators: Columns through which alone the treatments act.
            graph: A causal graph, such as "z -> x; x -> y; x <-> y".
            design: "adjustment" if the covariates leave no hidden confounding. With no
                `instruments`, `mediators` or `graph`, the default is "confounded".
            covariates: Columns, fixed before treatment, to adjust for.
            at: The interventions. Default: a grid over the treatment, or its every level.
            versus: Makes each effect the contrast with this intervention.
            assume: Further beliefs, such as {"max_confounding": 0.2}.
            estimand: A type such as "slope", or settings such as {"population": "treated"}.
            method: A type such as "convex", or a dict with its settings.
            read: How to read the data, such as {"sheet": "2024", "missing": [-9, 99]}.
            progress: Whether a long job shows a bar. Default: in a terminal or a notebook.
            **fields: Any other field, such as `cluster`, `weight`, `fixed_effects`, `by` or `confidence`.

        Raises:
            InputError: A ValueError that names the keyword, column or line at fault.
            ServiceError: From a client whose service is unreachable, refuses its key, or fails.
        """
        roles = {"treatments": treatments, "outcome": outcome, "covariates": covariates}
        structure = {"instruments": instruments, "mediators": mediators, "graph": graph, "design": design}
        question = {"at": at, "versus": versus, "assume": assume, "estimand": estimand, "method": method}
        request = _native.request(encode_all(roles | structure | question | fields))
        options = _native.read_options(encode("read", read or {}))
        if fields.get("dataset") and (data is not None or read):
            raise InputError("dataset: it names data that a service has already read, so give no `data` or `read`")
        if data is None and not fields.get("dataset"):
            raise InputError("data: give a data frame or a file's path")
        return warned(self._run(None if data is None else source(data), request, options, progress))

    @abstractmethod
    def _run(self, data: Source | None, request: str, options: str, progress: bool | None) -> Result:
        """`data` is None when the request names a dataset."""


def warned(result: Result) -> Result:
    """Issues a result's warnings, from the line that called this function's caller."""
    for note in result.notes:
        warnings.warn(note, DataWarning, stacklevel=3)
    codes = (detail["code"] for detail in result.to_dict().get("warning_details", []))
    for text in result.warnings:
        warnings.warn(ResultWarning(text, next(codes, None)), stacklevel=3)
    return result


def follow(job: Running[Outcome_co], progress: bool | None) -> Outcome_co:
    """Waits for a job's outcome, showing its progress. Ctrl-C stops the job."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start, bar = time.monotonic(), None
    with ExitStack() as stack:
        try:
            while (outcome := job.wait()) is None:
                if progress and bar is None and time.monotonic() - start > QUIET_SECONDS:
                    from tqdm import tqdm

                    bar = stack.enter_context(tqdm(total=1, leave=False, bar_format="{l_bar}{bar:40}| {elapsed}"))
                if bar is not None:
                    bar.n = job.progress()
                    bar.refresh()
        except KeyboardInterrupt:
            job.stop()
            raise
    return outcome
