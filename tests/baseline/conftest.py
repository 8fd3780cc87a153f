import numpy as np
import pytest

from rasid.baseline.profile import MAX_TERMS, STYLE, split
from rasid.baseline.window import ACTIVE, add, new_window
from rasid.baseline.workspace import new_workspace


class Filled:
    """A window that has been given random articles; `styles` and `terms` are those still in it, by slot."""

    def __init__(self, seed, slots, articles, offset=0.0):
        self.rng, self.offset = np.random.default_rng(seed), offset
        self.window, self.space = new_window(slots), new_workspace()
        self.by_slot, self.added = {}, 0
        self.add(articles)

    def article(self):
        style = (self.offset + self.rng.gamma(2.0, 0.2, STYLE)).astype(np.float32)
        terms = np.unique(self.rng.zipf(1.2, self.rng.integers(MAX_TERMS + 1)).astype(np.uint16))
        return split(style.tobytes() + terms.tobytes())

    def add(self, articles):
        for _ in range(articles):
            self.by_slot[self.added % len(self.window.norms)] = article = self.article()
            self.added += 1
            add(self.window, *article, self.added, self.space.weights, ACTIVE, False, 0)

    @property
    def styles(self):
        return np.array([style for style, _ in self.by_slot.values()], np.float64)


@pytest.fixture(scope="session")
def filled():
    return Filled
