"""Algorithm 1 of Padh et al. (2023) in plain PyTorch, one optimisation at a time: the baseline for the headline.

    pip install torch numpy
    python benches/pytorch_baseline.py

The networks, schedules and conditional Gaussian first stage are those of the paper's Appendix E. The job is
iv-lin-2d-weak with 10,000 rows. Its set-up and one solve for each side are timed on one thread; the whole job is the
set-up and 50 solves, for 5 interventions, 2 sides and 5 restarts.
"""

import io
import time
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from harness import simulate
from torch import Tensor, nn

SCENARIO, ROWS, SOLVES = "iv-lin-2d-weak", 10_000, 50
SUPPORT_POINTS, DRAWS, ROUNDS, STEPS, TOLERANCE, BASIS_SIZE = 100, 500, 150, 30, 0.2, 3


class Baseline(NamedTuple):
    """The width is at one standard deviation above the first treatment's mean. Both are in deviations of the outcome."""

    seconds: float
    width: float
    support_gap: float


def network(*sizes: int) -> nn.Sequential:
    layers = nn.Sequential()
    for inputs, outputs in pairwise(sizes):
        layers.extend([nn.Linear(inputs, outputs), nn.ReLU()])
    return layers[:-1]


def trained(net: nn.Sequential, inputs: Tensor, epochs: int, loss: Callable[[Tensor, Tensor], Tensor]) -> nn.Sequential:
    """`loss` takes the network's outputs and their row numbers."""
    optimiser = torch.optim.Adam(net.parameters(), lr=0.01)
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs)).split(512):
            optimiser.zero_grad()
            loss(net(inputs[rows]), rows).mean().backward()
            optimiser.step()
    return net.requires_grad_(False)


def regression(inputs: Tensor, target: Tensor, hidden: tuple[int, ...], epochs: int) -> nn.Sequential:
    net = network(inputs.shape[1], *hidden, 1)
    return trained(net, inputs, epochs, lambda fitted, rows: (fitted[:, 0] - target[rows]).square())


class Program:
    """What all the solves share."""

    def __init__(self, z: Tensor, x: Tensor, y: Tensor) -> None:
        def noise(stage: Tensor, rows: Tensor) -> Tensor:
            centre, log_scale = stage.chunk(2, 1)
            return (x[rows] - centre) * (-log_scale).exp()

        def deviance(stage: Tensor, rows: Tensor) -> Tensor:
            return noise(stage, rows).square() / 2 + stage[:, x.shape[1] :]

        first_stage = trained(network(z.shape[1], 64, 32, 16, 2 * x.shape[1]), z, 200, deviance)
        observed, support = torch.cat([z, x], 1), torch.randperm(len(y))[:SUPPORT_POINTS]
        moments = [regression(observed, y**power, (64, 32, 16), 200) for power in (1, 2)]
        self.basis = regression(x, y, (64, 64, BASIS_SIZE), 100)[:-2]
        self.noise, self.features = noise(first_stage(z[support]), support), self.basis(x[support])
        self.moments = torch.cat([moment(observed[support])[:, 0] for moment in moments])

    def least(self, sign: int, at: Tensor) -> tuple[float, float]:
        """The effect at which `sign` times it is least, by an augmented Lagrangian; and the largest gap left."""
        latents = self.noise.shape[1]
        mean, factor = network(latents, 16, 16, BASIS_SIZE), network(latents, 32, 32, BASIS_SIZE**2)
        optimiser = torch.optim.Adam([*mean.parameters(), *factor.parameters()], lr=0.001)
        multipliers, penalty, target = torch.zeros_like(self.moments), 10.0, self.basis(at)
        for _ in range(ROUNDS):
            for _ in range(STEPS):
                first = (mean(self.noise) * self.features).sum(1)
                lower = factor(self.noise).view(-1, BASIS_SIZE, BASIS_SIZE).tril()
                second = first.square() + (lower @ self.features[:, :, None]).square().sum((1, 2))
                excess = (torch.cat([first, second]) - self.moments).abs() - TOLERANCE
                effect = mean(torch.randn(DRAWS, latents)).mean(0) @ target
                cost = (multipliers + penalty * excess).relu().square().sum() / (2 * penalty * SUPPORT_POINTS)
                optimiser.zero_grad()
                (sign * effect + cost).backward()
                optimiser.step()
            multipliers, penalty = (multipliers + penalty * excess.detach()).relu(), min(4 * penalty, 5000)
        return effect.item(), TOLERANCE + excess.max().item()


def run() -> Baseline:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    table = np.genfromtxt(io.BytesIO(simulate(SCENARIO, ROWS, seed=1)), delimiter=",", names=True)

    def standardised(*names: str) -> Tensor:
        values = np.column_stack([table[name] for name in names])
        return torch.tensor((values - values.mean(0)) / values.std(0), dtype=torch.float32)

    start = time.process_time()
    program = Program(standardised("z1", "z2"), standardised("x1", "x2"), standardised("y")[:, 0])
    fitted = time.process_time()
    (lower, lower_gap), (upper, upper_gap) = (program.least(sign, torch.tensor([1.0, 0.0])) for sign in (1, -1))
    seconds = fitted - start + SOLVES * (time.process_time() - fitted) / 2
    return Baseline(seconds, upper - lower, max(lower_gap, upper_gap))


if __name__ == "__main__":
    print(run())
