"""Every kind of frame keeps its categoricals, booleans and nulls, here and on a service."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import causal_bounds as cb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

JOB: dict[str, Any] = {
    "treatments": "dose",
    "outcome": "score",
    "covariates": ["site", "married", "age"],
    "at": 1,
    "versus": 0,
    "sensitivity": False,
}


def slope(result: cb.Result) -> float:
    return float(result.comparisons["ols_estimate"]["dose"])


def least_squares(people: pd.DataFrame) -> float:
    complete = people.dropna()
    terms = pd.get_dummies(complete[["dose", "married", "age", "site"]], columns=["site"]).to_numpy(float)
    return float(np.linalg.lstsq(terms, complete["score"], rcond=None)[0][0])


def in_pieces(people: pd.DataFrame) -> Any:
    """Slices, whose arrays start part of the way through their buffers."""
    table = pa.table(people)
    return pa.concat_tables([table.slice(0, 3), table.slice(3, 0), table.slice(3, 298), table.slice(301)])


FORMS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "pandas": lambda people: people,
    "nullable": lambda people: people.astype({"age": "Float64", "married": "boolean"}),
    "objects": lambda people: people.assign(age=people["age"].astype(object).fillna("NA")),
    "sparse": lambda people: people.astype({"age": pd.SparseDtype()}),
    "intervals": lambda people: people.assign(site=pd.cut(people["site"].astype(int), 6)),
    "periods": lambda people: people.assign(
        site=pd.period_range("2020", periods=6, freq="Y")[people["site"].to_numpy()]
    ),
    "indexed": lambda people: people.set_index(["site", "wave"]),
    "cluttered": lambda people: people.assign(note=pd.Series([[1], "a", 2.5, None] * 200), blank=None).rename(
        columns={"wave": 7}
    ),
    "dict": lambda people: dict(people.items()),
    "pyarrow": in_pieces,
    "stream": lambda people: in_pieces(people).to_reader(),
    "polars": lambda people: pl.from_pandas(people.astype({"site": str})).cast({"site": pl.Categorical}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_categorical_of_integers_stays_labels(bounds: Any, people: pd.DataFrame, form: str) -> None:
    result = bounds(FORMS[form](people), **JOB)
    assert slope(result) == pytest.approx(least_squares(people), rel=1e-9)
    assert result.to_dict()["rows_dropped"] == people["age"].isna().sum() > 0


def test_a_file_takes_reading_options(bounds: Any, people: pd.DataFrame, tmp_path: Path) -> None:
    path = tmp_path / "people.csv"
    people.fillna({"age": -9}).to_csv(path, index=False)
    result = bounds(str(path), **JOB, read={"categorical": ["site", "wave"], "missing": -9})
    assert slope(result) == pytest.approx(least_squares(people), rel=1e-9)


def test_names_match_as_they_do_in_a_file(bounds: Any, people: pd.DataFrame) -> None:
    renamed = people.rename(columns={"site": " Site ", "age": "a\u0302ge"})
    result = bounds(renamed, **JOB | {"covariates": ["site", "MARRIED", "\u00e2ge"]})
    assert slope(result) == pytest.approx(least_squares(people), rel=1e-9)


def test_what_is_not_a_table_is_refused(bounds: Any, people: pd.DataFrame, tmp_path: Path) -> None:
    for data in (None, [1, 2], people.to_numpy(), people["dose"], pl.LazyFrame({"dose": [1]})):
        with pytest.raises(ValueError, match="^data: "):
            bounds(data, **JOB)
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        bounds(tmp_path / "absent.csv", **JOB)
    with pytest.raises(ValueError, match="`score`"):
        bounds(people.assign(score=np.inf), **JOB)
    with pytest.raises(ValueError, match="rows"):
        bounds(people.iloc[:0], **JOB)


def test_a_note_on_the_data_is_a_warning(bounds: Any, people: pd.DataFrame) -> None:
    people.loc[0, "age"] = 9999
    with pytest.warns(cb.DataWarning, match="`age`"):
        bounds(people, **JOB)
