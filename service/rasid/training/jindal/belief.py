"""A deep belief network: sigmoid layers that are first trained one by one as RBMs, then together on the labels."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rasid.training.features import Matrix
from rasid.training.jindal.rbm import Machine
from rasid.training.progress import Track, silently

HIDDEN = (80, 80, 40)
BATCH = 64
# A text's TF-IDF vector has unit length, so its weights are near 0.1: too faint to move a sigmoid unit.
INPUT_GAIN = 4.0
_DROPOUT = 0.5
_SMOOTHING = 0.05
_DECAY = 0.01


class BeliefNetwork(nn.Module):
    """Maps TF-IDF rows to a score for each label."""

    def __init__(self, terms: int, labels: int) -> None:
        super().__init__()
        self.layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise((terms, *HIDDEN, labels))]
        self._registered = nn.ModuleList(self.layers)

    def forward(self, rows: Tensor) -> Tensor:
        return torch.as_tensor(self.layers[-1](self.features(rows, len(HIDDEN))))

    def pretrain(self, matrix: Matrix, steps: int, track: Track = silently) -> None:
        """Set each hidden layer to an RBM of what the layers below give. No label is used."""
        with torch.no_grad():
            sample = dense(matrix[torch.randperm(matrix.shape[0])[:1024].numpy()])
            for depth, layer in enumerate(self.layers[:-1]):
                machine = Machine(self.features(sample, depth).clamp(max=1).mean(dim=0), layer.out_features)
                for rows in track(_batches(matrix.shape[0], steps), f"Pre-training layer {depth + 1}"):
                    machine.learn(self.features(dense(matrix[rows]), depth).clamp(max=1))
                layer.weight.copy_(machine.weights)
                layer.bias.copy_(machine.hidden_biases)

    def fine_tune(
        self,
        matrix: Matrix,
        targets: NDArray[np.intp],
        weights: Tensor,
        steps: int,
        rate: float,
        track: Track = silently,
    ) -> None:
        """Back-propagate the cross entropy, with a weight for each label. Each step sees half of a text's roots."""
        optimiser = torch.optim.AdamW(self.parameters(), rate, weight_decay=_DECAY, fused=True)
        loss = nn.CrossEntropyLoss(weights, label_smoothing=_SMOOTHING)
        for step, rows in enumerate(track(_batches(len(targets), steps), "Fine-tuning")):
            optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
            batch = matrix[rows]
            batch.data = nn.functional.dropout(torch.from_numpy(batch.data), _DROPOUT).numpy()
            optimiser.zero_grad()
            loss(self(dense(batch)), torch.from_numpy(targets[rows])).backward()
            optimiser.step()

    def arrays(self) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Each layer's `weights[input, output]` and biases, for a forward pass that knows no gain."""
        arrays = [(layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in self.layers]
        return [(arrays[0][0] * np.float32(INPUT_GAIN), arrays[0][1]), *arrays[1:]]

    def features(self, rows: Tensor, depth: int) -> Tensor:
        """What the first `depth` hidden layers make of `rows`."""
        values = rows * INPUT_GAIN
        for layer in self.layers[:depth]:
            values = torch.sigmoid(layer(values))
        return values


def dense(matrix: Matrix) -> Tensor:
    """The rows of `matrix`, as a network takes them."""
    return torch.from_numpy(matrix.toarray())


def _batches(size: int, steps: int) -> list[NDArray[np.int64]]:
    """`steps` batches of row numbers, from one shuffled pass after another."""
    passes = [torch.randperm(size) for _ in range(steps * BATCH // size + 1)]
    return list(torch.cat(passes)[: steps * BATCH].reshape(steps, BATCH).numpy())
