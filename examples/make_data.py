"""Simulates the example datasets. Each has a known true effect."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
random = np.random.default_rng(0)


def fertiliser(farms: int) -> pd.DataFrame:
    """Poor soil gets more fertiliser. True mean harvest at f kg: 2 + 0.04 f - 0.0001 f² tonnes."""
    voucher = random.uniform(0, 100, farms).round()
    rainfall = random.normal(600, 80, farms).round()
    soil = random.uniform(-1.7, 1.7, farms)
    kg = (50 + 0.8 * voucher - 22 * soil + random.uniform(-12, 12, farms)).round()
    tonnes = 2 + 0.04 * kg - 0.0001 * kg**2 + 0.002 * (rainfall - 600) + 0.6 * soil + random.normal(0, 0.3, farms)
    return pd.DataFrame({"voucher": voucher, "rainfall": rainfall, "fertiliser": kg, "harvest": tonnes})


def trial(patients: int) -> pd.DataFrame:
    """Frail patients refuse the drug more often. It truly raises recovery by 0.3."""
    frail = random.random(patients) < 0.4
    offered = random.random(patients) < 0.5
    treated = random.random(patients) < np.where(offered, 0.95 - 0.35 * frail, 0.05)
    recovered = random.random(patients) < 0.55 + 0.3 * treated - 0.4 * frail
    return counted({"offered": offered, "treated": treated, "recovered": recovered})


def smoking(people: int) -> pd.DataFrame:
    """A gene drives smoking and cancer. Smoking acts through tar, and truly adds 0.7 * 0.2 to the risk."""
    gene = random.random(people) < 0.5
    smokes = random.random(people) < 0.2 + 0.6 * gene
    tar = random.random(people) < 0.1 + 0.7 * smokes
    cancer = random.random(people) < 0.05 + 0.2 * tar + 0.3 * gene
    return counted({"smokes": smokes, "tar": tar, "cancer": cancer})


def course(workers: int) -> pd.DataFrame:
    """The young and the schooled enrol more often. The course truly raises earnings by 1,500, or by 3,000 in a city."""
    age, schooling, city = (
        random.integers(20, 60, workers),
        random.integers(8, 19, workers),
        random.random(workers) < 0.5,
    )
    enrolled = random.random(workers) < 0.2 + 0.3 * (age < 30) + 0.03 * (schooling - 8)
    usual = 4000 + 1500 * schooling + 8000 * (age >= 30)
    earnings = (usual + enrolled * (1500 + 1500 * city) + random.normal(0, 3000, workers)).round(-1).astype(int)
    area = np.where(city, "city", "country")
    return pd.DataFrame(
        {"age": age, "schooling": schooling, "area": area, "course": 1 * enrolled, "earnings": earnings}
    )


def prices(states: int, years: int) -> pd.DataFrame:
    """Prices rise with demand, and with the tax. The true elasticity of sales is -0.8."""
    state, year = np.divmod(np.arange(states * years), years)
    level = random.normal(0, 0.2, states)[state] + 0.03 * year
    tax, demand = (1 + level + random.uniform(0, 1, len(state))).round(2), random.normal(0, 0.1, len(state))
    price = np.exp(1 + 0.3 * tax + level + demand + random.normal(0, 0.03, len(state))).round(2)
    sales = np.exp(8 - 0.8 * np.log(price) + level + demand + random.normal(0, 0.05, len(state))).round().astype(int)
    return pd.DataFrame({"state": state + 1, "year": 2010 + year, "tax": tax, "price": price, "sales": sales})


def counted(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    answers = pd.DataFrame({name: np.where(values, "yes", "no") for name, values in columns.items()})
    return answers.value_counts().sort_index().reset_index(name="people")


fertiliser(2000).to_csv(HERE / "fertiliser.csv", index=False, float_format="%.3g")
trial(4000).to_csv(HERE / "trial.csv", index=False)
smoking(10000).to_csv(HERE / "smoking.csv", index=False)
course(2000).to_csv(HERE / "course.csv", index=False)
prices(50, 10).to_csv(HERE / "prices.csv", index=False)
