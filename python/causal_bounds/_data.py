"""A caller's data as Arrow or as a file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ._errors import InputError
from ._native import Frame

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = "pd.DataFrame | ArrowStream | Mapping[str, Any] | str | os.PathLike[str]"
Source = Frame | Path


def source(data: Data) -> Source:
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        # Raises the usual OSError, which names the file.
        path.open("rb").close()
        return path
    import pandas as pd

    if isinstance(data, Mapping):
        data = pd.DataFrame(dict(data))
    stream = _table(data) if isinstance(data, pd.DataFrame) else data
    if not hasattr(stream, "__arrow_c_stream__"):
        raise InputError(f"data: give a data frame, a dict of columns or a file's path, not a {type(data).__name__}")
    return Frame(stream.__arrow_c_stream__())


def _table(frame: pd.DataFrame) -> Any:
    """pandas's own export fails on any one column that Arrow cannot hold, and turns an unnamed index into a column."""
    import pyarrow as pa

    columns: list[tuple[object, pd.Series[Any]]] = list(frame.items())
    for place, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            columns.append((name, frame.index.get_level_values(place).to_series()))
    return pa.table([_array(column) for _, column in columns], names=[str(name) for name, _ in columns])


def _array(column: pd.Series[Any]) -> Any:
    import pandas as pd
    import pyarrow as pa

    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy())
    # Arrow would hold these as pairs or counts, which mean nothing without pandas.
    if isinstance(column.dtype, pd.IntervalDtype | pd.PeriodDtype):
        column = column.astype("category")
    if isinstance(column.dtype, pd.CategoricalDtype) and isinstance(
        column.cat.categories, pd.IntervalIndex | pd.PeriodIndex
    ):
        column = column.cat.rename_categories(str)
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # Mixed objects, as from a spreadsheet, are typed as they would be in a CSV file.
        return pa.array(column.astype("string"), from_pandas=True)
