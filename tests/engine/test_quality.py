"""Floors under the figures in docs/evaluation.md, a little below what is measured. They take fewer replays."""

import numpy as np
import pytest

from rasid import Article, Engine
from tests.benchmarks import replays
from tests.benchmarks.outlets import GROUPS, HELD_OUT, OTHER_KINDS, PAPER_KINDS, Corpora, read


@pytest.fixture(scope="module")
def texts(corpora):
    return Corpora(corpora)


def test_ranking(texts):
    ranks = replays.top_n(texts, trials=40)
    for metric, top, floor in (("combined", 1, 0.87), ("combined", 10, 0.98), ("cityblock", 10, 0.75)):
        assert np.mean([ranks[metric, kind] <= top for kind in PAPER_KINDS]) >= floor


@pytest.mark.parametrize(("group", "paper", "other"), [("news sites", 0.95, 0.75), ("newspapers", 0.55, 0.45)])
def test_recall_on_streams(texts, group, paper, other):
    found = replays.planted(texts, group, replays=3)
    assert found["news"] <= 0.0125
    assert replays.mean_recall(found, PAPER_KINDS) >= paper
    assert replays.mean_recall(found, OTHER_KINDS) >= other


@pytest.mark.parametrize("group", GROUPS)
def test_the_budget_holds_for_every_outlet_and_start(texts, group):
    for name in texts.outlets[group]:
        found = replays.unplanted(texts, group, name, step=700)
        assert found["whole"] <= 0.01, name
        assert found["worst"] <= 0.03, name


@pytest.mark.parametrize(("what", "floor"), [("fiction", 0.85), ("adverts", 0.9), ("ramp", 0.95)])
def test_what_is_mixed_in_stays_flagged_and_is_not_adopted(texts, what, floor):
    found, incidents = replays.mixed_in(texts, HELD_OUT, what)
    assert found["odd"] >= floor
    assert all(event.resolution != "adopted" for stream in incidents for event in stream)
    assert what == "adverts" or all(incidents)


def test_accepting_a_kind_costs_other_kinds_little(texts):
    own, lost = replays.accepted(texts, "news sites", ("social", "encyclopaedic"))
    assert max(own.values()) <= 0.05
    assert max(lost.values()) <= 0.05


def test_damage_is_named(texts):
    found = replays.damaged(texts, "news sites", replays=2)
    assert found.pop("news") <= 0.01
    assert min(found.pop("foreign_passage"), found.pop("title_mismatch")) >= 0.6
    assert min(found.values()) >= 0.9


@pytest.mark.parametrize(
    ("origin", "code", "floor"),
    [("persian", "not_arabic", 1), ("urdu", "not_arabic", 1), ("boilerplate", "not_prose", 0.9)],
)
def test_real_junk(corpora, origin, code, floor):
    (path,) = corpora.glob(f"outliers/{origin}.*")
    verdicts = Engine().process([Article(row["id"], row["id"], row["text"]) for row in read(path)]).verdicts
    assert np.mean([[reason.code for reason in verdict.reasons] == [code] for verdict in verdicts]) >= floor
