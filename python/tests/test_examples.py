"""What the README, the manual and the examples show does run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EXAMPLES, ROOT, Service


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_pages_python_runs(page: str, service: Service, tmp_path: Path) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    variables = os.environ | {"CAUSAL_BOUNDS_URL": service.url, "CAUSAL_BOUNDS_KEY": service.key}
    printed = subprocess.check_output([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, env=variables, text=True)
    assert "harvest" in printed
