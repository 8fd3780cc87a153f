"""The kernels behind the title and passage checks, against plain Python and NumPy."""

import math
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid import sample
from rasid.arabic.scan import scan
from rasid.checks.check import Batch
from rasid.checks.coherence.model import log_odds, model
from rasid.checks.coherence.stretches import Stretch, shortlists
from rasid.checks.coherence.titles import Agreement, agreements
from rasid.checks.coherence.words import LISTED, term_of, weight_of
from rasid.checks.passages import QUOTE_CHARS, Passages
from rasid.checks.sentences import sentences
from rasid.checks.title import Title

PIECES = st.sampled_from(
    ["قال الوزير ", "في ", "النفط ", "3.5 ", "word ", ". ", "؟", "\n", "\n\n", "«", "\ud800", "ﷺ "]
)
TEXTS = st.builds(lambda pieces, times: "".join(pieces) * times, st.lists(PIECES, max_size=40), st.integers(1, 30))


def measured(texts, titles):
    batch = Batch([], scan(texts, titles), [])
    return list(zip(Title.measure(batch), Passages.measure(batch), strict=True))


def terms_of(scanned):
    return np.array([term_of(model().words.slots, stem) for stem in scanned.stems], np.uint32)


def cosine(first, second):
    one, other = (
        model().words.vectors[np.minimum(terms, LISTED)].sum(axis=0, dtype=float) for terms in (first, second)
    )
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


@pytest.mark.parametrize("seed", range(5))
def test_running_sums_give_what_a_direct_count_gives(seed):
    rng = Random(seed)
    title, text = sample.story(rng, rng.choice(sample.DESKS))
    scanned = scan([f"{text}\n{sample.passage(rng, 'fiction', 50)}"], [title])
    terms, in_body = terms_of(scanned), np.arange(len(scanned.stems)) >= scanned.title_ends[0]
    weights = np.array([weight_of(model().words.rarity, term) for term in terms])
    spans, features = (each[0] for each in shortlists(scanned, sentences(scanned), model().words))
    assert spans[1, 1] > 0
    for (start, end), row in zip(spans[spans[:, 1] > 0], features, strict=False):
        described, inside = Stretch(*row), (scanned.starts >= start) & (scanned.starts < end)
        shared = weights[inside & np.isin(terms, terms[~inside])].sum() / (weights[inside].sum() + 1)
        assert described.size == pytest.approx(math.log(inside.sum()))
        assert described.shared == pytest.approx(math.sqrt(shared))
        assert described.topic_cosine == pytest.approx(cosine(terms[inside], terms[in_body & ~inside]), abs=1e-4)


def test_a_title_is_matched_by_its_stems():
    text = "قالت الوزارة إن أسعار النفط تراجعت هذا الأسبوع بعد زيادة المخزون في عدد من الدول المنتجة والمستهلكة"
    scanned = scan([text], ["أسعار النفط والذهب في 2024"])
    described, terms = Agreement(*agreements(scanned, model().words)[0]), terms_of(scanned)
    assert np.square([described.words, described.found, described.pairs_found]) == pytest.approx([3, 2, 1])
    assert described.topic_cosine == pytest.approx(cosine(terms[:5], terms[5:]), abs=1e-4)


def test_the_network_is_a_matrix_product():
    (hidden, output), rows = model().title, np.random.default_rng(0).random((50, len(Agreement._fields)), np.float32)
    expected = np.maximum(rows @ hidden[:-1] + hidden[-1], 0) @ output[:-1] + output[-1]
    assert log_odds(model().title, rows) == pytest.approx(expected, abs=0.006)


@given(st.lists(st.tuples(TEXTS, st.none() | TEXTS), min_size=1, max_size=4))
def test_any_text_is_measured_alike_in_any_batch(articles):
    together = measured(*zip(*articles, strict=True))
    assert together == [measured([text], [title])[0] for text, title in articles]
    for title_score, (score, quote) in together:
        assert math.isfinite(score) and math.isfinite(title_score or 0)
        assert len(quote or "") <= QUOTE_CHARS


@pytest.mark.parametrize("title", [None, "", "2024", "في 3 من 4", "!!"])
def test_a_title_without_words_is_not_judged(title):
    assert measured([sample.article(Random(0))], [title])[0][0] is None
