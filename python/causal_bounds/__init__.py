"""Bounds on causal effects under hidden confounding, from a data frame.

`bounds` runs a job in this process and `Client(url).bounds` on a service. `identify` needs only a graph.
"""

from ._client import Client
from ._distribution import Distribution
from ._errors import DataWarning, InputError, ResultWarning, ServiceError
from ._local import bounds, identify
from ._native import VERSION as __version__
from ._result import Plot, Result

__all__ = [
    "Client",
    "DataWarning",
    "Distribution",
    "InputError",
    "Plot",
    "Result",
    "ResultWarning",
    "ServiceError",
    "__version__",
    "bounds",
    "identify",
]
