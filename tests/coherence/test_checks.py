"""Wrong titles and foreign passages in a stream. All the text is model-written."""

from itertools import count

import pytest

from rasid import Article, Correction, sample
from tests.support.streams import Feed

FOREIGN = {
    "spam": "هل تعانين من تساقط الشعر والقشرة؟ جربي زيتنا الطبيعي الأصلي وستلاحظين الفرق من أول استعمال. اطلبي الآن "
    "عبوتين واحصلي على الثالثة هدية، والتوصيل مجاني حتى باب بيتك. راسلينا على الخاص ولا تفوتي الفرصة يا غالية.",
    "comments": "والله كلام فاضي، كل سنة نسمع نفس الحكي وما نشوف شي.\nالله يوفق الجميع ويحفظ بلادنا من كل شر يا رب.\n"
    "يا جماعة حد يعرف كيف أغير كلمة السر؟ حاولت كذا مرة وما نفع.\nشكرا لك أخي، أعجبني ردك وأتمنى أن تزور مدونتي.",
    "recipe": "نغسل الأرز جيدا وننقعه نصف ساعة، ثم نقلب البصل في السمن حتى يذبل ونضيف قطع الدجاج والبهارات والملح. "
    "نسكب الماء الساخن ونغطي القدر، ونتركه على نار هادئة حتى ينضج، ثم نزينه باللوز المحمص والزبيب.",
}
IDS = count()


class Desk(Feed):
    """A source whose stories have titles."""

    def __init__(self, warm=400, desk="sport", **options):
        super().__init__(desk=desk, warm=0, **options)
        self.publish(self.stories(warm))

    def stories(self, how_many):
        return [sample.story(self.rng, self.desk) for _ in range(how_many)]

    def retitled(self, how_many):
        return [story._replace(title=sample.story(self.rng, "health").title) for story in self.stories(how_many)]

    def commented(self, how_many):
        endings = (random_prose(self.rng) for _ in range(how_many))
        return [story._replace(text=f"{story.text}\n{next(endings)}") for story in self.stories(how_many)]

    def publish(self, stories):
        return self.send_articles([Article(f"t{next(IDS)}", "example.com", text, title) for title, text in stories])

    def history(self, cause):
        return [
            each.event if each.event == "opened" else each.resolution for each in self.incidents if each.cause == cause
        ]


def random_prose(rng):
    """Words of fiction in a new order, since sentences that recur would be boilerplate."""
    words = sample.passage(rng, "fiction", 200).replace(".", "").split()
    return "\n".join(" ".join(rng.sample(words, 18)) + "." for _ in range(3))


def share(verdicts, code):
    return sum(any(reason.code == code for reason in verdict.reasons) for verdict in verdicts) / len(verdicts)


def quotes_of(verdict):
    return [reason.quote for reason in verdict.reasons if reason.code == "foreign_passage"]


@pytest.mark.parametrize("joint", ["\n", " "])
@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_passage_is_usually_flagged_and_quoted(kind, joint):
    """Each source gets the passage once, since one that recurs is boilerplate."""
    quotes = []
    for seed in range(12):
        desk = Desk(warm=60, seed=seed, desk="economy")
        ((title, text),) = desk.stories(1)
        lines = text.split("\n")
        text = joint.join([*lines[:2], *FOREIGN[kind].split("\n"), *lines[2:]])
        found = quotes_of(*desk.publish([(title if joint == "\n" else None, text)]))
        assert all(quote in text for quote in found)
        quotes += found
    assert sum(quote[:40] in FOREIGN[kind].replace("\n", joint) for quote in quotes) >= 6


def test_a_quote_starts_in_the_right_place_after_presentation_forms():
    desk = Desk(warm=150)
    ((title, text),) = desk.stories(1)
    (verdict,) = desk.publish([(title, f"{text.replace('لا', 'ﻻ')}\n{FOREIGN['comments']}")])
    assert [quote[:80] for quote in quotes_of(verdict)] == [FOREIGN["comments"][:80]]


def test_whole_articles_are_left_alone():
    desk = Desk()
    verdicts = desk.publish(desk.stories(600))
    assert share(verdicts, "title_mismatch") + share(verdicts, "foreign_passage") <= 0.005


def test_nothing_is_flagged_before_the_source_is_known():
    desk = Desk(warm=10)
    assert share(desk.publish(desk.retitled(20)), "title_mismatch") == 0


@pytest.mark.parametrize(("fault", "cause"), [(Desk.retitled, "title_mismatch"), (Desk.commented, "foreign_passage")])
def test_a_lasting_fault_is_one_incident_and_is_not_learned(fault, cause):
    desk = Desk()
    assert share(desk.publish(fault(desk, 700))[-200:], cause) > 0.9
    assert desk.history(cause) == ["opened"]
    assert share(desk.publish(desk.stories(150)), cause) < 0.02
    assert desk.history(cause) == ["opened", "recovered"]
    assert share(desk.publish(fault(desk, 4)), cause) >= 0.75


def test_a_fault_that_is_too_rare_for_an_incident_is_not_learned():
    desk = Desk()
    verdicts = desk.publish([story for _ in range(80) for story in desk.stories(24) + desk.retitled(1)])
    assert share(verdicts[24::25][-30:], "title_mismatch") > 0.9


def test_a_source_whose_titles_were_always_loose_is_not_flagged():
    desk = Desk(warm=0)
    verdicts = desk.publish([story for _ in range(60) for story in desk.stories(9) + desk.retitled(1)])
    assert share(verdicts, "title_mismatch") <= 0.005


def test_accepted_titles_are_no_longer_flagged():
    desk = Desk()
    desk.publish(desk.retitled(30))
    desk.engine.correct(Correction("accept", "example.com"))
    assert share(desk.publish(desk.retitled(50)), "title_mismatch") == 0


def test_a_smaller_budget_flags_less():
    usual, strict = (Desk(false_alarm_rate=rate) for rate in (0.005, 1e-6))
    assert share(strict.publish(strict.retitled(5)), "title_mismatch") < share(
        usual.publish(usual.retitled(5)), "title_mismatch"
    )
