"""A result's nested objects as data frames. Fields become columns by their paths, so new ones need nothing here."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from ._keywords import Json

RANGES = ("bounds", "interval")
FIGURES = ["status", "bounds_lower", "bounds_upper", "interval_lower", "interval_upper"]


def effects(result: Json) -> pd.DataFrame:
    return _frame((_effect(effect, result) for effect in result["effects"]), ["at", *FIGURES])


def ladder(result: Json) -> pd.DataFrame:
    rows = (
        {"title": rung["title"], **_effect(effect, result), "change": rung["change"]}
        for rung in result.get("ladder", [])
        for effect in rung["effects"]
    )
    return _frame(rows, ["title", "at", *FIGURES, "change"])


def sensitivity(result: Json) -> pd.DataFrame:
    rows = []
    for curve in result.get("sensitivity", []):
        about = {name: value for name, value in curve.items() if name not in ("budget", "unit", "steps")}
        name = {"budget": curve["budget"], "unit": curve["unit"]}
        rows += [name | _columns(step) | _columns(about) for step in curve["steps"]]
    return _frame(rows, ["budget", "unit", "value", *FIGURES])


def comparisons(result: Json) -> pd.DataFrame:
    by_treatment: dict[str, Json] = {}
    shared: Json = {}
    for name, part in result["comparisons"].items():
        if isinstance(part, dict) and all(isinstance(figures, dict) for figures in part.values()):
            for treatment, figures in part.items():
                by_treatment.setdefault(treatment, {})[name] = figures
        else:
            shared[name] = part
    rows = [_columns(own | shared) for own in by_treatment.values()]
    return pd.DataFrame(rows, index=pd.Index(list(by_treatment), name="treatment"))


def _frame(rows: Iterable[Json], if_empty: list[str]) -> pd.DataFrame:
    listed = list(rows)
    return pd.DataFrame(listed, columns=None if listed else if_empty)


def _effect(effect: Json, result: Json) -> Json:
    settings = {"at": effect["at"], "versus": result["settings"].get("versus", {})}
    if len(effect["at"]) == 1:
        settings = {name: level for name, levels in settings.items() for level in levels.values()}
    first = {"group": effect.get("group", {})} | settings
    return _columns(first | {name: value for name, value in effect.items() if name not in first})


def _columns(fields: Json) -> Json:
    columns: Json = {}
    for name, value in fields.items():
        if name in RANGES:
            columns[f"{name}_lower"], columns[f"{name}_upper"] = _ends(value)
        else:
            columns |= _spread(name, value)
    return columns


def _spread(name: str, value: Any) -> Json:
    if isinstance(value, dict):
        return {path: cell for key, inner in value.items() for path, cell in _spread(f"{name}_{key}", inner).items()}
    if isinstance(value, list):
        return {name: [_ends(item) if isinstance(item, dict) and "lower" in item else item for item in value]}
    return {name: math.nan if value is None else value}


def _ends(span: Json | None) -> tuple[float, float]:
    """Infinite where open, and NaN where there is no answer."""
    if span is None:
        return math.nan, math.nan
    return -math.inf if span["lower"] is None else span["lower"], math.inf if span["upper"] is None else span["upper"]
