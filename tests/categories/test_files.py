"""Model files: those of earlier versions open, and bad ones are refused with the reason."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xxhash

from rasid.arabic.scan import scan
from rasid.categories import storage
from rasid.categories.classifier import ConfidenceCurve
from rasid.categories.model import BUNDLED, load_model, save_model
from rasid.errors import RasidError

DATA = Path(__file__).with_name("data")
GOOD = (DATA / "linear-1.model").read_bytes()
SIGNATURE, _, CHECKSUM = storage.HEADER.unpack_from(GOOD)
BODY = GOOD[storage.HEADER.size :]


def refusal(path, data):
    path.write_bytes(data)
    with pytest.raises(RasidError, match=re.escape(str(path))) as caught:
        load_model(path)
    return str(caught.value)


@pytest.mark.parametrize("name", ["linear-1", "dbn-1"])
def test_a_stored_model_keeps_its_verdicts(name):
    """Users keep their models: if this fails, raise `storage.FORMAT` rather than write these files again."""
    stored = json.loads((DATA / "verdicts.json").read_text(encoding="utf-8"))
    model = load_model(DATA / f"{name}.model")
    scanned = scan([each["text"] for each in stored])
    assert [category.label for category in model.categorise(scanned)] == [each[name][0] for each in stored]
    assert model.classifier.predict(scanned)[1] == pytest.approx([each[name][1] for each in stored], abs=1e-4)
    assert storage.encode(model.classifier, model.name.split("-")[0]) == (DATA / f"{name}.model").read_bytes()


def test_the_bundled_model_is_small_and_is_the_one_on_its_card():
    model = load_model()
    assert model.labels == ("politics", "economy", "sport", "culture", "technology", "health", "religion", "society")
    assert BUNDLED.stat().st_size <= 8_000_000
    assert model.name in (DATA.parents[2] / "docs" / "model-card.md").read_text(encoding="utf-8")


def test_a_models_name_follows_its_content(model, tmp_path):
    family = model.name.split("-")[0]
    assert save_model(model.classifier, family, tmp_path / "a").name == model.name
    curve = "label_curve" if family == "news" else "calibration"
    changed = replace(model.classifier, **{curve: ConfidenceCurve(2.0)})
    assert save_model(changed, family, tmp_path / "a").name != model.name
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        pytest.param(b"", "is not a Rasid model", id="empty"),
        pytest.param(b'{"text": "a file of articles"}', "is not a Rasid model", id="other file"),
        pytest.param(GOOD[:10], "is not a Rasid model", id="cut in the header"),
        pytest.param(GOOD[:-1], "is damaged", id="truncated"),
        pytest.param(GOOD + b"\n", "is damaged", id="extended"),
        pytest.param(GOOD[:999] + bytes([GOOD[999] ^ 1]) + GOOD[1000:], "is damaged", id="one bit"),
        pytest.param(storage.HEADER.pack(SIGNATURE, 0, CHECKSUM) + BODY, "no model format 0", id="no format"),
        pytest.param(storage.HEADER.pack(SIGNATURE, storage.FORMAT + 1, CHECKSUM), "Upgrade Rasid", id="newer"),
        pytest.param(
            storage.HEADER.pack(SIGNATURE, 1, xxhash.xxh3_64_digest(b"\x80")) + b"\x80", "is damaged", id="{}"
        ),
    ],
)
def test_a_bad_file_is_refused(tmp_path, data, message):
    assert message in refusal(tmp_path / "bad.model", data)


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 1 << 20)
    assert "larger than the limit of 1 MiB" in refusal(tmp_path / "big.model", GOOD + bytes(1 << 20))


@pytest.mark.parametrize(
    "change",
    [
        lambda m: {"labels": m.labels[1:]},
        lambda m: {"cluster_of": m.cluster_of + m.clusters},
        lambda m: {"vocabulary": replace(m.vocabulary, terms=m.vocabulary.terms + 1)},
        lambda m: {"vocabulary": replace(m.vocabulary, idf=m.vocabulary.idf * np.nan)},
        lambda m: {"layers": m.layers[1:]},
        lambda m: {"calibration": ConfidenceCurve(noise=2.0)},
    ],
)
def test_contents_that_compiled_code_cannot_trust_are_refused(tmp_path, change):
    model = load_model(DATA / "dbn-1.model").classifier
    assert "is damaged" in refusal(tmp_path / "bad.model", storage.encode(replace(model, **change(model)), "dbn"))


@pytest.mark.parametrize(
    "change",
    [
        lambda m: {"rows": m.rows[:-1]},
        lambda m: {"rows": m.rows[:, :32]},
        lambda m: {"rows": m.rows.astype(np.float32)},
        lambda m: {"style_weights": m.style_weights[1:]},
        lambda m: {"scales": m.scales * np.nan},
        lambda m: {"topic_curve": ConfidenceCurve(noise=2.0)},
    ],
)
def test_the_same_holds_for_the_bundled_format(tmp_path, bundled, change):
    damaged = replace(bundled.classifier, **change(bundled.classifier))
    assert "is damaged" in refusal(tmp_path / "bad.model", storage.encode(damaged, "news"))


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(RasidError, match=r"Cannot read the model .*absent"):
        load_model(tmp_path / "absent")
    with pytest.raises(RasidError, match=r"Cannot write the model .*absent"):
        save_model(load_model(DATA / "linear-1.model").classifier, "linear", tmp_path / "absent" / "a")
