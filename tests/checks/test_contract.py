"""What every check must keep to. A new check is tested here without any change to this file."""

from random import Random

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from rasid import Article, Policy, RasidError, load_model, sample
from rasid.arrays import decode_array, encode_array
from rasid.checks.catalogue import CHECKS, PHRASES, types_of
from rasid.checks.check import Setup
from rasid.checks.measurement import Measurement
from rasid.engine import Judge, Measurer
from rasid.incidents.case import Case
from rasid.incidents.tracker import Incidents
from tests.support.sites import FOOTER, Site, teaser

every_check = pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
MOST_STATE_BYTES = 1_250_000


@pytest.fixture(scope="module")
def articles():
    site = Site(warm=0)
    faults = [
        teaser,
        lambda page: {"text": f"{page.text}\n{FOOTER}"},
        lambda page: {"text": f"{page.text}\n<div class='ad'></div>\n{page.text}"},
        lambda page: {"text": f"{page.text}\n{site.passages('sermon', 1)[0]}"},
        lambda page: {"text": site.passages("fiction", 1)[0]},
        lambda page: {"title": None, "published": None},
        lambda page: {"text": ""},
    ]
    pages = site.pages(150) + [replace(page, **site.rng.choice(faults)(page)) for page in site.pages(80)]
    return [replace(page, timestamp=n * 600_000) for n, page in enumerate(pages + pages[-20:] + site.pages(50))]


@pytest.fixture(scope="module")
def measured(articles):
    return Measurer(load_model()).measure(articles)


def new(check):
    return check(Setup(Policy(window=64), 0.02, Incidents("example.com", PHRASES), {}))


def stored(check):
    return msgspec.msgpack.encode(check.dump(), enc_hook=encode_array)


def restored(check, data):
    again = type(check)(check.setup)
    again.load(msgspec.msgpack.decode(data, type=types_of(type(check))[1], dec_hook=decode_array))
    return again


def step(check, record, article):
    part = getattr(article.parts, check.name)
    finding = check.score(article, part)
    check.learn(Case(article, article, article.fingerprints, record, []), part, finding)
    return finding and (list(finding.reasons), finding.anomaly, finding.duplicate_of, finding.boilerplate)


@every_check
@pytest.mark.parametrize("size", [1, 13])
def test_a_part_does_not_depend_on_the_batch(check, articles, measured, size):
    measurer, first = Measurer(load_model()), slice(145, 200)
    parts = [each for at in range(0, 55, size) for each in measurer.measure(articles[first][at : at + size])]
    assert [getattr(each.parts, check.name) for each in parts] == [
        getattr(each.parts, check.name) for each in measured[first]
    ]


def test_a_measurement_survives_kafka(measured):
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(measured), type=list[Measurement]) == measured


@every_check
def test_scoring_changes_no_state(check, measured):
    each = new(check)
    for record, article in enumerate(measured, 1):
        before = stored(each)
        each.score(article, getattr(article.parts, check.name))
        assert stored(each) == before
        step(each, record, article)


@every_check
def test_state_round_trips_after_every_article(check, measured):
    kept, reloaded = new(check), new(check)
    for record, article in enumerate(measured, 1):
        assert step(reloaded, record, article) == step(kept, record, article)
        reloaded = restored(reloaded, stored(reloaded))
    assert stored(reloaded) == stored(kept)


@every_check
def test_every_reason_has_words_for_a_summary(check, measured):
    each = new(check)
    findings = [step(each, record, article) for record, article in enumerate(measured, 1)]
    assert {reason.code for finding in findings if finding for reason in finding[0]} <= PHRASES.keys()


@pytest.fixture(scope="module")
def sizes():
    """Each part's size as a source goes on sending articles with ever new ids, sections, titles and sentences."""
    rng, measurer, judge, sizes = Random(0), Measurer(load_model()), Judge(Policy()), []
    for part in range(3):
        texts = [sample.article(rng, rng.choice(sample.DESKS), 100) for _ in range(2500)]
        articles = [
            Article(f"{part}-{n}" * 9, "a", text, text[:50], f"https://a/s{part}x{n}/{n}", n, None, n * 10**6)
            for n, text in enumerate(texts, part * 2500)
        ]
        judge.judge(measurer.measure(articles))
        parts = msgspec.msgpack.decode(judge.dump("a")[14:])["parts"]
        sizes.append({name: len(msgspec.msgpack.encode(each)) for name, each in parts.items()})
    return sizes


@every_check
def test_memory_is_bounded(check, sizes):
    assert sizes[2][check.name] <= 1.2 * sizes[1][check.name] + 2000, "steady growth would give 1.5"
    assert sum(sizes[2].values()) < MOST_STATE_BYTES


@every_check
def test_an_array_of_another_shape_is_refused(check, measured):
    each = new(check)
    for record, article in enumerate(measured, 1):
        step(each, record, article)
    arrays = []
    msgspec.msgpack.encode(each.dump(), enc_hook=lambda array: arrays.append(array.shape))
    for chosen in np.flatnonzero([0 not in shape for shape in arrays]):
        places = iter(range(len(arrays)))

        def spoil(array, chosen=chosen, places=places):
            return encode_array(np.stack([array, array], axis=-1) if next(places) == chosen else array)

        with pytest.raises((RasidError, ValueError, TypeError)):
            restored(each, msgspec.msgpack.encode(each.dump(), enc_hook=spoil))
