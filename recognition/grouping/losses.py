"""What training minimises. `owners` holds each stroke's object, (batch, n)."""

import torch
from torch import Tensor
from torch.nn import functional


def run_loss(runs: Tensor, owners: Tensor) -> Tensor:
    """Minus the log-probability of the true cuts. The sum over all ways to cut is one triangular solve."""
    n = runs.shape[1]
    runs = runs.clamp(-40, 12).double()
    steps = functional.pad(runs.exp().triu(), (1, 0, 0, 1))  # from the cut before stroke i to the one after stroke j
    identity = torch.eye(n + 1, dtype=torch.float64)
    total = torch.linalg.solve_triangular(identity - steps, identity[:, n:], upper=True)[:, 0, 0]
    starts = functional.pad(owners.diff() != 0, (1, 0), value=True)
    number = starts.cumsum(1)
    true = starts[:, :, None] & starts.roll(-1, 1)[:, None] & (number[:, :, None] == number[:, None])
    return (total.log().sum() - runs[true].sum()).float()


def pair_loss(same: Tensor, owners: Tensor) -> Tensor:
    """A run's first two strokes count most: they show whether it rejoins an object or starts one."""
    starts = functional.pad(owners.diff() != 0, (1, 0))
    early = starts | functional.pad(starts[:, :-1], (1, 0))
    weights = (1.5 + 8 * early[:, None].expand_as(same).triu(1)) / owners.shape[1]
    together = (owners[:, :, None] == owners[:, None]).float()
    return functional.binary_cross_entropy_with_logits(same, together, weights, reduction="sum")
