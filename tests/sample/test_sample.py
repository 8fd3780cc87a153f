import itertools
import re
from random import Random

import pytest

from rasid import sample
from rasid.sample import stream
from rasid.sample.grammar import Expander, rules

KINDS = sample.DESKS + sample.PASSAGES


def shingles(text):
    words = text.split()
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


@pytest.mark.parametrize("kind", KINDS)
def test_every_pattern_expands_to_arabic_alone(kind):
    rng = Random(0)
    own = {name: patterns for name, patterns in rules(kind).items() if name not in {"beats", *rules("common")}}
    for pattern in itertools.chain(*own.values()):
        for _ in range(20):
            assert not re.search(r"[A-Za-z{}|@\[\]]|  ", Expander(rng, rules(kind)).expand(pattern)), pattern


@pytest.mark.parametrize("kind", KINDS)
def test_texts_are_distinct_and_none_is_nearly_another(kind):
    rng = Random(0)
    texts = [sample.story(rng, kind).text for _ in range(1000)]
    assert len(set(texts)) == len(texts)
    pairs = itertools.combinations(map(shingles, texts[:100]), 2)
    assert max(len(a & b) / len(a | b) for a, b in pairs) < 0.6


@pytest.mark.parametrize("words", [1, 30, 300, 30_000])
def test_a_text_ends_within_a_sentence_of_its_length(words):
    assert words <= len(sample.article(Random(0), "politics", words).split()) < words + 45


def test_a_story_keeps_its_cast_and_two_roles_differ():
    for seed in range(50):
        first, again, second = Expander(Random(seed), rules("sport")).expand("{@team},{@team},{@team2}").split(",")
        assert first == again != second


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="economy"):
        sample.article(Random(0), "weather")
    with pytest.raises(ValueError, match="cookies"):
        sample.junk(Random(0), "weather")


def test_the_records_depend_on_the_seed_alone():
    records = list(sample.records())
    assert records == list(sample.records()) != list(sample.records(seed=1))
    assert len({record["id"] for record in records}) == len(stream.SOURCES) * stream.ARTICLES_PER_SOURCE
