"""The grouping network. Only training imports this: serving runs its ONNX export."""

import torch
from torch import Tensor, nn

from recognition.grouping.features import PAIR_FEATURES, STROKE_FEATURES

STROKE, PAIR, HEADS, ROUNDS = 96, 32, 4, 4


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs))


class Round(nn.Module):
    """Updates each stroke by attention and by a convolution over the drawing order, then updates each pair."""

    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Linear(PAIR, HEADS)
        self.before, self.after = nn.LayerNorm(STROKE), nn.LayerNorm(STROKE)
        self.value = nn.Linear(STROKE, STROKE)
        self.gather = _mlp(2 * STROKE + HEADS * PAIR, STROKE, STROKE)
        self.order = nn.Conv1d(STROKE, STROKE, 3, padding=1, groups=HEADS)
        self.ends = nn.Linear(STROKE, 2 * PAIR)
        self.mix, self.update = nn.Linear(PAIR, PAIR, bias=False), nn.Linear(PAIR, PAIR, bias=False)

    def forward(self, strokes: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        attention = self.attend(pairs).transpose(2, 3).softmax(-1)  # (batch, n, HEADS, n)
        own = self.before(strokes)
        values = self.value(own).unflatten(-1, (HEADS, -1)).transpose(1, 2)  # (batch, HEADS, n, STROKE / HEADS)
        others = (attention.transpose(1, 2) @ values).transpose(1, 2).flatten(2)
        own = own + self.order(own.transpose(1, 2)).transpose(1, 2)
        strokes = strokes + self.gather(torch.cat([own, others, (attention @ pairs).flatten(2)], -1))
        rows, columns = self.ends(self.after(strokes)).chunk(2, -1)
        return strokes, pairs + self.update((self.mix(pairs) + rows[:, :, None] + columns[:, None]).relu_())


class GroupingNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stroke = _mlp(STROKE_FEATURES, 2 * STROKE, STROKE)
        self.pair = _mlp(PAIR_FEATURES, 2 * PAIR, PAIR)
        self.rounds = nn.ModuleList(Round() for _ in range(ROUNDS))
        self.norm = nn.LayerNorm(STROKE)
        self.same = nn.Linear(PAIR, 1)
        self.ends = nn.Linear(STROKE, 3 * PAIR)
        self.span = nn.Linear(2 * PAIR, PAIR, bias=False)
        self.whole = nn.Linear(PAIR, 1)

    def forward(self, strokes: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return `runs`, `same` and the strokes' final features.

        `runs[i, j]` scores strokes i to j as one uninterrupted stretch of drawing on one object. A segmentation's
        probability is proportional to the exponential of its runs' sum. `same[i, j]` is the log-odds that two strokes
        share an object.
        """
        strokes, pairs = self.stroke(strokes), self.pair(pairs)  # (batch, n, STROKE), (batch, n, n, PAIR)
        for step in self.rounds:
            strokes, pairs = step(strokes, pairs)
        strokes = self.norm(strokes)
        first, last, inside = self.ends(strokes).float().chunk(3, -1)
        positions, totals = torch.ones_like(inside[:, :, :1]).cumsum(1), inside.cumsum(1)
        mean = (totals[:, None] - (totals - inside)[:, :, None]) / (
            (positions[:, None] - positions[:, :, None]).abs() + 1
        )
        span = self.span(torch.cat([pairs, pairs.transpose(1, 2)], -1))
        runs = self.whole((span + first[:, :, None] + last[:, None] + mean).relu_())[..., 0]
        same = self.same(pairs)[..., 0]
        return runs.float(), (same + same.transpose(1, 2)).float(), strokes
