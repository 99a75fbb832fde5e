"""What the benchmarks share: a service on a scratch database, timers and a table printer."""

import http.client
import importlib
import io
import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

ROOT = Path(__file__).resolve().parents[1]
BINARY = os.environ.get("CAUSAL_BOUNDS_BIN", str(ROOT / "target/release/causal-bounds"))
Json = dict[str, Any]
Array = npt.NDArray[Any]


class Service:
    """A running `serve` process."""

    def __init__(self, port: int, pid: int) -> None:
        self.port, self.pid = port, pid

    def call(self, path: str, body: Json | bytes | None = None) -> bytes:
        """GET, or POST when there is a body. Raises on any status but 2xx."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=3600)
        try:
            kind = "application/json" if isinstance(body, dict) else "application/octet-stream"
            data = json.dumps(body).encode() if isinstance(body, dict) else body
            connection.request("GET" if data is None else "POST", path, data, {"Content-Type": kind})
            reply = connection.getresponse()
            content = reply.read()
        finally:
            connection.close()
        if reply.status >= 300:
            raise RuntimeError(f"{path}: {reply.status} {content[:300]!r}")
        return content

    def json(self, path: str, body: Json | bytes | None = None) -> Json:
        reply: Json = json.loads(self.call(path, body))
        return reply

    def upload(self, file: bytes) -> str:
        return str(self.json("/v1/datasets", file)["id"])

    def finish(self, request: Json) -> Json:
        """Submits a job and returns it once it has succeeded."""
        job = self.json("/v1/jobs", request)
        while job["status"] in ("queued", "running"):
            job = self.json(f"/v1/jobs/{job['id']}?wait=30")
        if job["status"] != "succeeded":
            raise RuntimeError(f"job {job['status']}: {job.get('error')}")
        return job

    def result(self, file: bytes, request: Json) -> Json:
        """From upload to result."""
        result: Json = self.finish(request | {"dataset": self.upload(file)})["result"]
        return result

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        """The most resident memory since the last call."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def serving(*flags: str) -> Iterator[Service]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        command = [BINARY, "serve", "--listen", f"127.0.0.1:{port}", "--database", f"sqlite://{folder}/bench.db"]
        process = subprocess.Popen([*command, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        service = Service(port, process.pid)
        try:
            while True:
                try:
                    service.call("/healthz")
                    break
                except OSError:
                    if process.poll() is not None:
                        raise RuntimeError(f"the service did not start: {' '.join(command)}") from None
                    time.sleep(0.005)
            yield service
        finally:
            process.kill()
            process.wait()


def simulate(scenario: str, rows: int, seed: int = 0) -> bytes:
    command = [BINARY, "simulate", scenario, "--rows", str(rows), "--seed", str(seed)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def to_csv(columns: Mapping[str, Array]) -> bytes:
    text = io.BytesIO()
    np.savetxt(text, np.column_stack(list(columns.values())), "%.9g", ",", header=",".join(columns), comments="")
    return text.getvalue()


def to_arrow(columns: Mapping[str, Array]) -> bytes:
    arrow = importlib.import_module("pyarrow")
    table, sink = arrow.table(columns), arrow.BufferOutputStream()
    with arrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median wall time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def ends(effect: Json, field: str = "interval") -> tuple[float, float]:
    """An effect's two ends: infinite where open, NaN where there is no answer."""
    pair = effect.get(field)
    if pair is None:
        return np.nan, np.nan
    return -np.inf if pair["lower"] is None else pair["lower"], np.inf if pair["upper"] is None else pair["upper"]


def print_row(cells: Sequence[object]) -> None:
    """One row of a Markdown table."""
    shown = (number(cell) if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(shown) + " |", flush=True)


def print_header(names: Sequence[str]) -> None:
    print()
    print_row(names)
    print_row(["---"] * len(names))


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
