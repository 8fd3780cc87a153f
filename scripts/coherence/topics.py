"""The list of stems, their rarity and their topic vectors."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from rasid.checks.coherence.words import LISTED, SLOT_MASK, STEPS, TERMS, WIDTH, slots_of
from scripts.coherence.corpus import Stems

TOP_RARITY = 8.0  # one article in 3,000
READ = 320  # tokens of each article
EPOCHS, BATCH, LEARNING_RATE, SHARPNESS = 8, 1024, 0.02, 14.0
SPAN = (10, 40)  # the tokens of a stretch that is to find its article
HIDDEN_MATCHES = 0.7  # The checks count shared stems themselves. Vectors are needed where none is shared.


def list_stems(corpus: Stems) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    """The commonest stems that each have a slot to themselves, and the rarity of every term."""
    pairs = np.sort(corpus.owners << 32 | corpus.stems)
    stems, counts = np.unique(pairs[np.diff(pairs, prepend=-1) != 0].astype(np.uint32), return_counts=True)
    order = np.argsort(-counts, kind="stable")
    listed = order[np.sort(np.unique(stems[order] & SLOT_MASK, return_index=True)[1])[:LISTED]]
    rarity = np.full(TERMS, TOP_RARITY)
    rarity[: len(listed)] = np.minimum(np.log(len(corpus.sizes) / counts[listed]), TOP_RARITY)
    return stems[listed], np.round(rarity * STEPS).astype(np.uint8)


def fit_vectors(
    corpus: Stems, outlets: Sequence[str], listed: NDArray[np.uint32], rarity: NDArray[np.uint8]
) -> NDArray[np.int8]:
    """Start from latent semantic analysis. Then train titles and stretches to find their article among the outlet's."""
    rng = np.random.default_rng(0)
    owners = corpus.owners
    places = np.arange(len(owners)) - (np.cumsum(corpus.sizes) - corpus.sizes)[owners]
    terms = np.minimum(slots_of(listed)[corpus.stems & SLOT_MASK] & SLOT_MASK, len(listed) - 1)
    weights = np.maximum(rarity[terms] / np.float32(STEPS) - 1, 0)
    kept = (listed[terms] == corpus.stems) & (places < READ) & (weights > 0)
    owners, places, terms, weights = owners[kept], places[kept], terms[kept].astype(np.int32), weights[kept]

    def bags(chosen: NDArray[np.bool_]) -> csr_array:
        bounds = np.cumsum([0, *np.bincount(owners[chosen], minlength=len(corpus.sizes))])
        return csr_array((weights[chosen], terms[chosen], bounds), shape=(len(corpus.sizes), LISTED))

    whole = bags(np.ones(len(owners), np.bool_))
    whole.sum_duplicates()
    vectors = torch.tensor(_latent_vectors(whole), requires_grad=True)
    pairs = owners * LISTED + terms
    pairs = np.searchsorted(
        np.repeat(np.arange(len(corpus.sizes)), np.diff(whole.indptr)) * LISTED + whole.indices, pairs
    )
    optimiser = torch.optim.Adam([vectors], LEARNING_RATE, fused=True)
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - epoch / EPOCHS)
        by_title = (corpus.title_sizes > 0) & (rng.random(len(corpus.sizes)) < 0.5)
        sizes = np.where(
            by_title, corpus.title_sizes, np.minimum(rng.integers(*SPAN, len(by_title)), corpus.sizes // 2)
        )
        starts = np.where(by_title, 0, rng.integers(0, np.minimum(corpus.sizes, READ) - sizes + 1))
        inside = (places >= starts[owners]) & (places < (starts + sizes)[owners])
        in_rest = np.zeros(whole.nnz, np.bool_)
        in_rest[pairs[~inside]] = True
        hidden = in_rest[pairs] & (rng.random(len(by_title)) < HIDDEN_MATCHES)[owners]
        parts, rests = bags(inside & ~hidden), bags(~inside)
        for batch in _batches(np.array(outlets), rng):
            vectors.grad = _gradient(vectors.detach().numpy(), parts[batch], rests[batch])
            optimiser.step()
    scaled = vectors.detach().numpy() * np.maximum(rarity[:LISTED, None] / STEPS - 1, 0)
    scaled = np.round(scaled * 127 / np.quantile(np.abs(scaled), 0.9995)).clip(-127, 127)
    return np.vstack([scaled, np.zeros(WIDTH)]).astype(np.int8)


def _latent_vectors(bags: csr_array) -> NDArray[np.float32]:
    """The right singular vectors but the first, which only tells how common a stem is. Rows are of like length."""
    damped = bags.sqrt()
    damped = csr_array(damped.multiply(1 / np.sqrt(bags.sum(axis=1) + 1)[:, None]))
    vectors = randomized_svd(damped, WIDTH + 1, n_iter=2, random_state=0)[2][1:].T
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return np.ascontiguousarray(2 * vectors / lengths * (lengths / np.median(lengths)) ** 0.2, np.float32)


def _batches(outlets: NDArray[np.str_], rng: np.random.Generator) -> list[NDArray[np.intp]]:
    own = (rng.permutation(np.flatnonzero(outlets == outlet)) for outlet in np.unique(outlets))
    batches = [batch for articles in own for batch in np.array_split(articles, len(articles) // BATCH + 1)]
    return [batches[index] for index in rng.permutation(len(batches))]


def _gradient(vectors: NDArray[np.float32], parts: csr_array, rests: csr_array) -> torch.Tensor:
    """Of the cross-entropy with which each part picks its own article by cosine."""
    part, rest = (torch.tensor(bags @ vectors, requires_grad=True) for bags in (parts, rests))
    cosines = torch.nn.functional.normalize(part, eps=1.0) @ torch.nn.functional.normalize(rest, eps=1.0).T
    loss = torch.nn.functional.cross_entropy(SHARPNESS * cosines, torch.arange(len(part)))
    to_part, to_rest = torch.autograd.grad(loss, (part, rest))
    return torch.from_numpy(parts.T @ to_part.numpy() + rests.T @ to_rest.numpy())
