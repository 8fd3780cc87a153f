"""Other encodings of one article get its label, and are not flagged for their encoding."""

import unicodedata

import pytest

from rasid.engine import Judge
from tests.support.streams import Feed

ISOLATED_FORMS = {
    ord(unicodedata.normalize("NFKC", form)): form
    for form in map(chr, range(0xFEF4, 0xFE7F, -1))
    if len(unicodedata.normalize("NFKC", form)) == 1
}
SAME = {
    "presentation forms": lambda text: text.replace("لا", "\ufefb").translate(ISOLATED_FORMS),
    "persian yeh and kaf": lambda text: text.translate(str.maketrans("يك", "یک")),
    "direction marks": lambda text: "\ufeff\u202b" + text.replace(" ", "\u200f \u2067\u061c\u2069\u200e") + "\u202c",
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "doubled spaces": lambda text: text.replace(" ", "  "),
    "joined paragraphs": lambda text: text.replace(".\n", ".").replace(". ", "."),
}
STYLED = {
    "diacritics": lambda text: text.replace("ل", "لَ").replace("م", "مُّ"),
    "tatweel": lambda text: text.replace("س", "ســ"),
    "indian digits": lambda text: text.translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")),
}


@pytest.fixture(scope="module")
def judged():
    """Judges the next 30 articles, rewritten, always from the same state."""
    feed = Feed()
    state, texts = feed.engine.judge.dump("example.com"), feed.news(30)

    def judge(rewrite):
        feed.engine.judge = Judge(feed.engine.judge.policy)
        feed.engine.judge.load(state)
        return feed.send(map(rewrite, texts))

    return judge


@pytest.mark.parametrize("rewrite", SAME.values(), ids=SAME)
def test_an_encoding_changes_neither_label_nor_score(judged, rewrite):
    for plain, rewritten in zip(judged(str), judged(rewrite), strict=True):
        assert (rewritten.category, rewritten.flagged) == (plain.category, plain.flagged)
        assert rewritten.anomaly.score == pytest.approx(plain.anomaly.score, abs=0.1)


@pytest.mark.parametrize("rewrite", STYLED.values(), ids=STYLED)
def test_style_moves_the_distances_but_not_the_label(judged, rewrite):
    plain, rewritten = judged(str), judged(rewrite)
    assert [verdict.category for verdict in rewritten] == [verdict.category for verdict in plain]
    assert rewritten[0].anomaly.cityblock > plain[0].anomaly.cityblock
