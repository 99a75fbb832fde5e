"""The package as a guest in someone's process."""

import io
import json
import multiprocessing
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import causal_bounds as cb
import pandas as pd
import pytest
from causal_bounds import _call, _native
from causal_bounds._data import source
from conftest import FARM_JOB, serving


class ImpatientTerminal(io.StringIO):
    """Its user presses Ctrl-C on seeing the bar drawn again."""

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        written = super().write(text)
        if "%" in text and self.getvalue().count("%") == 2:
            signal.raise_signal(signal.SIGINT)
        return written


def interrupt(run: Any, data: pd.DataFrame, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_call, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", ImpatientTerminal())
    with pytest.raises(KeyboardInterrupt):
        run(data, **FARM_JOB)


def test_ctrl_c_stops_a_local_job(farms: pd.DataFrame, monkeypatch: pytest.MonkeyPatch) -> None:
    endless = Mock(wait=lambda: None, progress=lambda: 0.5)
    monkeypatch.setattr(_native, "Job", lambda *_: endless)
    interrupt(cb.bounds, farms, monkeypatch)
    endless.stop.assert_called()


def test_a_job_runs_beside_python_and_obeys_stop(farms: pd.DataFrame) -> None:
    data = source(farms.sample(2_000_000, replace=True, random_state=0))
    job = _native.Job(data, _native.request(json.dumps(FARM_JOB)), "{}")
    job.stop()
    with pytest.raises(RuntimeError, match="stopped"):
        _call.follow(job, progress=False)


def test_ctrl_c_cancels_a_remote_job(farms: pd.DataFrame, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with serving(tmp_path, "--workers", "0") as idle:
        interrupt(idle.client().bounds, farms, monkeypatch)
        while [job["status"] for job in idle.listed("jobs")] == ["queued"]:
            time.sleep(0.05)
        [job] = idle.listed("jobs")
        with pytest.raises(cb.ServiceError, match="cancelled"):
            idle.client().result(job["id"], progress=False)


def test_a_forked_process_gives_the_same_result(farms: pd.DataFrame) -> None:
    here = cb.bounds(farms, **FARM_JOB)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        there = pool.apply_async(cb.bounds, [farms], FARM_JOB).get(timeout=120)
    assert there.to_dict() == here.to_dict()


def test_importing_loads_no_large_library() -> None:
    code = "import sys, causal_bounds; print(*{'pandas', 'pyarrow', 'numpy', 'requests', 'tqdm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
