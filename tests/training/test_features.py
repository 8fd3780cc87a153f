import numpy as np
import pytest

from rasid.arabic.scan import scan
from rasid.categories.terms import Counting
from rasid.errors import RasidError
from rasid.training.corpus import LabelledText, build_corpus
from rasid.training.features import root_vocabulary, stem_vocabulary, tf_idf


def corpus_of(*texts):
    return build_corpus(LabelledText("label", text) for text in texts)


def test_stop_words_and_numbers_go_and_words_of_one_root_are_one_term():
    corpus = corpus_of("الكاتب في المكتبة 12", "اللاعب في الملعب 12", "مكتوب في ملعب")
    vectors = root_vocabulary(corpus, 100).vectors(corpus)
    assert vectors.bounds.tolist() == [0, 1, 2, 4]
    assert vectors.counts.tolist() == [2, 2, 1, 1]
    assert vectors.terms[:2].tolist() == vectors.terms[2:].tolist()


def test_tf_idf_equals_scikit_learns():
    text = pytest.importorskip("sklearn.feature_extraction.text")
    random, words = np.random.default_rng(0), ["نفط", "ملعب", "مسرح", "طبيب", "حاسوب", "مسجد"]
    texts = [" ".join(random.choice(words, 7, p=np.arange(1, 7) / 21)) for _ in range(40)]
    ours = tf_idf(stem_vocabulary(corpus_of(*texts), 100, Counting()), scan(texts)).toarray()
    theirs = text.TfidfVectorizer(sublinear_tf=True, smooth_idf=False).fit_transform(texts).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=2e-3)


def test_the_terms_in_most_texts_are_kept():
    corpus = corpus_of("نفط ملعب ملعب ملعب ملعب", "نفط ملعب", "نفط مسرح")
    assert stem_vocabulary(corpus, 1, Counting()).keys.tolist() == scan(["نفط"]).stems.tolist()
    assert len(stem_vocabulary(corpus, 9, Counting()).keys) == 2


def test_texts_with_nothing_in_common_are_refused():
    with pytest.raises(RasidError, match="no word in common"):
        stem_vocabulary(corpus_of("نفط في", "ملعب في"), 100, Counting())


def test_texts_are_cut_into_parts_with_their_labels():
    parts = build_corpus([LabelledText("b", "سعر النفط يرتفع اليوم"), LabelledText("a", "مسرح")]).cut(2)
    assert (parts.bounds.tolist(), parts.targets.tolist()) == ([0, 2, 4, 4, 5], [1, 1, 0, 0])
