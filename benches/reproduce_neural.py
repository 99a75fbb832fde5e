"""The paper's experiments with its own algorithm, beside the convex method."""

from harness import Json
from reproduce_cases import TRUTHS, Row


def neural(response: Json | None = None, **settings: object) -> Json:
    return {"method": {"type": "neural", **settings}, "assume": {"response": response or {"type": "auto"}}}


LINE: Json = {"type": "polynomial", "degree": 1}
CONVEX: Json = {"method": {"type": "convex"}}
# The convex method solves the audit's constraint alone, so its width is the most that a search can reach.
CONVEX_WITH_TOLERANCE = CONVEX | {"assume": {"response": {"type": "polynomial"}, "tolerance": 0.2}}
PAIR = ["iv-lin-2d-weak", "iv-lin-2d-strong"]

ROWS = [
    Row("scenarios", "neural", list(TRUTHS), neural()),
    Row("scenarios", "convex", list(TRUTHS), CONVEX),
    Row("scenarios", "convex, tolerance 0.2", list(TRUTHS), CONVEX_WITH_TOLERANCE),
    Row("audit", "with the audit", list(TRUTHS), neural()),
    Row("audit", "without", list(TRUTHS), neural(audit=False)),
    *(Row("norms", norm, ["iv-lin-2d-weak", "iv-quad-2d-weak"], neural(norm=norm)) for norm in ("sup", "l2")),
    *(Row("responses", kind, PAIR, neural({"type": kind})) for kind in ("polynomial", "neural", "adaptive")),
    # A scenario's name describes its confounding: the weakly confounded one has the strong instrument.
    Row("instruments", "strong instrument", ["iv-quad-1d-weak"], neural()),
    Row("instruments", "weak instrument", ["iv-quad-1d-strong"], neural()),
    Row("yeast", "neural", ["yeast"], neural(LINE, support_points=112)),
]
