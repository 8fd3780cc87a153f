import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid.arabic.features import FEATURES, features
from rasid.arabic.scan import batches, scan

ARABIC_TEXT = st.text("ابتسلمنوهيةأى َُِّـ.،\n12aB", max_size=120)


def measure(text):
    return dict(zip((feature.name for feature in FEATURES), features(scan([text]))[0], strict=True))


def counted(text, feature):
    values = measure(text)
    return round(values[feature] * values["length"])


@pytest.mark.parametrize(
    ("feature", "text", "expected"),
    [
        ("prepositions", "ذهب إلى السوق في الصباح وعاد منه", 3),
        ("conjunctions", "جاء أحمد و علي ثم خرجا", 2),
        ("conjunctions", "جاء أحمد وعلي وجد", 0),
        ("personal_pronouns", "نحن نقول وسنقولها", 1),
        ("demonstrative_pronouns", "هذا كتاب و تلك مجلة", 2),
        ("relative_pronouns", "الرجل الذي جاء والنساء اللاتي حضرن", 2),
        ("positive_words", "حقق النجاح بفكرة رائعة", 2),
        ("negative_words", "انتهت الحرب بالدمار", 2),
        ("frequent_words", "خرج من البيت في المساء", 2),
        ("richness", "كتاب كتاب قلم كتاب", 2),
        ("punctuation", "قال: «نعم»، ثم مضى.", 5),
        ("diacritics", "كَتَبَ كتاباً", 3),
        ("nunation", "كتابٌ جميلٌ جداً", 3),
        ("diphthongs", "بَيت يَوم ناي نور", 3),
        ("elongation", "جمـــيل", 3),
        ("arabic_digits", "عام 2024 و ٣", 4),
        ("indian_digits", "عام 2024 و ١٤٤٥", 4),
        ("hijri_calendar", "في رمضان من السنة الهجرية", 2),
        ("gregorian_calendar", "بين يناير و نيسان و جويلية", 3),
        ("reporting_words", "وأضاف الوزير مؤكدا", 2),
        ("early_nunation", "جدًا جداً", 1),
        ("dotless_yeh", "فى البيت على الذى في", 2),
        ("loose_punctuation", "نعم ، قال : لا.", 2),
    ],
)
def test_a_feature_counts_what_it_names(feature, text, expected):
    assert counted(text, feature) == expected


def test_sentences_end_at_stops_and_lines_but_not_inside_numbers():
    values = measure("هل ارتفع السعر؟ بلغ 3.5 دولار...\n\n" + "كلمة " * 33)
    assert values["sentence_length"] == pytest.approx((3 + 4 + 33) / 3)
    assert [values[name] for name in ("questions", "short_sentences", "long_sentences")] == [1 / 3, 2 / 3, 1 / 3]


def test_word_length_counts_letters_only():
    assert measure("كَتَبَ الـدرس 2024 news")["word_length"] == 4


@pytest.mark.parametrize(
    "forms",
    [
        "كتاب الكتاب والكتاب بالكتاب للكتاب كتابها وكتابهم",
        "معلم المعلمون معلمين المعلمة معلمات",
        "استراتيجية بالاستراتيجيات",
    ],
)
def test_forms_of_a_word_share_a_stem(forms):
    scanned = scan([forms])
    assert len(set(scanned.stems)) == 1
    assert len(set(scanned.words)) == len(forms.split())


def test_short_words_keep_their_letters():
    assert len(set(scan(["وزن زن ألم لم بين ب"]).stems)) == 6


def test_hashes_are_those_that_stored_files_hold():
    scanned = scan(["والكتاب ABC 7"])
    assert scanned.words.tolist() == [245083569, 307936091, 1137336969]
    assert scanned.stems[0] == 3332279262


def test_a_title_gives_tokens_but_no_counts():
    with_title, without = scan(["نص الخبر."], ["عنوان طويل!"]), scan(["نص الخبر."])
    assert with_title.title_ends.tolist() == [2]
    assert np.array_equal(features(with_title), features(without))


@given(ARABIC_TEXT)
def test_tokens_agree_with_a_regular_expression(text):
    scanned, marks = scan([text]), "[\u064e-\u0651\u0640]"
    expected = re.findall(r"[ء-ي]+|[0-9]+|[a-zA-Z]+", re.sub(marks, "", text))
    assert [re.sub(marks, "", scanned.spelling(token)) for token in range(len(scanned.words))] == expected


@given(st.lists(st.text(max_size=60) | ARABIC_TEXT, min_size=1, max_size=6))
def test_a_text_scans_alike_alone_and_in_a_batch(texts):
    together = scan(texts)
    assert np.array_equal(features(together), np.vstack([features(scan([text])) for text in texts]))
    assert together.stems.tolist() == [stem for text in texts for stem in scan([text]).stems]


def test_batches_cover_the_texts_in_order():
    texts = ["ن" * size for size in (10, 1_600_000, 0, 800_000, 400_000, 5)]
    parts = list(batches(texts))
    assert len(parts) == 3
    assert [text for part in parts for text in texts[part]] == texts


@given(st.text("ابتلموهي", min_size=1, max_size=6), st.text("ابتلموهي", min_size=9, max_size=12))
def test_a_word_is_not_taken_for_an_earlier_one_with_the_same_last_letters(start, end):
    def described(text):
        scanned = scan([text])
        return scanned.stems[-1], scanned.kinds[-1]

    with ThreadPoolExecutor(1) as without_memory:
        expected = without_memory.submit(described, start + end).result()
    for earlier in (end, "وال" + start + end, (start + end)[-12:]):
        described(earlier)
        assert described(start + end) == expected
