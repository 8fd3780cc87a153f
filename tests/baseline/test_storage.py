"""The size of a baseline's state, and what follows an upgrade from format 1."""

import lzma

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from rasid import Policy
from rasid.arrays import encode_array
from rasid.baseline import storage
from rasid.baseline.accepted import KEPT
from rasid.baseline.baseline import AS_NORMAL, Baseline
from rasid.baseline.held import HELD, Held, Sample
from rasid.baseline.profile import MAX_TERMS, STYLE
from rasid.baseline.workspace import new_workspace
from rasid.records import Category, Example
from tests.support.streams import Feed
from tests.worker.make_stored import FOLDER, POLICY, Stored
from tests.worker.streams import restored


def test_the_largest_state_is_under_850_kilobytes():
    rng, baseline, held = np.random.default_rng(0), Baseline(Policy(), 0.005, new_workspace()), Held()
    for body in range(2500):
        terms = rng.choice(65536, MAX_TERMS, replace=False).astype(np.uint16)
        profile = rng.random(STYLE, np.float32).tobytes() + terms.tobytes()
        baseline.learn(profile, body, baseline.assess(profile, Category("", 0.0)), False, AS_NORMAL)
        held.keep(Sample("i" * 200, profile, body, Example("i" * 200, "u" * 500, "ع" * 300, "ن" * 200)))
    baseline.accept(held.samples)
    assert (len(held.samples), len(baseline.accepted.profiles)) == (HELD, KEPT)
    assert len(msgspec.msgpack.encode(storage.dump(baseline, held), enc_hook=encode_array)) < 850_000


@pytest.mark.parametrize(("extracted", "events"), [(True, []), (False, ["shift"])])
def test_after_an_upgrade_the_new_extractors_sentences_are_no_shift(extracted, events):
    stored = msgspec.msgpack.decode(lzma.decompress((FOLDER / "format-1.msgpack.xz").read_bytes()), type=Stored)
    feed = Feed(warm=0)
    feed.engine.judge = restored(stored.changelog, POLICY).judge
    texts = [text.replace(". ", "، ").replace(".\n", "، ") for text in feed.news(200)]
    feed.send_articles([replace(each, source="steady", extracted=extracted) for each in feed.articles(texts)])
    assert [event.cause for event in feed.incidents if event.event == "opened" and event.cause == "shift"][:1] == events
