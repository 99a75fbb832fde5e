"""Runs the example job through the package that openapi-python-client wrote to ./generated."""

import json
import os
import sys
from pathlib import Path

from generated import AuthenticatedClient
from generated.api.datasets import upload_dataset
from generated.api.jobs import get_job, submit_job
from generated.models import JobStatus, Request
from generated.types import File

examples = Path(sys.argv[1])
client = AuthenticatedClient(os.environ["CAUSAL_BOUNDS_URL"], os.environ["CAUSAL_BOUNDS_KEY"])
with (examples / "fertiliser.csv").open("rb") as data:
    dataset = upload_dataset.sync(client=client, body=File(data))
request = json.loads((examples / "fertiliser.json").read_text())
job = submit_job.sync(client=client, body=Request.from_dict({**request, "dataset": dataset.id}))
job = get_job.sync(job.id, client=client, wait=60)
assert job.status == JobStatus.SUCCEEDED, job
for effect in job.result.effects:
    print(effect.interval.lower, effect.interval.upper)
