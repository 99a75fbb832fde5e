"""Appendix B's general program beside the clustered one that the paper's main text uses."""

from reproduce_cases import Row
from reproduce_neural import CONVEX, neural

CASE = ["iv-lin-2d-strong"]

ROWS = [
    Row("general", "general (generative)", CASE, {"method": {"type": "generative"}}),
    Row("general", "clustered (neural)", CASE, neural()),
    Row("general", "convex", CASE, CONVEX),
]
