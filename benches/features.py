"""Times every feature, from upload to result through HTTP, as one `run` command, and in Python.

    python3 benches/features.py [WORD ...]

Each time stands beside a floor: pandas merely reading the same file, or for a route without a file,
a round trip to /healthz. For a format, the HTTP time is that of the upload alone. Memory is the service's
peak. Python starts from a data frame, and is timed if `causal_bounds` is installed. Needs pandas, pyarrow and openpyxl.
"""

import gzip
import importlib.util
import io
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import BINARY, Json, Service, print_header, print_row, seconds, serving

Reader = Callable[[io.BytesIO], object]
# Only tables with covariates have these.
PANEL = ("firm", "year", "gappy", "size")


@cache
def study(rows: int, treatments: int = 1, covariates: int = 0, labels: int = 0) -> Any:
    """Instruments z, treatments x, a mediator m, covariates w and town, the binary d, b and v, and a gappy y."""
    rng = np.random.default_rng(rows + treatments)
    hidden, w = rng.gamma(4, 0.5, rows) - 2, rng.standard_normal((covariates, rows))
    shift = w.sum(0) / np.sqrt(max(covariates, 1))
    table: dict[str, Any] = {f"w{index}": values for index, values in enumerate(w)}
    if labels:
        town = rng.integers(0, labels, rows)
        table["town"], shift = np.char.add("t", town.astype(str)), shift + np.sin(town)
    for index in range(treatments):
        z = table[f"z{index}"] = rng.uniform(-2, 2, rows)
        table[f"x{index}"] = z + shift + hidden / 2 + rng.standard_normal(rows)
    table["m"] = table["x0"] + rng.standard_normal(rows)
    table["y"] = 2 * np.tanh(table["m"] / 2) + shift + hidden / 2 + rng.standard_normal(rows)
    table["d"] = (table["z0"] > 0).astype(int)
    table["b"], table["v"] = (table["d"] + hidden > 0.5).astype(int), (table["y"] > 0).astype(int)
    table["firm"], table["year"] = rng.integers(0, max(rows // 20, 2), rows), rng.integers(0, 20, rows)
    table["gappy"], table["size"] = np.where(hidden + table["b"] > -1, table["y"], np.nan), np.exp(table["y"] / 2)
    return pd.DataFrame(table if covariates else {name: table[name] for name in table if name not in PANEL}).round(5)


@cache
def csv(*shape: int) -> bytes:
    data = study(*shape)
    return bytes(data.to_csv(index=False).encode())


def job(treatments: int = 1, /, **fields: object) -> Json:
    design = {"type": "instrument", "instruments": [f"z{index}" for index in range(treatments)]}
    return {"design": design, "treatments": [f"x{index}" for index in range(treatments)], "outcome": "y"} | fields


def graph(text: str, treatment: str = "x0", /, **fields: object) -> Json:
    return job(design={"type": "graph", "graph": text}, **fields) | {"treatments": [treatment]}


@dataclass
class Case:
    name: str
    file: Callable[[], bytes]
    request: Json
    read: Reader = pd.read_csv
    is_upload_only: bool = False


def saved(write: Callable[[Any, io.BytesIO], object], rows: int) -> bytes:
    file = io.BytesIO()
    write(study(rows), file)
    return file.getvalue()


def formats() -> Iterator[Case]:
    kinds: list[tuple[str, Callable[[Any, io.BytesIO], object], Reader, int]] = [
        ("CSV", lambda t, f: f.write(csv(len(t))), pd.read_csv, 200_000),
        ("TSV", lambda t, f: t.to_csv(f, sep="\t", index=False), pd.read_table, 200_000),
        ("gzipped CSV", lambda t, f: f.write(gzip.compress(csv(len(t)), 1)), partial(pd.read_csv, compression="gzip"), 200_000),
        ("Parquet", lambda t, f: t.to_parquet(f), pd.read_parquet, 200_000),
        ("Stata", lambda t, f: t.to_stata(f, write_index=False), pd.read_stata, 200_000),
        ("JSON records", lambda t, f: t.to_json(f, orient="records"), pd.read_json, 200_000),
        ("JSON Lines", lambda t, f: t.to_json(f, orient="records", lines=True), partial(pd.read_json, lines=True), 200_000),
        ("Excel", lambda t, f: t.to_excel(f, index=False), pd.read_excel, 20_000),
    ]  # fmt: skip
    for name, write, read, rows in kinds:
        yield Case(f"upload {name}, {rows:,} rows", partial(saved, write, rows), job(), read, is_upload_only=True)


def sizes() -> Iterator[Case]:
    for rows in (100, 10_000, 500_000, 5_000_000):
        yield Case(f"default, {rows:,} rows", partial(csv, rows), job())
    for treatments in (3, 20):
        yield Case(f"{treatments} treatments, 20,000 rows", partial(csv, 20_000, treatments), job(treatments))
    shaped = job(3, assume={"monotone": {"x0": "increasing"}, "max_confounding": 0.8})
    yield Case("3 treatments, monotone", partial(csv, 10_000, 3), shaped)
    beliefs = {"monotone": {"x0": "increasing", "x1": "increasing"}, "outcome_range": [-4, 4]}
    yield Case("3 treatments, shapes that bind", partial(csv, 10_000, 3), job(3, assume=beliefs, versus={"x0": 0}))
    for count in (10, 200):
        request = job(covariates=[f"w{index}" for index in range(count)])
        yield Case(f"{count} covariates, 50,000 rows", partial(csv, 50_000, 1, count), request)
    labelled = partial(csv, 200_000, 1, 0, 1_000)
    yield Case("covariate of 1,000 labels, 200,000 rows", labelled, job(covariates=["town"]))
    yield Case("1,000 clusters, 200,000 rows", labelled, job(cluster="town"))
    yield Case("1,000 interventions", partial(csv, 10_000), job(at=[{"x0": x / 250} for x in range(-500, 500)]))


def questions() -> Iterator[tuple[str, Json]]:
    mediator, confounded = {"type": "mediator", "mediators": ["m"]}, {"type": "confounded"}
    contrast = {"at": [{"x0": 1}], "versus": {"x0": 0}}
    binary = {"design": {"type": "instrument", "instruments": ["d"]}, "treatments": ["b"], "outcome": "v", "versus": {"b": 0}}  # fmt: skip
    beliefs: Json = {
        "tolerance": 0.02, "max_confounding": 0.6, "outcome_range": [-6, 6], "monotone": {"x0": "increasing"},
        "max_slope": {"x0": 1.2}, "direct_effect": {"z0": 0.1},
    }  # fmt: skip
    for name, value in beliefs.items():
        yield name, job(assume={name: value}, versus={"x0": 0})
    yield "curvature (rejected)", job(assume={"curvature": {"x0": "convex"}})
    for response in ("polynomial", "spline"):
        yield f"{response} response", job(assume={"response": {"type": response}, "tolerance": 0.05})
    yield "flow first stage", job(method={"type": "convex", "first_stage": "flow"})
    for name, design, cause in (("mediator", mediator, "m"), ("confounded", confounded, "x0")):
        yield name, job(design=design, assume={"max_confounding": 0.6})
        yield (
            f"{name}, monotone",
            job(design=design, assume={"max_confounding": 0.6, "monotone": {cause: "increasing"}}),
        )
    yield "weights", job(weight="d", **contrast)
    yield "subgroup", job(covariates=["d"], given={"d": 1}, **contrast)
    yield "no_defiers", binary | {"assume": {"no_defiers": True}}
    yield "probability", job(outcome="v", estimand={"type": "probability", "value": 1})
    yield "binary treatment", binary | {"outcome": "y"}
    yield "discrete instrument", binary
    yield "benefit", binary | {"estimand": {"type": "benefit", "value": 1}}
    yield "distribution", DISTRIBUTION
    yield "graph, back door", graph("z0 -> x0; x0 -> y; z0 -> y")
    yield "graph, front door", graph("x0 -> m; m -> y; x0 <-> y")
    yield "graph, generative", graph("z0 -> x0; x0 -> y; x0 <-> y", method={"type": "generative"}, **contrast)
    for response in ("polynomial", "neural", "adaptive", "gaussian_process"):
        yield f"neural, {response}", job(method={"type": "neural"}, assume={"response": {"type": response}}, **contrast)
    yield "effect variance", job(estimand={"type": "effect_variance"}, **contrast)


def with_covariates() -> Iterator[Case]:
    plain = job(covariates=[f"w{index}" for index in range(5)])
    dose = plain | {"design": {"type": "adjustment"}, "at": [{"x0": 1}], "versus": {"x0": 0}}
    arms = dose | {"treatments": ["b"], "at": [{"b": 1}], "versus": {"b": 0}}
    compliers = arms | {
        "design": {"type": "instrument", "instruments": ["d"]},
        "estimand": {"type": "mean", "population": "compliers"},
    }
    panel = {"fixed_effects": ["firm", "year"], "cluster": ["firm", "year"]}
    sequence = {"type": "graph", "graph": "z0 -> {m y}; m -> {x0 y}; x0 -> y; m <-> y"}
    requests: dict[str, Json] = {
        "an instrument": plain,
        "an instrument, fixed effects": plain | panel,
        "two arms": arms,
        "two arms, the treated": arms | {"estimand": {"type": "mean", "population": "treated"}},
        "two arms, a risk ratio": arms | {"outcome": "v", "estimand": {"type": "mean", "scale": "ratio"}},
        "two arms, odds ratio": arms | {"assume": {"max_odds_ratio": 2}},
        "two arms, missing outcomes": arms | {"outcome": "gappy", "assume": {"missing_outcomes": "monotone"}},
        "two arms, by subgroup": arms | {"by": "d"},
        "two arms, fixed effects": arms | panel,
        "a dose": dose,
        "a dose, fixed effects": dose | panel,
        "a slope, in logarithms": plain
        | {"design": dose["design"], "outcome": "log(size)", "estimand": {"type": "slope"}},
        "compliers": compliers,
        "compliers, two instruments": compliers | {"design": {"type": "instrument", "instruments": ["d", "year"]}},
        "a front door": dose | {"design": {"type": "graph", "graph": "x0 -> m; m -> y; x0 <-> y"}},
        "a sequence": dose
        | {"design": sequence, "treatments": ["z0", "x0"], "at": [{"z0": 1, "x0": 1}], "versus": {"z0": 0, "x0": 0}},
    }
    for rows in (2_000, 20_000, 200_000):
        for name, request in requests.items():
            yield Case(f"5 covariates, {rows:,} rows: {name}", partial(csv, rows, 1, 5), request)


DISTRIBUTION = graph("d -> b; b -> v; d -> v", "b", estimand={"type": "distribution"}, outcome=None)


def median_seconds(work: Callable[[], object]) -> float:
    """After one run that warms up, and shows how many can be afforded."""
    first = seconds(work, 1)
    return seconds(work, 1 if first > 0.5 else 3 if first > 0.1 else 9)


def python_milliseconds(case: Case, file: bytes) -> float | str:
    if case.is_upload_only or not importlib.util.find_spec("causal_bounds"):
        return ""
    package, frame = importlib.import_module("causal_bounds"), case.read(io.BytesIO(file))
    warnings.simplefilter("ignore", package.ResultWarning)
    try:
        return 1e3 * seconds(lambda: package.bounds(frame, **case.request), 1)
    except package.InputError:
        return "needs libtorch"


def time_job(service: Service, case: Case) -> None:
    file = case.file()
    service.peak_megabytes()
    served = median_seconds(lambda: service.upload(file) if case.is_upload_only else service.result(file, case.request))
    memory = service.peak_megabytes()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_bytes(file)
        Path(folder, "job.json").write_text(json.dumps(case.request))
        command = partial(
            subprocess.run, [BINARY, "run", "job.json", "data"], cwd=folder, check=True, capture_output=True
        )
        by_command = seconds(command, 1)
    floor = median_seconds(lambda: case.read(io.BytesIO(file)))
    print_row(
        [
            case.name,
            1e3 * served,
            1e3 * by_command,
            python_milliseconds(case, file),
            memory,
            1e3 * floor,
            served / floor,
        ]
    )


def time_routes(service: Service) -> None:
    dataset = {"dataset": service.upload(csv(10_000))}
    curve, model = (f"/v1/jobs/{service.finish(request | dataset)['id']}" for request in (job(), DISTRIBUTION))
    chain = "; ".join(f"n{node} -> n{node + 1}" for node in range(999)) + "; n0 <-> n999"
    routes: list[tuple[str, str, Json | None]] = [
        ("poll", curve, None), ("list jobs", "/v1/jobs", None), ("plot", f"{curve}/plot.svg", None),
        ("result as CSV", f"{curve}/result.csv", None),
        ("identify, 1,000 nodes", "/v1/identify", {"graph": chain, "treatments": ["n0"], "outcomes": ["n999"]}),
        ("1,000 probabilities", f"{model}/probabilities", {"do": {"b": 1}, "events": [{"v": 1}] * 1_000}),
        ("100,000 samples", f"{model}/samples", {"do": {"b": 1}, "rows": 100_000, "seed": 0}),
    ]  # fmt: skip
    floor = seconds(partial(service.call, "/healthz"), 51)
    for name, path, body in routes:
        served = seconds(partial(service.call, path, body), 21)
        print_row([name, 1e3 * served, "", "", service.peak_megabytes(), 1e3 * floor, served / floor])


def main() -> None:
    def is_wanted(name: str) -> bool:
        return len(sys.argv) == 1 or any(word in name for word in sys.argv[1:])

    asked = (Case(name, partial(csv, 10_000), request) for name, request in questions())
    print_header(
        ["Feature (10,000 rows unless stated)", "HTTP ms", "CLI ms", "Python ms", "Peak MB", "Floor ms", "HTTP / floor"]
    )
    start = time.perf_counter()
    with serving() as service:
        started = time.perf_counter() - start
        bare = seconds(partial(subprocess.run, [BINARY, "--version"], check=True, capture_output=True))
        print_row(
            [
                "start-up (floor: `--version`)",
                1e3 * started,
                "",
                "",
                service.peak_megabytes(),
                1e3 * bare,
                started / bare,
            ]
        )
        if is_wanted("routes"):
            time_routes(service)
    for case in (*asked, *formats(), *sizes(), *with_covariates()):
        if is_wanted(case.name):
            # A new service for each, so that memory kept from one job is not charged to the next.
            with serving() as service:
                time_job(service, case)
            study.cache_clear()


if __name__ == "__main__":
    main()
