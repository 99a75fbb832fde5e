"""Keywords become the request that they stand for, and mistakes name their keyword."""

import json
import math
import subprocess
from typing import Any

import causal_bounds as cb
import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES, FARM_JOB, FRONT_DOOR, PROGRAM


@pytest.mark.parametrize("name", ["fertiliser", "smoking", "trial"])
def test_a_request_as_keywords_gives_the_commands_result(name: str) -> None:
    job, data = EXAMPLES / f"{name}.json", EXAMPLES / f"{name}.csv"
    printed = subprocess.check_output([PROGRAM, "run", job, data, "--json"])
    assert cb.bounds(data, **json.loads(job.read_text())).to_dict() == json.loads(printed)


def test_short_forms_stand_for_the_whole_request(farms: pd.DataFrame) -> None:
    result = cb.bounds(farms, **FARM_JOB, covariates="rainfall", at=80, versus=50, method="convex", weight=None)
    stated = {
        "design": {"type": "instrument", "instruments": ["voucher"]},
        "treatments": ["fertiliser"],
        "covariates": ["rainfall"],
        "at": [{"fertiliser": 80}],
        "versus": {"fertiliser": 50},
        "method": {"type": "convex"},
    }
    assert {name: result.request[name] for name in stated} == stated
    assert cb.bounds(farms, **result.request).to_dict() == result.to_dict()


@pytest.mark.parametrize(
    ("keywords", "design"),
    [
        ({}, {"type": "confounded"}),
        ({"mediators": "tar"}, {"type": "mediator", "mediators": ["tar"]}),
        ({"mediators": "tar", "design": "mediator"}, {"type": "mediator", "mediators": ["tar"]}),
        ({"graph": FRONT_DOOR}, {"type": "graph", "graph": FRONT_DOOR}),
    ],
)
def test_keywords_pick_the_design(keywords: dict[str, Any], design: dict[str, Any]) -> None:
    result = cb.bounds(EXAMPLES / "smoking.csv", treatments="smokes", outcome="cancer", count="people", **keywords)
    assert result.request["design"] == design


@pytest.mark.parametrize(
    "at", [(60, 70), range(60, 80, 10), np.array([60, 70]), pd.Series([60.0, 70.0]), [np.int8(60), np.float32(70)]]
)
def test_any_sequence_of_numbers_is_a_list(farms: pd.DataFrame, at: Any) -> None:
    result = cb.bounds(farms, **FARM_JOB, covariates=farms.columns[1:2], at=at, sensitivity=np.False_)
    assert result.effects["at"].tolist() == [60, 70]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariates": "rainfal"}, r"^covariates\[0\]: .*`rainfall`"),
        ({"instruments": "vouchers"}, r"^instruments\[0\]: .*`voucher`"),
        ({"instruments": 3}, r"^instruments\[0\]: "),
        ({"assume": {"outcome_range": (0, math.inf)}}, r"^assume: .*None"),
        ({"covariate": "rainfall"}, r"^covariate: unknown field"),
        ({"mediators": "rainfall"}, r"^mediators: `instruments`"),
        ({"design": "confounded"}, r"^design: `instruments`"),
        ({"instruments": None, "design": "instrumental"}, r"^design.type: unknown variant"),
        ({"instruments": None, "graph": "fertiliser -> "}, r"^graph: "),
        ({"treatments": ["fertiliser", "rainfall"], "at": 3}, r"^at: give a dict"),
        ({"treatments": None, "at": 3}, r"^treatments: "),
        ({"at": math.nan}, r"^at: "),
        ({"versus": object()}, r"^versus: .*object"),
        ({"confidence": 95}, r"^confidence: "),
        ({"assume": {"max_confounding": "some"}}, r"^assume.max_confounding: .*f64$"),
        ({"read": {"shet": "2024"}}, r"^read.shet: unknown field"),
        ({"dataset": "0"}, r"^dataset: "),
    ],
)
def test_a_mistake_names_its_keyword(bounds: Any, farms: pd.DataFrame, keywords: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        bounds(farms, **FARM_JOB | keywords)


@pytest.mark.parametrize("method", ["neural", "generative"])
def test_the_searches_say_that_they_need_a_service(farms: pd.DataFrame, method: str) -> None:
    with pytest.raises(ValueError, match=f"^method.type: the {method} method .* service"):
        cb.bounds(farms, **FARM_JOB, method=method)


def test_identify_needs_no_data() -> None:
    assert cb.identify(FRONT_DOOR, treatments="smokes", outcomes=["cancer"])["identifiable"]
    assert cb.identify("x -> y; x <-> y", treatments="x", outcomes="y")["hedge"] == {
        "outer": ["x", "y"],
        "inner": ["y"],
    }
    with pytest.raises(ValueError, match="^outcomes"):
        cb.identify(FRONT_DOOR, treatments="smokes", outcomes="cough")
