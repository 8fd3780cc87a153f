"""Markup amid prose is flagged and quoted, and signs that prose uses are not."""

from random import Random

import pytest

from rasid import Article, Correction, Engine, sample
from tests.support.streams import Feed

TEXT = sample.article(Random(1), "economy", words=120)
RESIDUE = [
    '<div class="banner" data-slot="4"></div>',
    "<br />",
    "</strong>",
    "<!-- more -->",
    'width="640" height="360">',
    "ads.cmd.push(function() { ads.show('top'); });",
    "var slot = 7;",
    "player.start(12);",
    "window.queue = window.queue || [];",
    '{"type": "video", "id": 5}',
    ".box a { color: red; margin: 0 }",
    "@media (max-width: 600px){.ad{display:none}}",
    '[gallery ids="1,2,3"]',
    "[embed]https://example.com/v[/embed]",
    "[related_posts]",
    "{{ article.author }}",
    "&nbsp;",
    "&#8220;",
    "&laquo;",
    "\\u200f",
]
PROSE = [
    "قال تعالى: {وقل رب زدني علما}",
    "وقالت <<الصحيفة>> إن <iPhone> سيصدر غدا",
    "وقعت AT&T; وشركة P&G اتفاقا",
    "وقال [الوزير] إن الأمر [sic] انتهى [1] [AFP]",
    "بحسب دراسة (Smith, 2010; Jones) فإن p = 0.05; n = 30",
    "والتفاصيل في https://example.com/a?id=7&copy=1&lang=ar",
    "إذا كان x < y و y > 3",
]


def judge(text, title=None):
    return Engine().process([Article("a", "example.com", text, title)]).verdicts[0]


@pytest.mark.parametrize("residue", RESIDUE)
def test_residue_is_quoted(residue):
    (reason,) = judge(f"{TEXT}\n{residue}\nوانتهى الاجتماع مساء.").reasons
    assert reason.code == "markup"
    assert residue in reason.quote


@pytest.mark.parametrize("passage", PROSE)
def test_the_signs_of_prose_are_no_markup(passage):
    assert not judge(f"{TEXT} {passage}.").flagged


@pytest.mark.parametrize("words", [20, 60, 300])
@pytest.mark.parametrize(
    "wrapper", ["<p>{}</p>", '<p dir="rtl" style="text-align: justify;"><span lang="AR">{}</span></p>']
)
def test_prose_in_tags_is_always_markup_and_never_unusable(wrapper, words):
    all_words = sample.article(Random(words), "economy", words=words).split()
    verdict = judge("".join(wrapper.format(" ".join(all_words[at : at + 6])) for at in range(0, words, 6)))
    assert (verdict.status, [reason.code for reason in verdict.reasons]) == ("warming", ["markup"])


def test_entities_in_a_title_name_the_field():
    (reason,) = judge(TEXT, "الوزير: &quot;الجسر&quot; يفتح غدا").reasons
    assert (reason.code, reason.field, reason.quote) == ("markup", "title", "الوزير: &quot;الجسر&quot; يفتح غدا")


def test_markup_from_the_first_record_is_flagged_until_an_operator_accepts_it():
    feed = Feed(warm=0)
    assert all(verdict.flagged for verdict in feed.send([f"{text}\n&nbsp;" for text in feed.news(400)]))
    assert feed.events == ["markup"]
    feed.engine.correct(Correction("accept", "example.com"))
    later = feed.send([f"{text}\n&nbsp;" for text in feed.news(30)])
    assert "markup" not in {reason.code for verdict in later for reason in verdict.reasons}
