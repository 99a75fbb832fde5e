"""Keywords as JSON, for the compiled half to check."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import InputError

Json = dict[str, Any]
Level = float | bool | str
Names = str | Iterable[str]
Intervention = Level | Mapping[str, Level]


def encode(keyword: str, value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except TypeError as error:
        raise InputError(f"{keyword}: {error}") from None
    except ValueError as error:
        raise InputError(f"{keyword}: {error}; numbers must be finite, and None is an open end") from None


def encode_all(keywords: Mapping[str, object]) -> str:
    """One object. A keyword that is None is left to its default."""
    pairs = (f"{json.dumps(name)}:{encode(name, value)}" for name, value in keywords.items() if value is not None)
    return "{" + ",".join(pairs) + "}"


def _plain(value: object) -> object:
    """NumPy's and pandas's numbers and arrays, and Python's other containers."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        # A set's own order changes from one process to the next.
        return sorted(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} is not a number, text, list or dict")
