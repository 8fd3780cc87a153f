import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rasid.intake import html
from rasid.intake.limits import MAX_HTML_TAGS, BadRecord
from rasid.intake.reader import Reader
from tests.support.hostile import MARKUP

TITLE = "اكتمال توسعة الميناء التجاري"
PARAGRAPHS = [
    "أعلنت هيئة الموانئ اكتمال توسعة الميناء التجاري بعد ثلاث سنوات من العمل، وقالت إن طاقته تضاعفت.",
    "وأضافت الهيئة أن الرصيف الجديد يستقبل سفن الحاويات الكبيرة التي كانت تتجه إلى موانئ مجاورة.",
    "ويتوقع التجار أن تنخفض كلفة الشحن في العام المقبل، إذا اكتمل الطريق الذي يربط الميناء بالمصانع.",
]
BODY = "\n\n".join(PARAGRAPHS)
P = [f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS]
ALL = "".join(P)
OTHER = "هذا كلام طويل عن موضوع آخر لا صلة له بالخبر، كتبه صاحبه ليملأ به مكانا في جانب الصفحة أو في آخرها."
LINK = '<a href="/other">عنوان خبر آخر عن موضوع مختلف تماما</a>'
H1 = f"<h1>{TITLE}</h1>"

AROUND = {
    "an empty container beside it": f'<div class="entry-content">{ALL}</div><div class="single-post"></div>',
    "lists of other headlines": f"<div>{f'<div>{LINK}</div>' * 30}</div><div>{ALL}</div><ul>{f'<li>{LINK}' * 30}</ul>",
    "teasers": f"<div>{ALL}</div><div>{f'<div><h3>{LINK}</h3><p>{OTHER}</p></div>' * 12}</div>",
    "longer comments": f'<div>{ALL}</div><div id="comments">{f"<p>{OTHER}</p>" * 20}</div>',
    "other articles": f"<article>{H1}{ALL}</article><div>{f'<article><p>{OTHER}</p></article>' * 9}</div>",
    "furniture within": f"<div>{H1}{P[0]}<figure><figcaption>{OTHER}</figcaption></figure>{P[1]}<div>إعلان</div>"
    f'<div class="shareBox">{OTHER}</div><p>اقرأ: {LINK}</p><p hidden>{OTHER}</p>{P[2]}<h3>أخبار أخرى</h3></div>',
    "misleading names": f'<div class="sidebar-layout"><div class="widget">{ALL}</div></div><p>حقوق النشر</p>',
    "a body in parts": "".join(f'<div class="part"><div>{each}</div></div><div>{LINK}</div>' for each in P),
    "a menu that is never closed": f"<nav>{LINK}<div>{H1}{ALL}</div>",
    "scripts and styles": f"<div>{P[0]}<script>a = 1;</script><style>p {{}}</style>{P[1]}{P[2]}</div>",
}


def page(body, head=""):
    return f"<html><head><title>{TITLE} - الموقع</title>{head}</head><body>{body}</body></html>"


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


@pytest.mark.parametrize("body", AROUND.values(), ids=AROUND)
def test_the_body_is_found_alone(body):
    assert html.extract(page(body)).text == BODY


@pytest.mark.parametrize("wrap", [lambda item: item, lambda item: [item], lambda item: {"@graph": [{}, item]}])
@pytest.mark.parametrize("stated", [BODY, ALL])
def test_a_body_that_is_only_in_json_ld_is_read(stated, wrap):
    head = json_ld(wrap({"@type": ["NewsArticle"], "articleBody": stated}))
    assert html.extract(page('<div id="root">جاري التحميل</div>', head)).text == BODY


def test_the_body_that_is_shown_comes_before_the_stated_one():
    head = json_ld({"@type": "NewsArticle", "articleBody": " ".join(PARAGRAPHS)})
    assert html.extract(page(ALL, head)).text == BODY


@pytest.mark.parametrize(
    "script", ["{", "[" * 5000, "7", '{"@type": "Article", "articleBody": 7, "headline": "\\ud800"}']
)
def test_bad_json_ld_is_passed_over(script):
    found = html.extract(page(ALL, f'<script type="application/ld+json">{script}</script>'))
    assert found.text == BODY
    assert found.title.encode()


DATE = "2025-03-04T10:15:00+03:00"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (json_ld({"@type": "NewsArticle", "datePublished": DATE, "dateModified": "2025-04-01"}), DATE),
        (f'<meta property="article:published_time" content="{DATE}">', DATE),
        (f'<time itemprop="datePublished" datetime="{DATE}">أمس</time>', DATE),
        ('<meta name="date" content="0001-01-01T00:00:00">', None),
        ('<meta name="date" content="أمس">', None),
        (f'<time datetime="{DATE}">اليوم</time>', None),
    ],
)
def test_the_date_is_the_one_that_the_page_states_for_its_article(markup, expected):
    record = {"source": "s", "html": page(ALL + markup)}
    assert Reader().read(json.dumps(record).encode()).published == expected
    assert Reader().read(json.dumps(record | {"published": "2020"}).encode()).published == "2020"


def test_only_text_from_a_page_is_marked_as_extracted():
    reader = Reader()
    records = [{"html": ALL}, {"text": BODY, "html": ALL}, {}]
    articles = [reader.read(json.dumps(record | {"source": "s"}).encode()) for record in records]
    assert [article.extracted for article in articles] == [True, False, False]


def test_the_layout_is_that_of_stored_baselines():
    """The style features count lines, so text that is laid out otherwise would look like a change in the source."""
    markup = "<p>a  b\n c&nbsp;d</p><p>e<br>f<br><br>g</p><div>i</div><div>j</div><h2>k</h2>l<ul><li>m<li>n</ul>"
    markup += "<table><tr><td>p<td>q<tr><td>r<th>s</table><pre>u\n  v</pre><span>x</span> <b>y</b>"
    assert html.strip_tags(markup) == "a b c\xa0d\n\ne\nf\n\ng\n\ni\nj\n\nk\n\nl\n  m\n  n\np\t\tq\nr\t\ts\nu\n  v\nx y"


@pytest.mark.parametrize("kind", MARKUP)
def test_markup_that_stalls_other_parsers_is_read(kind):
    markup = f"<div>{ALL}</div>{MARKUP[kind](3000)}"
    assert html.strip_tags(markup).startswith(BODY)
    assert html.extract(markup).text


@pytest.mark.parametrize("opening", ["<div>", "<font>", "<table><td>", '<span class="date">', "<ul><li>"])
def test_a_body_is_found_at_any_depth(opening):
    assert html.extract(opening * 2000 + ALL).text.split() == BODY.split()


NAMES = "a article b body br button div font h1 li main nav p pre select span svg table td template title ul"
TAGS = [form % name for name in NAMES.split() for form in ("<%s>", "</%s>", '<%s class="share" href="/">')]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*TAGS, TITLE, OTHER, " ", "&#0;", "\0"]), max_size=30), st.sampled_from([1, 1, 200]))
def test_any_markup_gives_words_of_its_own(pieces, times):
    markup = " ".join(pieces) * times
    assert "\0" not in html.strip_tags(f"<p>{markup}")
    assert set(html.extract(markup).text) <= set(markup + "\n\t\ufffd")


def test_the_limit_on_tags_is_exact():
    assert html.extract(PARAGRAPHS[0] + "<img>" * MAX_HTML_TAGS).text == PARAGRAPHS[0]
    with pytest.raises(BadRecord, match="100,000 tags") as caught:
        html.extract("<img>" * (MAX_HTML_TAGS + 1))
    assert caught.value.code == "too_nested"


def test_a_page_of_several_megabytes_is_read():
    menu = "<nav><ul>" + '<li class="item"><a href="/section">قسم</a></li>' * 10_000 + "</ul></nav>"
    markup = f"<script>{'var a = [1 < 2];' * 300_000}</script>{'<div>' * 15}{menu}<article>{ALL}</article>"
    assert html.extract(markup).text == BODY


@pytest.mark.parametrize(
    "markup", ["<html><head><script>a()</script></head></html>", "<frameset></frameset>", "\ufeff"]
)
def test_a_page_without_a_body_has_no_text(markup):
    assert html.extract(markup) == ("", None, None)


def test_the_title_for_sharing_comes_before_the_title_element():
    assert html.extract("<title>\n عنوان &amp; آخر </title>").title == "عنوان & آخر"
    assert html.extract(page("", f'<meta property="og:title" content="{TITLE}">')).title == TITLE


@pytest.mark.parametrize(("meta", "charset"), [("", "Windows-1256"), ("<meta charset=cp1256>", None), ("", "unknown")])
def test_bytes_are_read_in_their_charset(meta, charset):
    assert html.decode((meta + ALL).encode("cp1256"), charset) == meta + ALL


def test_bytes_that_do_not_fit_their_charset_show_as_damage():
    assert "\ufffd" in html.from_base64(base64.b64encode(BODY.encode("cp1256")).decode(), "utf-8")


def test_plain_text_in_a_feed_is_left_alone():
    assert html.strip_tags("سطر\nوآخر") == "سطر\nوآخر"
    assert html.strip_tags("1 < 2 &amp; 3") == "1 < 2 & 3"
