"""A learned distribution answers alike in both places."""

from typing import Any

import causal_bounds as cb
import pandas as pd
import pytest
from conftest import EXAMPLES, FARM_JOB, FRONT_DOOR, Service

JOB: dict[str, Any] = {"treatments": "smokes", "graph": FRONT_DOOR, "count": "people", "estimand": "distribution"}


@pytest.fixture
def smoking() -> pd.DataFrame:
    return pd.read_csv(EXAMPLES / "smoking.csv")


def test_probabilities_follow_the_front_door_formula(bounds: Any, smoking: pd.DataFrame) -> None:
    def share(event: str, given: str = "people > 0") -> float:
        rows = smoking.query(given)
        return float(rows.query(event)["people"].sum() / rows["people"].sum())

    expected = sum(
        share(f"tar == '{tar}'", "smokes == 'yes'")
        * share("cancer == 'yes'", f"tar == '{tar}' and smokes == '{smokes}'")
        * share(f"smokes == '{smokes}'")
        for tar in ("no", "yes")
        for smokes in ("no", "yes")
    )
    learned = bounds(smoking, **JOB).distribution
    assert learned.probability({"cancer": "yes"}, do="yes") == pytest.approx(expected, abs=0.002)
    assert sum(learned.probabilities([{"tar": 0}, {"tar": 1}], do={"smokes": 0})) == pytest.approx(1)
    assert learned.sample(20_000, do=True)["cancer"].mean() == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("labels", [("01", "02"), ("=1+1", "NA?"), ("a,b", 'c "d"')])
def test_samples_are_equal_and_keep_their_labels(
    service: Service, smoking: pd.DataFrame, labels: tuple[str, str]
) -> None:
    smoking["tar"] = pd.Categorical.from_codes((smoking["tar"] == "yes").astype(int), pd.Index(labels))
    # More rows than one block holds.
    local, remote = (
        run(smoking, **JOB).distribution.sample(140_000, do=1, seed=3) for run in (cb.bounds, service.client().bounds)
    )
    pd.testing.assert_frame_equal(local, remote)
    assert set(local["tar"]) == set(labels)


def test_mistakes_name_their_keyword(bounds: Any, smoking: pd.DataFrame, farms: pd.DataFrame) -> None:
    learned = bounds(smoking, **JOB).distribution
    with pytest.raises(ValueError, match="^do.smokes: "):
        learned.probability({"cancer": 1}, do="often")
    with pytest.raises(ValueError, match="^rows: "):
        learned.sample(-1, do=1)
    with pytest.raises(ValueError, match="^estimand: "):
        _ = bounds(farms, **FARM_JOB).distribution
