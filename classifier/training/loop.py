"""Train a network, with checkpoints, and make a model of it."""

import hashlib
import pickle
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader
from tqdm import tqdm

from classifier.devices import usable_cores
from classifier.network import ARCHITECTURES, Network
from classifier.raster import Segments, rasterise
from classifier.training.batches import MEMORY_PER_CATEGORY, Batches
from classifier.training.data import Examples
from classifier.training.recipe import Recipe
from classifier.training.start import network_from
from classifier.weights import LABEL_SMOOTHING, ModelCard, Weights
from ink.errors import InputError

WARM_UP = 0.1  # of the steps; the rate then falls linearly to zero
WEIGHT_DECAY = 0.05
CHECKPOINT_SECONDS = 60
CPU_CHUNK = 8  # images through the frozen stages at a time, which then stay in the processor's cache


class Trainer:
    """One training run. If the start has categories, it is fine-tuning, and batch norm's statistics are frozen."""

    def __init__(self, examples: Examples, recipe: Recipe, start: Weights | None, name: str, device: str) -> None:
        self.recipe, self.start, self.device = recipe, start, device
        self.card = _card(examples, recipe, start, name)
        categories = self.card.categories
        if len(categories) < 2:
            raise InputError(f'Every drawing is labelled "{categories[0]}". Training needs two categories or more.')
        torch.manual_seed(recipe.seed)
        self.network = network_from(start, categories) if start else Network(recipe.architecture, len(categories))
        tuning = bool(start and start.card.categories)
        self.network.to_device(device).train(not tuning)
        if recipe.freeze > (stages := len(self.network.body) - 2):
            raise InputError(f"{self.card.architecture} has {stages} stages, so {recipe.freeze} cannot be frozen.")
        self.network.body[: recipe.freeze].requires_grad_(False).eval()

        self.batches = Batches(examples, categories, recipe, tuning)
        trainable = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        kernels, rest = [p for p in trainable if p.ndim > 1], [p for p in trainable if p.ndim == 1]
        self.optimiser = torch.optim.AdamW(kernels, recipe.rate, weight_decay=0 if tuning else WEIGHT_DECAY, fused=True)
        self.optimiser.add_param_group({"params": rest, "weight_decay": 0})
        self.step = 0
        self._identity = _identity(examples, recipe, start)
        self._bfloat16 = (
            torch.cuda.is_bf16_supported()
            if device == "cuda"
            else torch.cpu.get_capabilities().get("avx512_bf16", False)
        )

    def steps(self) -> Iterator[float]:
        """Takes the steps that remain, and yields the loss of each."""
        workers = min(usable_cores(), 16) if self.device == "cuda" else 0
        remaining = range(self.step, self.recipe.steps)
        batches: Any = self.batches
        for drawings, targets in DataLoader(batches, None, sampler=remaining, num_workers=workers, collate_fn=tuple):
            done = self.step / self.recipe.steps
            rising, falling = (self.step + 1) / self.recipe.steps / WARM_UP, (1 - done) / (1 - WARM_UP)
            for group in self.optimiser.param_groups:
                group["lr"] = self.recipe.rate * min(rising, falling, 1)
            logits = self.network.head(self._features(drawings))
            loss = functional.cross_entropy(
                logits, torch.tensor(targets, device=self.device), label_smoothing=LABEL_SMOOTHING
            )
            if not loss.isfinite():
                raise InputError(f"Training diverged at step {self.step + 1}. Try a lower rate.")
            loss.backward()
            self.optimiser.step()
            self.optimiser.zero_grad()
            self.step += 1
            yield loss.item()

    def _features(self, drawings: Sequence[Segments]) -> torch.Tensor:
        body, freeze = self.network.body, self.recipe.freeze
        chunk = CPU_CHUNK if self.device == "cpu" else len(drawings)
        parts = []
        with torch.autocast(self.device, torch.bfloat16, enabled=self._bfloat16):
            for first in range(0, len(drawings), chunk):
                images = rasterise(drawings[first : first + chunk], self.card.size, torch, self.device)
                parts.append(body[:freeze](images.contiguous(memory_format=torch.channels_last)))
            return body[freeze:](torch.cat(parts)).float()

    def run(self, checkpoint: Path) -> None:
        """Trains to the end, with a progress bar. It saves every minute, and at the end."""
        saved = time.monotonic()
        with tqdm(self.steps(), "Training", self.recipe.steps, initial=self.step, unit=" steps", mininterval=1) as bar:
            for loss in bar:
                bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
                if time.monotonic() - saved > CHECKPOINT_SECONDS:
                    self.save(checkpoint)
                    saved = time.monotonic()
        self.save(checkpoint)

    def save(self, checkpoint: Path) -> None:
        state = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        partial = checkpoint.with_name(checkpoint.name + ".part")
        with partial.open("wb") as file:
            torch.save(state | {"step": self.step, "identity": self._identity}, file)
        partial.replace(checkpoint)

    def resume(self, checkpoint: Path) -> None:
        try:
            state = torch.load(checkpoint, self.device, weights_only=True)
            identity = state["identity"]
        except (RuntimeError, pickle.UnpicklingError, EOFError, KeyError, IndexError, TypeError) as error:
            raise InputError(f"{checkpoint} is damaged, or is not a checkpoint.") from error
        if changed := [key for key, value in self._identity.items() if identity.get(key) != value]:
            raise InputError(f"{checkpoint} is from a run with other settings: {', '.join(changed)}.")
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.step = state["step"]

    def weights(self) -> Weights:
        """The finished model. Blending it with the starting weights reduces forgetting."""
        self.network.eval()
        if self.start:
            origin = network_from(self.start, self.card.categories).to(self.device)
            for (name, parameter), first in zip(self.network.named_parameters(), origin.parameters(), strict=True):
                # New categories have no starting weights to go back to.
                rows = slice(len(self.start.card.categories) if name.startswith("head.") else None)
                parameter.data[rows].lerp_(first.data[rows], 1 - self.recipe.blend)
        drawings = self.batches.memory_drawings()
        with torch.no_grad():
            features = [self._features(drawings[first : first + 64]).cpu() for first in range(0, len(drawings), 64)]
        memory = torch.cat(features).numpy()
        if self.start and len(drawings) < MEMORY_PER_CATEGORY * len(
            self.card.categories
        ):  # some had no drawings this time
            memory = np.vstack([memory, self.start.memory()])
        return self.network.to_weights(self.card).with_memory(memory)


def _card(examples: Examples, recipe: Recipe, start: Weights | None, name: str) -> ModelCard:
    size = ARCHITECTURES[recipe.architecture].size
    before = start.card if start else ModelCard(name="", architecture=recipe.architecture, size=size, categories=())
    settings = ", ".join(f"{key} {value}" for key, value in asdict(recipe).items())
    data = f"{len(examples.lone):,} lone drawings and {len(examples.in_scenes):,} objects in scenes"
    return ModelCard(
        name=name,
        architecture=before.architecture,
        size=before.size,
        categories=(*before.categories, *sorted(examples.labels - set(before.categories))),
        learned_from=tuple(sorted(examples.fingerprints.union(before.learned_from))),
        lineage=(*before.lineage, f"Trained on {data}: {settings}"),
    )


def _identity(examples: Examples, recipe: Recipe, start: Weights | None) -> dict[str, Any]:
    """What must be the same for a checkpoint to belong to this run."""
    data = hashlib.sha256()
    for example in (*examples.lone, *examples.in_scenes):
        data.update(example.label.encode() + example.points.tobytes())
    origin = hashlib.sha256(start.to_bytes()).hexdigest() if start else ""
    settings = {key: value for key, value in asdict(recipe).items() if key != "blend"}  # it comes after training
    return settings | {"data": data.hexdigest(), "start": origin}
