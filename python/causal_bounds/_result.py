"""A job's answer, for a program or a notebook."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._distribution import Distribution
from ._errors import InputError
from ._keywords import Json, encode_all

if TYPE_CHECKING:
    import pandas as pd


class Plot:
    """A picture, which a notebook displays. `svg` is its text."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an SVG file."""
        file = Path(path).expanduser()
        if file.suffix.lower() != ".svg":
            raise InputError("path: a plot is saved as SVG, so its name must end in .svg")
        file.write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Result:
    """The answer to a job. A notebook displays its reading, plot and ladder, and `print` gives its tables.

    In the data frames an open end is infinite, and a range that does not exist is NaN.

    Attributes:
        notes: What was decided or left out while reading the data.
        job: The job's id on a service; None for a job that ran in this process.
    """

    def __init__(
        self, request: str, report: str, notes: list[str], learned: Distribution | None, job: str | None = None
    ) -> None:
        self._request, self._report, self._learned = request, report, learned
        self.notes, self.job = notes, job

    def to_dict(self) -> Json:
        """The service's result object."""
        return dict(json.loads(self._report))

    @property
    def request(self) -> Json:
        """The whole request but for its dataset: `bounds(data, **result.request)` repeats the job."""
        return {name: value for name, value in json.loads(self._request).items() if name != "dataset"}

    @property
    def reading(self) -> str:
        """The result in one paragraph."""
        return _native.reading(self._request, self._report)

    @property
    def effects(self) -> pd.DataFrame:
        """A row for each effect: `at`, `status`, and the ends of `bounds` and of `interval`, which is the one to quote.

        With several treatments there is a column `at_NAME` for each.
        """
        from . import _tables

        return _tables.effects(self.to_dict())

    @property
    def ladder(self) -> pd.DataFrame:
        """The effects under neighbouring assumptions. `change` holds the keywords that give each rung's job."""
        from . import _tables

        return _tables.ladder(self.to_dict())

    @property
    def sensitivity(self) -> pd.DataFrame:
        """A row for each `value` of each `budget`, following the row `effect` of `effects`."""
        from . import _tables

        return _tables.sensitivity(self.to_dict())

    @property
    def comparisons(self) -> pd.DataFrame:
        """Least squares, two-stage least squares and the instruments' strength, with a row for each treatment."""
        from . import _tables

        return _tables.comparisons(self.to_dict())

    @property
    def robustness(self) -> Json | None:
        """How strong a hidden cause would have to be to overturn the effect, where that applies."""
        return self.to_dict().get("robustness")

    @property
    def diagnostics(self) -> Json:
        """The method's tests and checks."""
        return dict(self.to_dict()["diagnostics"])

    @property
    def assumptions(self) -> list[str]:
        """Everything that the answer rests on, in plain words."""
        return list(self.to_dict()["assumptions"])

    @property
    def warnings(self) -> list[str]:
        """What to know before quoting the answer."""
        return list(self.to_dict()["warnings"])

    @property
    def distribution(self) -> Distribution:
        """What a job with `estimand="distribution"` learned, with its `probability` and `sample`."""
        if self._learned is None:
            raise InputError('estimand: only "distribution" learns one, and only if the data do not refute the graph')
        return self._learned

    def plot(self, chart: str = "effects", **options: Any) -> Plot:
        """Draws "effects", "ladder", "sensitivity", "contour" or "overlap". The options are `width` and `theme`."""
        return Plot(_native.plot(self._request, self._report, encode_all({"chart": chart} | options)))

    def __repr__(self) -> str:
        return _native.text(self._request, self._report).rstrip()

    def _repr_html_(self) -> str:
        from base64 import b64encode
        from html import escape

        parts = [f"<p>{escape(self.reading)}</p>"]
        for chart in ("effects", "ladder"):
            # A result may have nothing to draw. As images, the plots' styles stay out of the notebook.
            with suppress(InputError):
                image = b64encode(self.plot(chart).svg.encode()).decode()
                parts.append(
                    f'<p><img alt="{chart}" style="max-width:100%" src="data:image/svg+xml;base64,{image}"/></p>'
                )
        if remarks := self.warnings + self.notes:
            parts.append("<ul>" + "".join(f"<li>{escape(remark)}</li>" for remark in remarks) + "</ul>")
        parts.append(f"<details><summary>Tables and assumptions</summary><pre>{escape(repr(self))}</pre></details>")
        # Without these classes, the text between two dollar signs would be set as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
