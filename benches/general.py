"""Answers on simulated graphs with known effects, through HTTP.

    python3 benches/general.py [MODEL ...] [--methods auto generative] [--seeds 3] [--rows 5000]

Each model runs in a linear and a non-linear form, at five interventions. The range judged is the interval
when there is one, else the bounds. Widths and errors are in standard deviations of the outcome. "Error" is
the mean distance of the range's middle from the truth, to set beside that of the confounded regression.
"""

import argparse
from itertools import product

import numpy as np
from general_models import MODELS, simulated
from harness import ends, print_header, print_row, serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"any of {', '.join(MODELS)}")
    parser.add_argument("--methods", nargs="+", default=["auto", "generative"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=5000)
    options = parser.parse_args()
    names = ["model", "form", "method", "status", "holds the truth", "median width", "widest"]
    print_header([*names, "error", "regression's", "CPU s"])
    with serving() as service:
        for method, name, is_linear in product(options.methods, options.models or MODELS, (True, False)):
            held, widths, errors, naive, statuses, seconds = [], [], [], [], set(), 0.0
            for seed in range(options.seeds):
                case, regression = simulated(MODELS[name], is_linear, options.rows, seed)
                before = service.cpu_seconds()
                result = service.result(case.file, case.job | {"method": {"type": method}})
                seconds += (service.cpu_seconds() - before) / options.seeds
                effects = result["effects"]
                lower, upper = np.array([ends(e, "interval" if e.get("interval") else "bounds") for e in effects]).T
                statuses |= {effect["status"] for effect in effects}
                held += list((lower <= case.truth) & (case.truth <= upper))
                widths += list((upper - lower) / case.outcome_deviation)
                with np.errstate(invalid="ignore"):
                    errors += list(abs((lower + upper) / 2 - case.truth) / case.outcome_deviation)
                naive += list(abs(regression - case.truth) / case.outcome_deviation)
            form, status = "linear" if is_linear else "non-linear", ", ".join(sorted(statuses))
            figures = [np.median(widths), np.max(widths), np.mean(errors), np.mean(naive), seconds]
            print_row([name, form, result["method"], status, f"{sum(held)}/{len(held)}", *map(float, figures)])


if __name__ == "__main__":
    main()
