"""A 100 MB CSV uploaded, parsed and stored, beside pandas reading the same file from disk."""

import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Service, print_header, print_row, seconds, serving, simulate, to_csv

SIZE = 100_000_000
ROWS = 200_000
ROUNDS = 11
PAUSE = 1.3
random = np.random.default_rng(0)


def survey() -> bytes:
    """Small whole numbers, amounts, labels and missing values."""
    columns = {f"answer{n}": random.integers(0, 2 + 9 * n, ROWS) for n in range(6)}
    amounts = {
        "wage": random.lognormal(7, 1, ROWS).round(2),
        "score": np.where(random.random(ROWS) < 0.1, np.nan, random.normal(size=ROWS).round(4)),
    }
    labels = {
        "region": random.choice(["north", "south", "east", "west"], ROWS),
        "union": random.choice(["yes", "no"], ROWS),
    }
    text = io.BytesIO()
    pd.DataFrame({**columns, **amounts, **labels}).to_csv(text, index=False)
    return text.getvalue()


FILES: dict[str, Callable[[], bytes]] = {
    "survey": survey,
    "9-digit floats": lambda: to_csv({f"x{n}": random.normal(size=ROWS) for n in range(8)}),
    "17-digit floats": lambda: simulate("iv-lin-2d-weak", ROWS),
}


def enlarged(sample: bytes) -> bytes:
    header, rows = sample.split(b"\n", 1)
    text = header + b"\n" + rows * (SIZE // len(rows) + 1)
    return text[: text.index(b"\n", SIZE) + 1]


def race(service: Service, text: bytes, path: Path) -> tuple[float, float]:
    ours = seconds(lambda: service.upload(text), 1)
    # SQLite folds its log into the main file after the reply. That must not slow pandas down.
    time.sleep(PAUSE)
    return ours, seconds(lambda: pd.read_csv(path), 1)


def main() -> None:
    print(f"pandas {pd.__version__}; seconds, the median of {ROUNDS} alternating runs")
    print_header(["100 MB of", "upload and store", "read_csv", "read_csv / upload"])
    for name, sample in FILES.items():
        text = enlarged(sample())
        with serving() as service, tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "data.csv"
            path.write_bytes(text)
            if service.json("/v1/datasets", text)["rows"] != len(pd.read_csv(path)):
                raise RuntimeError("the two readers disagree")
            ours, theirs = np.median([race(service, text, path) for _ in range(ROUNDS)], axis=0)
        print_row([name, ours, theirs, theirs / ours])


if __name__ == "__main__":
    main()
