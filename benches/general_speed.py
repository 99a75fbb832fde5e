"""A five-intervention generative job through HTTP, beside Appendix B in plain PyTorch: CPU time.

    python3 benches/general_speed.py [--steps 60]

The data are iv-lin-2d-strong with 10,000 rows. The baseline has the paper's sizes: affine coupling flows,
a Gaussian MMD of 1,000 generated points against 1,000 rows with a slack of 0.02, and 150 rounds of 30 steps
for each side of each intervention. It is timed on `--steps` steps. Both sides run one restart.
"""

import argparse
import time

import numpy as np
import torch
from harness import Array, ends, print_header, print_row, serving
from reproduce_cases import read, scenario
from torch import Tensor, nn

POINTS, SLACK, ROUNDS, STEPS_PER_ROUND, HIDDEN = 1000, 0.02, 150, 30, 32


class Flow(nn.Module):
    """Conditional affine couplings that move each coordinate in turn."""

    def __init__(self, size: int, context: int) -> None:
        super().__init__()
        self.couplings = nn.ModuleList(
            nn.Sequential(nn.Linear(size - 1 + context, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2)) for _ in range(2)
        )

    def forward(self, values: Tensor, context: Tensor) -> Tensor:
        for coupling in self.couplings:
            shift, log_scale = coupling(torch.cat([values[:, 1:], context], 1)).chunk(2, 1)
            values = torch.cat([values[:, 1:], values[:, :1] * log_scale.clamp(-5, 3).exp() + shift], 1)
        return values


def mmd(model: Tensor, data: Tensor) -> Tensor:
    def mean_kernel(a: Tensor, b: Tensor) -> Tensor:
        return torch.exp(-torch.cdist(a, b).square() / (2 * a.shape[1])).mean()

    return mean_kernel(model, model) - 2 * mean_kernel(model, data) + mean_kernel(data, data)


def seconds_per_step(table: dict[str, Array], steps: int) -> float:
    """Searches for the least mean outcome with both treatments at their means."""
    torch.set_num_threads(1)
    data = torch.tensor(np.column_stack([table[name] for name in ("z1", "z2", "x1", "x2", "y")]), dtype=torch.float32)
    data = (data - data.mean(0)) / data.std(0)
    treatments, outcome = Flow(2, 2), Flow(1, 2)
    optimiser = torch.optim.Adam([*treatments.parameters(), *outcome.parameters()], 1e-3)
    multiplier, penalty, times = 0.0, 10.0, []
    for step in range(1, steps + 1):
        start = time.process_time()
        z, noise = data[torch.randint(len(data), (POINTS,)), :2], torch.randn(POINTS, 2)
        x = treatments(noise, z)
        generated = torch.cat([z, x, outcome(noise[:, :1], x)], 1)
        excess = mmd(generated, data[torch.randint(len(data), (POINTS,))]) - SLACK
        force = torch.relu(multiplier + penalty * excess)
        loss = outcome(noise[:, :1], torch.zeros(POINTS, 2)).mean() + force.square() / (2 * penalty)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % STEPS_PER_ROUND == 0:
            multiplier, penalty = force.item(), penalty * 1.08
        times.append(time.process_time() - start)
    return float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=60)
    case = scenario("iv-lin-2d-strong", seed=0)
    step = seconds_per_step(read(case.file), parser.parse_args().steps)
    baseline = step * ROUNDS * STEPS_PER_ROUND * 2 * len(case.truth)
    with serving() as service:
        before = service.cpu_seconds()
        result = service.result(case.file, case.job | {"method": {"type": "generative"}})
        seconds = service.cpu_seconds() - before
    lower, upper = np.array([ends(effect, "bounds") for effect in result["effects"]]).T
    held = np.sum((lower <= case.truth) & (case.truth <= upper))
    print_header(["job", "CPU s", "times less", "holds the truth", "median width, sd"])
    print_row([f"PyTorch, {1000 * step:.1f} ms a step", baseline, 1, "", ""])
    width = float(np.median(upper - lower) / case.outcome_deviation)
    print_row(["generative", seconds, baseline / seconds, f"{held}/{len(lower)}", width])


if __name__ == "__main__":
    main()
