"""A service gives what this process does, from one upload, through lost replies."""

import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import causal_bounds as cb
import pandas as pd
import pytest
import requests
from conftest import FARM_JOB, Service

DOSE: dict[str, Any] = {"treatments": "dose", "outcome": "score", "covariates": ["site", "age"]}
TOOK: dict[str, Any] = DOSE | {"treatments": "took", "at": True, "versus": False}
JOBS: dict[str, dict[str, Any]] = {
    "instrument": DOSE | {"instruments": "offered"},
    "binary": TOOK | {"instruments": "offered", "cluster": "wave"},
    "confounded": DOSE | {"at": [1, 2], "versus": 0, "assume": {"max_confounding": 0.1}},
    "adjustment": TOOK | {"design": "adjustment", "estimand": {"population": "treated"}},
    "slope": DOSE | {"design": "adjustment", "estimand": "slope", "outcome": "log(score)"},
    "panel": DOSE | {"instruments": "offered", "fixed_effects": "wave", "cluster": ["wave", "site"], "at": 1},
    "groups": TOOK | {"design": "adjustment", "by": "married"},
    "mediator": {"treatments": "age", "mediators": "dose", "outcome": "score", "at": 40},
    "graph": {"treatments": "dose", "outcome": "score", "graph": "site -> dose -> score; site -> score", "at": 1},
    "discrete": {"treatments": "took", "outcome": "married", "instruments": "offered", "versus": 0},
}


@pytest.mark.parametrize("job", JOBS)
def test_local_and_remote_results_are_equal(service: Service, people: pd.DataFrame, job: str) -> None:
    local, remote = cb.bounds(people, **JOBS[job]), service.client().bounds(people, **JOBS[job])
    assert local.to_dict() == remote.to_dict() == service.call("GET", f"jobs/{remote.job}").json()["result"]
    assert local.request == remote.request
    assert local._repr_html_() == remote._repr_html_()
    assert local.plot().svg == service.call("GET", f"jobs/{remote.job}/plot.svg").content.decode()


def test_a_service_has_the_neural_method(service: Service, farms: pd.DataFrame) -> None:
    method = {"type": "neural", "restarts": 1, "rounds": 3, "steps_per_round": 3}
    assert service.client().bounds(farms, **FARM_JOB, at=70, method=method).to_dict()["method"] == "neural"


def test_a_frame_is_uploaded_once(fresh_service: Service, farms: pd.DataFrame) -> None:
    def run(at: float) -> cb.Result:
        return fresh_service.client().bounds(farms.copy(), **FARM_JOB, at=at)

    with ThreadPoolExecutor(3) as pool:
        before, *_ = pool.map(run, [60, 70, 80])
    [dataset] = fresh_service.listed("datasets")

    fresh_service.call("DELETE", f"datasets/{dataset['id']}")
    assert run(60).to_dict() == before.to_dict()

    farms.loc[0, "harvest"] = 6.5
    assert run(60).to_dict() != before.to_dict()
    assert len(fresh_service.listed("datasets")) == 2


def test_ids_stand_for_data_and_jobs(service: Service, farms: pd.DataFrame) -> None:
    client = service.client()
    result = client.bounds(dataset=client.upload(farms), **FARM_JOB)
    assert result.job is not None
    assert client.result(result.job).to_dict() == cb.bounds(farms, **FARM_JOB).to_dict()
    with pytest.raises(ValueError, match="^dataset: .*Client"):
        cb.bounds(dataset=client.upload(farms), **FARM_JOB)


def test_the_environment_gives_url_and_key(
    service: Service, farms: pd.DataFrame, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("CAUSAL_BOUNDS_URL", service.url + "/")
    monkeypatch.setenv("CAUSAL_BOUNDS_KEY", service.key + "\n")
    assert repr(cb.Client()) == f"Client('{service.url}')"
    assert cb.Client().bounds(farms, **FARM_JOB).job
    with pytest.raises(cb.ServiceError, match="key") as refused:
        cb.Client(key="wrong").bounds(farms, **FARM_JOB)
    assert refused.value.status == 401


def test_a_job_that_fails_on_its_rows_is_a_value_error(bounds: Any, farms: pd.DataFrame) -> None:
    apart = farms.assign(harvest=farms["harvest"][::2], voucher=farms["voucher"][1::2])
    with pytest.raises(ValueError, match="missing|row"):
        bounds(apart, **FARM_JOB)


def test_an_absent_service_is_named(farms: pd.DataFrame) -> None:
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(cb.ServiceError, match=url):
            cb.Client(url, retries=1).bounds(farms, **FARM_JOB)


@pytest.fixture
def bad_proxy(fresh_service: Service) -> Iterator[str]:
    """Under a prefix, it turns each request away once, then loses its reply once unless it is an upload."""
    tries: dict[str, int] = {}

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            tries[self.path] = tries.get(self.path, 0) + 1
            if tries[self.path] == 1:
                return self.send_error(503)
            url = fresh_service.url + self.path.removeprefix("/bounds")
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            reply = requests.request(self.command, url, data=body, headers=headers)
            if tries[self.path] > 2 or "datasets" in self.path:
                self.send_response(reply.status_code)
                self.end_headers()
                self.wfile.write(reply.content)

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/bounds"
        server.shutdown()


def test_retries_make_one_dataset_and_one_job(fresh_service: Service, bad_proxy: str, farms: pd.DataFrame) -> None:
    result = cb.Client(bad_proxy, fresh_service.key).bounds(farms, **FARM_JOB)
    assert result.to_dict() == cb.bounds(farms, **FARM_JOB).to_dict()
    assert len(fresh_service.listed("jobs")) == len(fresh_service.listed("datasets")) == 1
