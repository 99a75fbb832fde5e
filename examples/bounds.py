"""A pandas data frame in, a data frame of effects out. Needs pandas and requests."""

import io
import json
import os
from pathlib import Path
from typing import Any

import pandas as pd
import requests

URL = os.environ.get("CAUSAL_BOUNDS_URL", "http://127.0.0.1:8080")
KEY = os.environ.get("CAUSAL_BOUNDS_KEY")


def call(method: str, path: str, **options: Any) -> requests.Response:
    headers = {"Authorization": f"Bearer {KEY}"} if KEY else {}
    reply = requests.request(method, URL + path, headers=headers, timeout=600, **options)
    if not reply.ok:
        raise RuntimeError(reply.json()["detail"])
    return reply


def bounds(data: pd.DataFrame, **request: Any) -> pd.DataFrame:
    """One row for each effect. `attrs` holds the assumptions and warnings."""
    dataset = call("POST", "/v1/datasets", data=data.to_csv(index=False).encode()).json()
    job = call("POST", "/v1/jobs", json={**request, "dataset": dataset["id"]}).json()
    while job["status"] in ("queued", "running"):
        job = call("GET", f"/v1/jobs/{job['id']}?wait=30").json()
    if job["status"] != "succeeded":
        raise RuntimeError(job["error"] or job["status"])
    effects = pd.read_csv(io.StringIO(call("GET", f"/v1/jobs/{job['id']}/result.csv").text))
    effects.attrs = {name: job["result"][name] for name in ("assumptions", "warnings")}
    return effects


if __name__ == "__main__":
    here = Path(__file__).parent
    farms = pd.read_csv(here / "fertiliser.csv")
    print(bounds(farms, **json.loads((here / "fertiliser.json").read_text())).to_csv(index=False), end="")
