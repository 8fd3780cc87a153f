"""Property tests that `test_kernels.py` runs with Numba's bounds checks on."""

import math
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rasid import Article, Correction, Engine, Policy, rank, sample
from rasid.baseline.moments import deviation

ARABIC_BLOCKS = st.characters(min_codepoint=0x600, max_codepoint=0x8FF) | st.characters(
    min_codepoint=0xFB50, max_codepoint=0xFEFF
)
PIECES = st.text(st.characters()) | st.text(ARABIC_BLOCKS | st.sampled_from(" .\n1")) | st.sampled_from(["في ", "وبال"])
TEXTS = st.builds(lambda pieces, times: "".join(pieces) * times, st.lists(PIECES), st.sampled_from([1, 1, 2, 300]))
NEWS = [sample.article(Random(seed), "politics") for seed in range(200)]


@pytest.fixture(scope="module")
def engine():
    engine = Engine(Policy(window=100, false_alarm_rate=0.05))
    engine.process([Article(str(n), "warm", text) for n, text in enumerate(NEWS)])
    return engine


def test_bounds_are_checked():
    with pytest.raises(IndexError):
        deviation(np.zeros((2, 1)), 5, 1)


@settings(max_examples=400)
@given(texts=st.lists(TEXTS, max_size=4), title=st.none() | TEXTS, accept=st.booleans())
@example(texts=["ﷺ" * 5000, "ا" * 100_000, "\ud800 نص", "\U0010ffff", " ".join(NEWS)], title="\udfff", accept=True)
@example(
    texts=[" ".join(f"كلمة{'ب' * 30}{chr(0x4E00 + n)}" for n in range(2000)), "نص" + "!" * 99_999],
    title="",
    accept=True,
)
def test_any_text_gets_a_verdict_with_finite_numbers(engine, texts, title, accept):
    texts = [*texts, *(f"{NEWS[len(text) % 200]} {text[:300]}" for text in texts)]
    articles = [Article(text[:9], source, text, title) for text in texts for source in ("warm", "new")]
    verdicts = engine.process(articles).verdicts
    assert len(verdicts) == len(articles)
    for verdict in verdicts:
        numbers = [*msgspec.structs.astuple(verdict.anomaly)] if verdict.anomaly else []
        numbers += [
            value for reason in verdict.reasons if reason.feature for value in (reason.observed, reason.typical)
        ]
        assert all(map(math.isfinite, numbers))
    if accept:
        engine.correct(Correction("accept", "warm"))


@given(st.lists(TEXTS, max_size=5))
def test_any_collection_can_be_ranked(texts):
    assert np.isfinite(rank(texts)).all()
