"""Data with known effects, and services of the tests' own on free ports."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import causal_bounds as cb
import numpy as np
import pandas as pd
import pytest
import requests

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
PROGRAM = os.environ.get("CAUSAL_BOUNDS_PROGRAM", str(ROOT / "target/release/causal-bounds"))
FARM_JOB: dict[str, Any] = {"treatments": "fertiliser", "outcome": "harvest", "instruments": "voucher"}
FRONT_DOOR = "smokes -> tar -> cancer; smokes <-> cancer"


@dataclass
class Service:
    url: str
    key: str

    def client(self) -> cb.Client:
        return cb.Client(self.url, self.key)

    def call(self, method: str, path: str) -> requests.Response:
        reply = requests.request(method, f"{self.url}/v1/{path}", headers={"Authorization": f"Bearer {self.key}"})
        reply.raise_for_status()
        return reply

    def listed(self, kind: str) -> list[dict[str, Any]]:
        return list(self.call("GET", f"{kind}?limit=200").json()["items"])


@contextmanager
def serving(folder: Path, *flags: str) -> Iterator[Service]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    database = ["--database", f"sqlite://{folder}/test.db"]
    key = subprocess.check_output([PROGRAM, "keys", *database, "create", "tests"], text=True).strip()
    with subprocess.Popen([PROGRAM, "serve", *database, "--listen", address, "--log", "error", *flags]) as process:
        try:
            while not is_ready(address):
                assert process.poll() is None, "the service did not start"
                time.sleep(0.05)
            yield Service(f"http://{address}", key)
        finally:
            process.kill()


def is_ready(address: str) -> bool:
    try:
        return requests.get(f"http://{address}/readyz").ok
    except requests.ConnectionError:
        return False


@pytest.fixture(scope="session")
def service(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    with serving(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture
def fresh_service(tmp_path: Path) -> Iterator[Service]:
    with serving(tmp_path) as running:
        yield running


@pytest.fixture(params=["local", "remote"])
def bounds(request: pytest.FixtureRequest) -> Any:
    """The call, in each place where it runs."""
    return cb.bounds if request.param == "local" else request.getfixturevalue("service").client().bounds


@pytest.fixture
def farms() -> pd.DataFrame:
    return pd.read_csv(EXAMPLES / "fertiliser.csv")


@pytest.fixture
def people() -> pd.DataFrame:
    """Each unit of `dose` adds 2 to `score`, and `took` adds 1. `site` confounds them, in no order."""
    rng, rows = np.random.default_rng(1), 800
    site, offered, age = rng.integers(0, 6, rows), rng.random(rows) < 0.5, rng.normal(40, 10, rows)
    shift = np.array([0, 3, -2, 4, -3, 1])[site]
    dose = shift + offered + rng.normal(size=rows)
    took = rng.random(rows) < 0.15 + 0.6 * offered
    return pd.DataFrame(
        {
            "site": pd.Categorical(site),
            "wave": rng.integers(0, 20, rows),
            "married": rng.random(rows) < 0.5,
            "offered": offered,
            "age": np.where(rng.random(rows) < 0.05, np.nan, age),
            "dose": dose,
            "took": took,
            "score": 40 + 2 * dose + took + 3 * shift + 0.1 * age + rng.normal(size=rows),
        }
    )
