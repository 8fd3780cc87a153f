"""The two networks. They are fitted to whole articles of the news corpora, and to damaged copies of them."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import softplus

from rasid.checks.coherence.model import HIDDEN, Network
from rasid.checks.coherence.stretches import shortlists
from rasid.checks.coherence.titles import agreements
from rasid.checks.coherence.words import Words
from rasid.checks.sentences import sentences
from scripts.coherence.corpus import Article, scans
from scripts.coherence.damage import loosened, relaid, retitled, spliced
from scripts.coherence.genre import NEWSPAPER, SERMONS, genre_scores

UPDATES, BATCH, LEARNING_RATE, DECAY = 2000, 256, 0.02, 0.05
WHOLE_WEIGHT = 5.0  # of whole articles against damaged ones: it is their highest scores that set the limit
NEWS_SHARE = 0.25  # of the passages are from any article; the others are from those that are least like news
LEAST_LIKE_NEWS = 1 / 12
OVERLAP = 0.7  # at which a stretch counts as the spliced passage, as intersection over union
READ = 6000  # characters of each article


class Examples(NamedTuple):
    """`features[article, candidate]`, of which only the `allowed` candidates count."""

    features: NDArray[np.float32]
    allowed: NDArray[np.bool_]


def fit_title_network(news: Sequence[Article], words: Words) -> Network:
    rng = random.Random(0)
    titled = [article for article in news if article.title]
    loose = [loosened(article, rng) for article in titled * 2]
    wrong = retitled(titled * 2, rng) + retitled(loose, rng)
    return _fit(_titles(titled * 2 + loose, words), [(_titles(wrong, words), 1.0)])


def fit_passage_network(news: Sequence[Article], words: Words) -> Network:
    rng = random.Random(0)
    whole = [relaid(article._replace(text=article.text[:READ]), rng) for article in news]
    unlike = [whole[index] for index in np.argsort(-genre_scores(whole, words))[: int(len(whole) * LEAST_LIKE_NEWS)]]
    hosts = [each for each in whole if each.section != SERMONS] + [each for each in whole if each.origin != NEWSPAPER]
    damaged = []
    for donors, share in ((unlike, 1 - NEWS_SHARE), (whole, NEWS_SHARE)):
        articles, starts, ends = zip(*(spliced(host, donors, rng) for host in hosts), strict=True)
        damaged.append((_stretches(articles, words, np.column_stack([starts, ends])), share))
    return _fit(_stretches(whole, words), damaged)


def _titles(articles: Sequence[Article], words: Words) -> Examples:
    features = np.concatenate([agreements(scanned, words) for scanned in scans(articles)])[:, None]
    return Examples(features, features[..., 0] > 0)


def _stretches(articles: Sequence[Article], words: Words, truth: NDArray[np.int64] | None = None) -> Examples:
    """With the true span of each article's passage, only the stretches that match it are allowed."""
    found = [(shortlists(each, sentences(each), words), each.edges[1::2]) for each in scans(articles)]
    features = np.concatenate([lists.features for lists, _ in found])
    spans = np.concatenate([lists.spans - origins[:, None, None] for lists, origins in found])
    allowed = spans[..., 1] > 0
    if truth is not None:
        low, high = np.minimum(spans, truth[:, None]), np.maximum(spans, truth[:, None])
        allowed &= low[..., 1] - high[..., 0] > OVERLAP * (high[..., 1] - low[..., 0])
    return Examples(features, allowed)


def _fit(whole: Examples, damaged: Sequence[tuple[Examples, float]]) -> Network:
    """Logistic loss on a soft maximum over each article's candidates. Each set of damaged examples has a weight."""
    torch.manual_seed(0)
    sample = np.concatenate([each.features[each.allowed] for each in (whole, damaged[0][0])])
    mean, scale = sample.mean(axis=0), sample.std(axis=0)
    sets = []
    for examples, sign, weight in ((whole, 1, WHOLE_WEIGHT), *((each, -1, share) for each, share in damaged)):
        usable = examples.allowed.any(axis=1)
        features, allowed = torch.tensor((examples.features[usable] - mean) / scale), examples.allowed[usable]
        sets.append((features, torch.tensor(np.where(allowed, 0, -np.inf).astype(np.float32)), sign, weight))
    first, last = torch.nn.Linear(len(mean), HIDDEN), torch.nn.Linear(HIDDEN, 1)
    network = torch.nn.Sequential(first, torch.nn.ReLU(), last)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=DECAY, fused=True)
    for step in range(UPDATES):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / UPDATES)
        optimiser.zero_grad()
        for features, masks, sign, weight in sets:
            batch = torch.randint(len(features), (2 * BATCH if sign > 0 else BATCH // 2,))
            scores = (network(features[batch])[..., 0] + masks[batch]).logsumexp(dim=1)
            torch.autograd.backward(weight * softplus(sign * scores).mean())
        optimiser.step()
    weights, biases, output, bias = (each.detach().numpy() for each in network.parameters())
    hidden = np.vstack([weights.T / scale[:, None], biases - weights @ (mean / scale)])
    return Network(np.ascontiguousarray(hidden, np.float32), np.append(output, bias))
