"""Jobs that run on a service."""

from __future__ import annotations

import io
import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._call import Runner, follow, warned
from ._data import Data, Source, source
from ._distribution import Distribution
from ._errors import InputError, ServiceError
from ._keywords import Json, encode
from ._result import Result

if TYPE_CHECKING:
    import pandas as pd

    from ._http import Connection


@dataclass
class Upload:
    lock: threading.Lock = field(default_factory=threading.Lock)
    dataset: Json | None = None


# By service, key, reading options and content, so that every client in the process shares them.
_uploads: dict[tuple[str, str, str, bytes], Upload] = {}


class Client(Runner):
    """A service, which runs the same jobs as `bounds` and also has the neural and generative methods.

    Args:
        url: Default: $CAUSAL_BOUNDS_URL, or else http://127.0.0.1:8080.
        key: An API key. Default: $CAUSAL_BOUNDS_KEY.
        retries: How often to repeat a request when the service is busy or cannot be reached.
    """

    def __init__(self, url: str | None = None, key: str | None = None, *, retries: int = 8) -> None:
        from ._http import Connection

        self.url = (url or os.environ.get("CAUSAL_BOUNDS_URL") or "http://127.0.0.1:8080").rstrip("/")
        self._key = (os.environ.get("CAUSAL_BOUNDS_KEY", "") if key is None else key).strip()
        self._service = Connection(self.url, self._key, retries)

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def upload(self, data: Data, *, read: Mapping[str, Any] | None = None) -> str:
        """Stores data on the service. Its id may stand for it in any process: `bounds(dataset=ID, ...)`."""
        return str(self._dataset(source(data), _native.read_options(encode("read", read or {})))["id"])

    def result(self, job: str, *, progress: bool | None = None) -> Result:
        """Waits for a job that was submitted earlier, by its id. Ctrl-C ends the wait and leaves the job running."""
        return warned(self._finish(RemoteJob(self._service, {"id": job, "status": "queued"}), [], progress))

    def _run(self, data: Source | None, request: str, options: str, progress: bool | None) -> Result:
        from uuid import uuid4

        body, notes = json.loads(request), []
        if data is not None:
            dataset = self._dataset(data, options)
            body["dataset"], notes = dataset["id"], dataset["notes"]
        job = self._service.json("POST", "jobs", json=body, headers={"Idempotency-Key": str(uuid4())})
        return self._finish(OwnJob(self._service, job), notes, progress)

    def _dataset(self, data: Source, options: str) -> Json:
        """Uploads the data, unless this process has done so and the service still has it."""
        from hashlib import sha256

        with data.open("rb") if isinstance(data, Path) else io.BytesIO(data.to_ipc()) as content:
            digest = sha256()
            while block := content.read(1 << 20):
                digest.update(block)
            upload = _uploads.setdefault((self.url, self._key, options, digest.digest()), Upload())
            with upload.lock:
                if upload.dataset is None or not self._service.has(f"datasets/{upload.dataset['id']}"):
                    content.seek(0)
                    upload.dataset = self._service.json("POST", "datasets", data=content, params=json.loads(options))
                return upload.dataset

    def _finish(self, running: RemoteJob, notes: list[str], progress: bool | None) -> Result:
        job = follow(running, progress)
        request = job["request"]
        is_learned = request["estimand"]["type"] == "distribution"
        learned = RemoteDistribution(self._service, job["id"], request) if is_learned else None
        return Result(json.dumps(request), json.dumps(job["result"]), notes, learned, job["id"])


class RemoteJob:
    def __init__(self, service: Connection, job: Json) -> None:
        self._service, self._job, self._path = service, job, f"jobs/{job['id']}"

    def wait(self) -> Json | None:
        from ._http import refusal

        try:
            job = self._job = self._service.json("GET", self._path, params={"wait": 1})
        except ServiceError as error:
            if error.status in (401, 404):
                raise
            hint = f"the job may still be running: `result({self._job['id']!r})` waits for it again"
            raise ServiceError(f"{error}; {hint}", error.status) from error
        if job["status"] == "failed":
            raise refusal(job["error"]["status"], job["error"]["detail"])
        if job["status"] == "cancelled":
            raise ServiceError(f"job {job['id']} was cancelled")
        return job if job["status"] == "succeeded" else None

    def progress(self) -> float:
        return float(self._job["progress"]["fraction"])

    def stop(self) -> None:
        """It is someone else's to cancel."""


class OwnJob(RemoteJob):
    def stop(self) -> None:
        with suppress(ServiceError, InputError):
            self._service.hurried().send("POST", f"{self._path}/cancel")


class RemoteDistribution(Distribution):
    def __init__(self, service: Connection, job: str, request: Json) -> None:
        super().__init__(request["treatments"])
        self._service, self._path, self._dataset = service, f"jobs/{job}", request["dataset"]

    def _probabilities(self, do: str, events: str) -> list[float]:
        body = {"do": json.loads(do), "events": json.loads(events)}
        return list(self._service.json("POST", f"{self._path}/probabilities", json=body)["probabilities"])

    def _sample(self, do: str, rows: str, seed: str) -> pd.DataFrame:
        import pandas as pd

        body = {"do": json.loads(do), "rows": json.loads(rows), "seed": json.loads(seed)}
        text = self._service.send("POST", f"{self._path}/samples", json=body)
        cells = pd.read_csv(io.BytesIO(text), dtype=str, na_filter=False, skip_blank_lines=False)
        # CSV does not say whether 1 is a number or a label, but the dataset does.
        columns = self._service.json("GET", f"datasets/{self._dataset}")["columns"]
        numeric = {column["name"].lower() for column in columns if column["type"] == "numeric"}
        drawn = {}
        for heading, column in cells.items():
            name = _native.label(str(heading))
            places, levels = column.factorize()
            drawn[name] = pd.Index(levels).map(float if name.lower() in numeric else _native.label)[places]
        return pd.DataFrame(drawn)
