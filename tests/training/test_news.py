"""The bundled model's recipe, on made-up outlets."""

import json
import lzma
from importlib.resources import files
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("sklearn")

from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from rasid import sample
from rasid.arabic.scan import scan
from rasid.categories import news
from rasid.categories.model import load_model
from rasid.categories.style import style
from rasid.categories.taxonomy import AGREES, GENRES, LABELS_OF, TOPIC_OF_GENRE, TOPICS
from rasid.training.news.__main__ import build
from rasid.training.news.corpora import PASSAGE_GENRES, TRAINING_CORPORA, Text, read_articles
from rasid.training.news.regression import fit_regression
from rasid.training.news.vectors import Terms, choose_terms, genre_vectors, topic_vectors
from tests.support.models import examples

LABELLED = [line.split("\t") for line in (files("rasid.training.news") / "labels.tsv").read_text().splitlines()[1:]]


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(lzma.compress("\n".join(map(json.dumps, rows)).encode(), preset=0))


def write_corpora(folder, sections=lambda label: [label], labelled=True):
    """Sample articles, some of them under the ids of model-labelled reports that have the same label."""
    ids = {}
    for key, topic, _, genre, drawn in LABELLED * labelled:
        if (genre, drawn) == ("report", "random") and len(LABELS_OF[topic]) == 1:
            ids.setdefault(LABELS_OF[topic][0], []).append(key)
    for seed, (name, source) in enumerate(zip(TRAINING_CORPORA, ("alkhaleej", "bbc", "hespress", "sky"), strict=True)):
        rows = [
            {"id": (ids.get(e.label) or ["other"]).pop(), "source": source, "text": e.text, "topics": sections(e.label)}
            for e in examples(6, seed)
        ]
        write(folder / "news" / f"{name}.jsonl.xz", rows + [row | {"id": "unlabelled"} for row in rows])
    for name in PASSAGE_GENRES:
        write(folder / "outliers" / f"{name}.jsonl.xz", [{"id": name + n, "text": f"{name} " * 30} for n in "abc"])


def test_one_command_builds_the_same_model_every_time(tmp_path):
    write_corpora(tmp_path)
    for name in "ab":
        result = CliRunner().invoke(build, [str(tmp_path), "--out", str(tmp_path / name)], catch_exceptions=False)
        assert result.exit_code == 0
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    unseen = examples(10, seed=9)
    given = load_model(tmp_path / "a").categorise(scan([each.text for each in unseen]))
    assert np.mean([category.label == each.label for category, each in zip(given, unseen, strict=True)]) > 0.8
    assert np.mean([category.genre == "report" for category in given]) > 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sections": lambda label: ["weather"]}, ":1: 'weather' is not one of the labels"),
        ({"labelled": False}, "No article has an id from the random sample"),
    ],
)
def test_other_corpora_are_refused_with_the_reason(tmp_path, change, message):
    write_corpora(tmp_path, **change)
    result = CliRunner().invoke(build, [str(tmp_path), "--out", str(tmp_path / "a")])
    assert result.exit_code == 1
    assert message in result.stderr


def test_only_articles_of_the_training_corpora_are_labelled():
    assert {key.split(":")[0] for key, *_ in LABELLED} == set(TRAINING_CORPORA)
    assert {topic for _, topic, *_ in LABELLED if topic} == set(TOPICS)


def test_a_columns_footer_gives_its_genre_and_is_removed(tmp_path):
    footer = "\n*نقلاً عن صحيفة\n** جميع المقالات المنشورة تمثل رأي كتابها فقط."
    write(tmp_path / "news" / "a.jsonl.xz", [{"id": "1", "text": "رأي" + footer}, {"id": "2", "text": "خبر"}])
    assert [(a.text.strip(), a.genre) for a in read_articles(tmp_path, ["a"])] == [("رأي", "opinion"), ("خبر", None)]


def test_a_writers_address_gives_the_genre_in_the_culture_section_alone(tmp_path):
    rows = [{"id": name, "text": "نصwriter@example.com", "topics": [name]} for name in ("culture", "economy")]
    write(tmp_path / "news" / "a.jsonl.xz", rows)
    found = [(article.text, article.genre) for article in read_articles(tmp_path, ["a"])]
    assert found == [("نص", "opinion"), (rows[1]["text"], None)]


def test_listed_words_match_by_stem_unless_marked_exact():
    texts = [Text(word, word) for word in ("المدربين", "والرياضة", "الرياض", "الجمعة")]
    terms = choose_terms(texts)
    counts = terms.count(texts).counts
    assert (counts @ terms.seeds()[:, TOPICS.index("sport")] > 0).tolist() == [True, True, False, False]
    assert (counts @ terms.idf(counts) > 0).tolist() == [True, True, True, False]


def test_the_kernels_score_as_the_training_matrices_do():
    model, rng = load_model().classifier, Random(0)
    texts = [Text("", sample.article(rng, desk, size), title="خبر عاجل") for desk in sample.DESKS for size in (5, 1500)]
    counted = Terms(model.keys, np.arange(len(model.rows)), None).count(texts)
    weights, idf = model.rows * model.scales, model.rows[:, news.IDF_COLUMN].astype(np.float32)
    subjects = topic_vectors(counted.counts, idf) @ weights + model.biases
    scanned = scan([each.text for each in texts], [each.title for each in texts])
    genres = (genre_vectors(counted.counts) @ weights + model.biases)[:, news.GENRE_COLUMNS]
    genres += counted.openings @ weights[:, news.OPENING_COLUMNS] + style(scanned) @ model.style_weights
    articles = [news.REPORT, news.OPINION, news.INTERVIEW]
    odds = genres[:, articles] * [0, 1, 1]
    genres[:, articles] = genres[:, [news.REPORT]] + odds - odds.max(axis=1, keepdims=True)
    for genre, topic in TOPIC_OF_GENRE.items():
        subjects[:, TOPICS.index(topic)] += news.SUGGESTION_WEIGHT * softmax(genres, axis=1)[:, GENRES.index(genre)]
    pairs = np.where(AGREES, subjects[:, news.TOPIC_COLUMNS, None] + subjects[:, None, news.LABEL_COLUMNS], -np.inf)
    expected = np.hstack([pairs.max(axis=2), pairs.max(axis=1), genres])
    assert np.hstack(model.scores(scanned)) == pytest.approx(expected, abs=1e-3)


def test_the_regression_matches_scikit_learns():
    random = np.random.default_rng(0)
    matrix, importance = random.normal(size=(200, 6)).astype(np.float32), random.uniform(1, 3, 200)
    classes = (matrix[:, :3] + random.normal(size=(200, 3))).argmax(axis=1)
    ours = fit_regression(csr_array(matrix), np.eye(3, dtype=np.float32)[classes], importance, 0.01, steps=200)
    theirs = LogisticRegression(alpha=0.01, tol=1e-8).fit(matrix, classes, sample_weight=importance / importance.sum())
    assert ours.weights == pytest.approx(theirs.coef_.T, abs=0.01)
