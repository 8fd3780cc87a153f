"""The bundled model's recipe, on made-up outlets."""

import json
import lzma

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("sklearn")

from rasid.arabic.scan import scan
from rasid.categories.model import load_model
from rasid.categories.terms import Counting
from rasid.training.corpus import LabelledText, build_corpus
from rasid.training.features import stem_vocabulary, tf_idf
from rasid.training.news.__main__ import build
from rasid.training.news.corpora import TRAINING_CORPORA
from rasid.training.news.recipe import balanced
from rasid.training.news.word_lists import neutral_terms, seed_terms
from tests.support.models import examples


def write_corpora(folder, topics=lambda label: [label]):
    (folder / "news").mkdir()
    for seed, name in enumerate(TRAINING_CORPORA):
        rows = [{"source": name, "title": None, "text": e.text, "topics": topics(e.label)} for e in examples(8, seed)]
        (folder / "news" / f"{name}.jsonl.xz").write_bytes(lzma.compress("\n".join(map(json.dumps, rows)).encode()))


def test_one_command_builds_the_same_model_every_time(tmp_path):
    write_corpora(tmp_path)
    for name in "ab":
        result = CliRunner().invoke(build, [str(tmp_path), "--out", str(tmp_path / name)], catch_exceptions=False)
        assert result.exit_code == 0
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    model, unseen = load_model(tmp_path / "a"), examples(10, seed=9)
    given = model.predict(scan([each.text for each in unseen]))[0]
    assert np.mean([model.labels[label] == each.label for label, each in zip(given, unseen, strict=True)]) > 0.9


def test_an_unknown_topic_is_named_with_its_line(tmp_path):
    write_corpora(tmp_path, lambda label: ["weather"])
    result = CliRunner().invoke(build, [str(tmp_path), "--out", str(tmp_path / "a")])
    assert result.exit_code == 1
    assert ":1: 'weather' is not one of the topics" in result.stderr


def test_listed_words_match_by_stem_unless_marked_exact():
    words = ["المدربين", "والرياضة", "الرياض", "الجمعة"]
    corpus = build_corpus(LabelledText("label", word) for word in words * 2)
    vocabulary = stem_vocabulary(corpus, 100, Counting(words=True))
    matrix = tf_idf(vocabulary, scan(words))
    assert (matrix @ seed_terms(vocabulary, "sport") > 0).tolist() == [True, True, False, False]
    assert (matrix @ (1 - neutral_terms(vocabulary, corpus)) > 0).tolist() == [True, True, True, False]


def test_every_topic_weighs_the_same():
    topics = np.array([0] * 90 + [1] * 10)
    weights = balanced(topics, np.array(["large"] * 80 + ["small"] * 20))
    assert np.bincount(topics, weights) == pytest.approx([0.5, 0.5])
    assert weights[0] < weights[85]
