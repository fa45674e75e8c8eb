"""The hyperparameters of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    architecture: str = "efficientnet_b0"
    steps: int = 2000
    batch: int = 128
    rate: float = 1e-3
    freeze: int = 0
    """Leading stages that do not learn."""
    scene_share: float = 0.3
    """The share of a batch that is objects from scenes."""
    staged_share: float = 0.2
    """The share that is lone drawings, changed to look like objects in scenes."""
    blend: float = 1.0
    """Interpolates the final weights between the starting ones (0) and the trained ones (1)."""
    seed: int = 0
