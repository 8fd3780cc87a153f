"""A restricted Boltzmann machine, trained by one step of contrastive divergence (CD-1)."""

import torch
from torch import Tensor

_RATE = 0.05
_MOMENTUM = 0.5
_DECAY = 1e-4


class Machine:
    """Binary hidden units over visible units in [0, 1], whose usual values are `visible_means`."""

    def __init__(self, visible_means: Tensor, hidden: int) -> None:
        self.weights = torch.randn(hidden, len(visible_means)) * len(visible_means) ** -0.5
        self.visible_biases = torch.logit(visible_means, eps=1e-4)
        self.hidden_biases = torch.zeros(hidden)
        self._velocity = torch.zeros_like(self.weights)

    def hidden(self, visible: Tensor) -> Tensor:
        """The probability that each hidden unit is on."""
        return torch.sigmoid(torch.addmm(self.hidden_biases, visible, self.weights.T))

    def visible(self, hidden: Tensor) -> Tensor:
        """The expected value of each visible unit."""
        return torch.sigmoid(torch.addmm(self.visible_biases, hidden, self.weights))

    def learn(self, batch: Tensor) -> None:
        """Move towards the statistics of `batch`, and away from those of its reconstruction after one Gibbs step."""
        hidden = self.hidden(batch)
        dreamt = self.visible(torch.bernoulli(hidden))
        dreamt_hidden = self.hidden(dreamt)
        gradient = (hidden.T @ batch - dreamt_hidden.T @ dreamt) / len(batch) - _DECAY * self.weights
        self._velocity.mul_(_MOMENTUM).add_(gradient, alpha=_RATE)
        self.weights += self._velocity
        self.visible_biases += _RATE * (batch - dreamt).mean(dim=0)
        self.hidden_biases += _RATE * (hidden - dreamt_hidden).mean(dim=0)
