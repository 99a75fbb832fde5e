"""A result as data frames, pictures, HTML and warnings."""

import math
import pickle
from base64 import b64decode
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import causal_bounds as cb
import pandas as pd
import pytest
from conftest import FARM_JOB


@pytest.fixture
def result(farms: pd.DataFrame) -> cb.Result:
    return cb.bounds(farms, **FARM_JOB, covariates="rainfall", at=[70, 90], versus=50)


def test_effects_hold_every_digit(result: cb.Result) -> None:
    for row, effect in zip(result.effects.to_dict("records"), result.to_dict()["effects"], strict=True):
        assert (row["at"], row["versus"], row["status"]) == (effect["at"]["fertiliser"], 50, effect["status"])
        for span in ("bounds", "interval"):
            assert {"lower": row[f"{span}_lower"], "upper": row[f"{span}_upper"]} == effect[span]


def test_an_open_end_is_infinite(people: pd.DataFrame) -> None:
    effects = cb.bounds(people, treatments=["dose", "age"], outcome="score", at={"dose": 1, "age": 30}).effects
    row = effects.loc[0, ["at_dose", "at_age", "status", "interval_lower", "interval_upper"]]
    assert list(row) == [1, 30, "unbounded", -math.inf, math.inf]


def test_no_answer_is_nan(farms: pd.DataFrame) -> None:
    effects = cb.bounds(farms, **FARM_JOB, at=70, assume={"outcome_range": (100, 200)}).effects
    assert effects["status"][0] == "rejected"
    assert math.isnan(effects["bounds_lower"][0]) and math.isnan(effects["interval_upper"][0])


def test_sensitivity_has_a_row_for_each_step(people: pd.DataFrame) -> None:
    result = cb.bounds(people, treatments="dose", outcome="score", at=1, versus=0, assume={"max_confounding": 0.1})
    steps = [(curve["budget"], step["value"]) for curve in result.to_dict()["sensitivity"] for step in curve["steps"]]
    assert steps == list(zip(result.sensitivity["budget"], result.sensitivity["value"], strict=True)) != []


def test_comparisons_have_a_row_for_each_treatment(farms: pd.DataFrame) -> None:
    row = cb.bounds(farms, **FARM_JOB).comparisons.loc["fertiliser"].to_dict()
    with_voucher = farms.cov()["voucher"]
    assert row["two_stage_estimate"] == pytest.approx(with_voucher["harvest"] / with_voucher["fertiliser"])
    [(lower, upper)] = row["anderson_rubin_robust"]
    assert lower < row["two_stage_estimate"] < upper


def test_each_rung_is_what_its_change_gives(people: pd.DataFrame) -> None:
    result = cb.bounds(people, treatments="took", outcome="score", instruments="offered", at=1, versus=0)
    assert not result.ladder.empty
    for rung in result.ladder.to_dict("records"):
        effects = cb.bounds(people, **result.request | rung["change"]).effects
        assert effects["interval_upper"].tolist() == [rung["interval_upper"]]
    assert result._repr_html_().count("<img") == 2


def test_groups_and_robustness_come_through(people: pd.DataFrame) -> None:
    job: dict[str, Any] = {"treatments": "dose", "outcome": "score", "covariates": "site", "design": "adjustment"}
    effects = cb.bounds(people, **job, estimand="slope", by="married").effects
    assert effects["group_married"].tolist() == [0, 1]
    assert effects["bounds_lower"].tolist() == pytest.approx([2, 2], abs=0.4)
    result = cb.bounds(people, **job, estimand="slope")
    assert result.robustness is not None
    assert result.robustness["value"] == pytest.approx(result.comparisons["ols_robustness_value"]["dose"], abs=0.05)


def test_an_absent_table_is_empty(farms: pd.DataFrame) -> None:
    result = cb.bounds(farms, **FARM_JOB, sensitivity=False)
    assert result.ladder["interval_lower"].empty and result.sensitivity["budget"].empty
    with pytest.raises(ValueError, match="^chart: "):
        result.plot("sensitivity")


def test_a_plot_saves_as_svg(result: cb.Result, tmp_path: Path) -> None:
    result.plot(width=500).save(tmp_path / "effects.svg")
    assert ElementTree.parse(tmp_path / "effects.svg").getroot().get("width") == "500"
    with pytest.raises(ValueError, match="^path: "):
        result.plot().save(tmp_path / "effects.png")


def test_warnings_point_at_the_call(bounds: Any, farms: pd.DataFrame) -> None:
    with pytest.warns(cb.ResultWarning) as caught:
        result = bounds(farms, **FARM_JOB, at=1000)
    assert [str(warning.message) for warning in caught] == result.warnings
    assert "outside_data" in [getattr(warning.message, "code", None) for warning in caught]
    assert {warning.filename for warning in caught} == {__file__}


def test_users_text_stays_text(farms: pd.DataFrame) -> None:
    name = '<b>kg</b> & "more"'
    farms = farms.rename(columns={"fertiliser": name})
    result = cb.bounds(farms, treatments=name, outcome="harvest", instruments="voucher", at=[70, 1000])
    page = ElementTree.fromstring(result._repr_html_())
    assert page.findtext("p") == result.reading and name in result.reading
    assert page.find(".//b") is None
    pictures = [ElementTree.fromstring(b64decode(image.attrib["src"].split(",")[1])) for image in page.iter("img")]
    assert name in "".join(pictures[0].itertext())


def test_a_result_can_be_pickled(result: cb.Result) -> None:
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
