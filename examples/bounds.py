"""A data frame in, a data frame of effects out, from a service. Needs `pip install ./python`."""

from pathlib import Path

import causal_bounds as cb
import pandas as pd

farms = pd.read_csv(Path(__file__).with_name("fertiliser.csv"))

# `cb.bounds` takes the same arguments, and needs no service.
result = cb.Client().bounds(
    farms, treatments="fertiliser", outcome="harvest", instruments="voucher", covariates="rainfall", versus=50
)
print(result.effects.to_csv(index=False), end="")
