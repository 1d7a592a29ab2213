"""A tensor-basis neural network (Ling, Kurzawski and Templeton, 2016): b = Σ gₙ(features) Tₙ."""

from itertools import pairwise
from typing import Any

import numpy as np

from eddycat import progress
from eddycat.closure.stresses.features import Inputs
from eddycat.closure.stresses.method import Arrays, Stress

_HIDDEN = (96, 96, 96)
_BATCH = 512
_MOST_STEPS = 12_000
_EPOCHS = 150
_RATE = 4e-3
_MAGNITUDE_WEIGHT = 0.1


def fit(inputs: Inputs, target: Stress, rng: np.random.Generator) -> Arrays:
    import torch

    sizes = (inputs.features.shape[1], *_HIDDEN, inputs.basis.shape[1] + 1)
    model = {}
    for layer, (before, after) in enumerate(pairwise(sizes)):
        gain = 0.1 if layer == len(_HIDDEN) else 2
        start = np.r_[gain * rng.standard_normal((before, after)) / np.sqrt(before), [[0] * after]]
        model[str(layer)] = torch.tensor(start, dtype=torch.float32, requires_grad=True)
    data = [
        torch.tensor(each, dtype=torch.float32)
        for each in (inputs.features, inputs.basis, target.anisotropy, target.magnitude)
    ]
    steps = min(_MOST_STEPS, _EPOCHS * -(-len(data[0]) // _BATCH))
    optimizer = torch.optim.AdamW(model.values(), _RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, total_steps=steps)
    with progress.bar("Training", steps) as update:
        for step in range(1, steps + 1):
            batch = torch.from_numpy(rng.integers(len(data[0]), size=_BATCH))
            features, basis, b, magnitude = (each[batch] for each in data)
            found, size, _ = _forward(model, features, basis, torch.tanh)
            squares: Any = ((found - b) ** 2).sum((1, 2)) + (
                _MAGNITUDE_WEIGHT * (size - magnitude)
            ) ** 2
            optimizer.zero_grad()
            squares.mean().backward()
            optimizer.step()
            schedule.step()
            update(step)
    return {layer: weights.detach().numpy() for layer, weights in model.items()}


def predict(model: Arrays, inputs: Inputs) -> Stress:
    return _forward(model, inputs.features, inputs.basis, np.tanh)


def _forward(model: dict[str, Any], values: Any, basis: Any, tanh: Any) -> Stress:
    """For torch and for NumPy. A layer's last row is its bias."""
    for layer in range(len(model)):
        values = tanh(values) if layer else values
        values = values @ model[str(layer)][:-1] + model[str(layer)][-1]
    return Stress((values[:, :-1, None, None] * basis).sum(1), values[:, -1])
