"""A peer that skipped its work, or did it wrongly, would make every ratio meaningless."""

import json
import random

import numpy as np
import pytest

from rasid import sample
from rasid.arabic.features import PAPER_FEATURES
from tests.support.models import examples

joblib = pytest.importorskip("joblib")
usual = pytest.importorskip("tests.benchmarks.peers.usual_engine", exc_type=ModuleNotFoundError)


def test_it_counts_each_of_the_papers_features():
    found = usual.features("هل هو في البيتِ؟ جاء هذا الضيف الذي نجاحـه رائع، ثم غاب يَوماً في رمضان ١٤ أو 3 مايو.")
    assert found.keys() == {feature.name for feature in PAPER_FEATURES}
    assert (found["sentence_length"], found["questions"], found["short_sentences"]) == (9.5, 0.5, 0.5)
    counts = {
        "prepositions": 2,
        "conjunctions": 2,
        "personal_pronouns": 1,
        "demonstrative_pronouns": 1,
        "relative_pronouns": 1,
        "positive_words": 1,
        "negative_words": 0,
        "hijri_calendar": 1,
        "gregorian_calendar": 1,
        "richness": 18,
        "punctuation": 3,
        "diacritics": 2,
        "diphthongs": 2,
        "nunation": 1,
        "elongation": 1,
        "arabic_digits": 1,
        "indian_digits": 2,
    }
    assert {name: found[name] * 19 for name in counts} == pytest.approx(counts)


def test_its_distances_are_to_the_latest_window_of_articles():
    *earlier, row = np.random.default_rng(1).normal(5, 2, (usual.WINDOW + 100, len(PAPER_FEATURES)))
    window = usual.Window()
    for each in earlier:
        window.judge(each)
    latest = np.array(earlier[-usual.WINDOW :])
    others, own = ((each - latest.mean(axis=0)) / latest.std(axis=0) for each in (latest, row))
    expected = {
        "cityblock": np.abs(others - own).sum(axis=1).mean(),
        "chebyshev": np.abs(others - own).max(axis=1).mean(),
        "cosine": 1 - (others @ own / np.linalg.norm(others, axis=1) / np.linalg.norm(own)).mean(),
    }
    found = window.judge(row)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_it_labels_articles_and_flags_verse_among_them(tmp_path, capsys):
    rng, training = random.Random(1), examples(20)
    joblib.dump(usual.train([each.text for each in training], [each.label for each in training]), tmp_path / "model")
    desks = rng.choices(sample.DESKS, k=2 * usual.WINDOW)
    texts = [*(sample.article(rng, desk) for desk in desks), sample.passage(rng, "verse")]
    lines = (json.dumps({"id": str(number), "source": "a", "text": text}) + "\n" for number, text in enumerate(texts))
    (tmp_path / "input").write_text("".join(lines))

    usual.main(tmp_path / "model", 100, tmp_path / "input")

    *news, verse = map(json.loads, capsys.readouterr().out.splitlines())
    assert np.mean([each["category"]["label"] == desk for each, desk in zip(news, desks, strict=True)]) > 0.95
    assert verse["flagged"]
    assert np.mean([each["flagged"] for each in news[usual.WINDOW :]]) < 0.03
