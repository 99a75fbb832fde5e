"""Our answers to well-known studies, beside the published ones.

    python3 benches/applied.py FOLDER

FOLDER holds the files named in STUDIES; a study whose file is absent is skipped.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from harness import Json, ends, number, print_header, print_row, serving

HOUSEHOLD = ["age", "inc", "educ", "fsize", "marr", "twoearn", "db", "pira", "hown"]
WORKER = ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]
SMOKER = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71"]
VILLAGER = ["age", "farmer_dar", "herder_dar", "pastvoted", "hhsize_darfur", "female"]


class Study(NamedTuple):
    name: str
    file: str
    request: Json
    references: list[str]
    """For each effect: the published figure, or a peer's on the same rows, with its standard error in brackets."""


def job(treatment: str, outcome: str, population: str = "all", instrument: str | None = None, **fields: object) -> Json:
    design = {"type": "instrument", "instruments": [instrument]} if instrument else {"type": "adjustment"}
    roles = {"design": design, "treatments": [treatment], "outcome": outcome, "sensitivity": False}
    contrast = {"at": [{treatment: 1}], "versus": {treatment: 0}}
    return roles | contrast | {"estimand": {"type": "mean", "population": population}} | fields


def examiners(instrument: str, **fields: object) -> Json:
    return job("dallowed", "ln_total_patents_appl", "compliers", instrument, fixed_effects=["ind_year"], **fields)


ELASTICITY: Json = {"estimand": {"type": "slope", "population": "compliers"}, "at": None, "versus": None}
STUDIES = [
    Study(
        "401(k) eligibility (Chernozhukov et al. 2018)",
        "sipp401k.csv.gz",
        job("e401", "net_tfa", covariates=HOUSEHOLD),
        ["7,936; DoubleML 8,072 (1,114)"],
    ),
    Study(
        "401(k) eligibility",
        "sipp401k.csv.gz",
        job("e401", "net_tfa", covariates=HOUSEHOLD, by="marr"),
        ["DoubleML 6,382 (1,341)", "DoubleML 9,177 (1,620)"],
    ),
    Study(
        "401(k) participation, compliers",
        "sipp401k.csv.gz",
        job("p401", "net_tfa", "compliers", "e401", covariates=HOUSEHOLD),
        ["DoubleML 11,920 (1,607)"],
    ),
    Study(
        "Job training, the treated (LaLonde 1986)",
        "nsw_cps.csv.gz",
        job("treat", "re78", "treated", covariates=WORKER),
        ["1,794 in the experiment"],
    ),
    Study(
        "Quitting smoking (Hernán and Robins)",
        "nhefs.csv.gz",
        job("qsmk", "wt82_71", covariates=SMOKER),
        ["3.50, from 2.47 to 4.53"],
    ),
    Study(
        "Violence in Darfur (Hazlett 2019)",
        "darfur.csv",
        job("directlyharmed", "peacefactor", "overlap", covariates=VILLAGER, fixed_effects=["village"]),
        ["0.0973 (0.0233)"],
    ),
    Study(
        "Cigarette demand (Stock and Watson)",
        "cigarettes.csv",
        job("lrprice", "lpacks", instrument="salestax", covariates=["lrincome"], fixed_effects=["state", "year"])
        | ELASTICITY
        | {"cluster": "state"},
        ["-0.938 (0.206)"],
    ),
    Study(
        "Patents, by leniency (Farre-Mensa, Hegde and Ljungqvist 2020)",
        "patent_examiners.csv.gz",
        examiners("lenience", cluster="examiner"),
        ["2SLS 0.451 (0.038)"],
    ),
    Study("Patents, by examiner", "patent_examiners.csv.gz", examiners("examiner"), ["UJIVE 0.323 (0.08)"]),
    Study(
        "Small classes with attrition (Project STAR)",
        "star.csv.gz",
        job("small", "math3", assume={"missing_outcomes": "monotone"}),
        ["Lee's bounds 1.472 to 8.278"],
    ),
]


def span(effect: Json, field: str) -> str:
    lower, upper = map(number, ends(effect, field))
    return lower if lower == upper else f"{lower} to {upper}"


def main(folder: Path) -> None:
    print_header(["Study", "Reference", "Our bounds", "Our 95% interval"])
    with serving() as service:
        for study in STUDIES:
            if not (folder / study.file).exists():
                print_row([study.name, f"skipped: no {study.file}", "", ""])
                continue
            effects = service.result((folder / study.file).read_bytes(), study.request)["effects"]
            for effect, reference in zip(effects, study.references, strict=True):
                group = "".join(f", {name} = {value:g}" for name, value in effect.get("group", {}).items())
                print_row([study.name + group, reference, span(effect, "bounds"), span(effect, "interval")])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
