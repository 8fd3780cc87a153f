"""The model file: a signature, a format version, a checksum, then MessagePack. Nothing in it can run code.

Format 1 holds a `Classifier`, which `rasid train` writes. Format 2 holds a `NewsClassifier`, as the bundled model is.
"""

import struct
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import xxhash
from msgspec import Meta, Struct
from numpy.typing import NDArray

from rasid.categories.classifier import Classifier, ConfidenceCurve
from rasid.categories.network import Layer
from rasid.categories.news import ROW, NewsClassifier
from rasid.categories.style import STYLE_MEASURES
from rasid.categories.taxonomy import GENRES
from rasid.categories.terms import Counting, TermIndex

_LABELS_FORMAT, _NEWS_FORMAT = 1, 2
FORMAT = _NEWS_FORMAT  # the newest
MAX_BYTES = 256 << 20  # three times what training can write
HEADER = struct.Struct("<8sI8s")
_SIGNATURE = b"\x89RASID\r\n"


_Type = Literal["<f2", "<f4", "<u4", "i1"]


class BadModel(ValueError):
    """Why some bytes are not a model, as the end of a sentence that starts with the file's name."""


class _Array(Struct):
    dtype: _Type
    shape: list[Annotated[int, Meta(ge=1)]]
    data: bytes


class _Body(Struct):
    family: str
    labels: tuple[str, ...]
    counting: Counting
    keys: _Array
    terms: _Array
    idf: _Array
    cluster_of: _Array
    layers: Annotated[list[tuple[_Array, _Array]], Meta(min_length=1)]
    calibration: ConfidenceCurve


class _NewsBody(Struct):
    family: str
    keys: _Array
    rows: _Array
    scales: _Array
    biases: _Array
    style_weights: _Array
    topic_curve: ConfidenceCurve
    label_curve: ConfidenceCurve


def encode(classifier: Classifier | NewsClassifier, family: str) -> bytes:
    """The file for `classifier`. The model's name will be `family` and the start of the checksum."""
    if isinstance(classifier, NewsClassifier):
        version, payload = _NEWS_FORMAT, msgspec.msgpack.encode(_news_body(classifier, family))
    else:
        version, payload = _LABELS_FORMAT, msgspec.msgpack.encode(_body(classifier, family))
    return HEADER.pack(_SIGNATURE, version, xxhash.xxh3_64_digest(payload)) + payload


def read_header(header: bytes) -> tuple[int, bytes]:
    """The format and the checksum in a file's first bytes, if they are those of a model that this version can read."""
    if len(header) < HEADER.size or not header.startswith(_SIGNATURE):
        raise BadModel("is not a Rasid model. `rasid train` writes one")
    _, version, checksum = HEADER.unpack(header)
    if version > FORMAT:
        raise BadModel(f"is in model format {version}, newer than this Rasid reads ({FORMAT}). Upgrade Rasid")
    if version < _LABELS_FORMAT:
        raise BadModel(f"is damaged: there is no model format {version}")
    return version, checksum


def decode(payload: bytes, version: int, checksum: bytes) -> tuple[str, Classifier | NewsClassifier]:
    """The name and the classifier in what follows the header."""
    if len(payload) > MAX_BYTES:
        raise BadModel(f"is larger than the limit of {MAX_BYTES >> 20} MiB for a model")
    if xxhash.xxh3_64_digest(payload) != checksum:
        raise BadModel("is damaged: its checksum does not match. Copy it again, or train it again")
    try:
        family, classifier = _read_news(payload) if version == _NEWS_FORMAT else _read_labels(payload)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
        raise BadModel(f"is damaged: {error}") from error
    return f"{family}-{checksum.hex()[:8]}", classifier


def _body(classifier: Classifier, family: str) -> _Body:
    vocabulary = classifier.vocabulary
    return _Body(
        family=family,
        labels=classifier.labels,
        counting=vocabulary.counting,
        keys=_packed(vocabulary.keys),
        terms=_packed(vocabulary.terms),
        idf=_packed(vocabulary.idf),
        cluster_of=_packed(classifier.cluster_of),
        layers=[(_packed(layer.weights), _packed(layer.biases)) for layer in classifier.layers],
        calibration=classifier.calibration,
    )


def _news_body(news: NewsClassifier, family: str) -> _NewsBody:
    keys, rows, scales, biases = _packed(news.keys), _packed(news.rows), _packed(news.scales), _packed(news.biases)
    return _NewsBody(
        family, keys, rows, scales, biases, _packed(news.style_weights), news.topic_curve, news.label_curve
    )


def _read_labels(payload: bytes) -> tuple[str, Classifier]:
    body = msgspec.msgpack.decode(payload, type=_Body)
    vocabulary = TermIndex(_indices(body.keys), _indices(body.terms), _floats(body.idf), body.counting)
    layers = tuple(Layer(_floats(weights), _floats(biases)) for weights, biases in body.layers)
    classifier = Classifier(body.labels, vocabulary, _indices(body.cluster_of), layers, body.calibration)
    _check(_fits(classifier), body.calibration)
    return body.family, classifier


def _read_news(payload: bytes) -> tuple[str, NewsClassifier]:
    body = msgspec.msgpack.decode(payload, type=_NewsBody)
    keys, rows = _indices(body.keys), _unpacked(body.rows).astype(np.int8, casting="safe", copy=False)
    scales, biases, style_weights = map(_floats, (body.scales, body.biases, body.style_weights))
    fits = keys.ndim == 1 and rows.shape == (len(keys) + 1, ROW) and scales.shape == biases.shape == (ROW,)
    _check(fits and style_weights.shape == (STYLE_MEASURES, len(GENRES)), body.topic_curve, body.label_curve)
    return body.family, NewsClassifier(keys, rows, scales, biases, style_weights, body.topic_curve, body.label_curve)


def _packed(array: NDArray[Any]) -> _Array:
    """Floats are stored at half the size where that loses nothing."""
    dtype: _Type = "i1" if array.dtype == np.int8 else "<u4"
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            dtype = "<f2" if np.array_equal(array.astype(np.float16), array) else "<f4"
    return _Array(dtype, list(array.shape), array.astype(dtype).tobytes())


def _unpacked(array: _Array) -> NDArray[Any]:
    return np.frombuffer(array.data, array.dtype).reshape(array.shape)


def _indices(array: _Array) -> NDArray[np.uint32]:
    return _unpacked(array).astype(np.uint32, casting="safe")


def _floats(array: _Array) -> NDArray[np.float32]:
    values = _unpacked(array).astype(np.float32, casting="safe")
    if not np.abs(values).max() < 1e9:
        raise ValueError("a weight is out of range")
    return values


def _fits(classifier: Classifier) -> bool:
    vocabulary, clusters = classifier.vocabulary, classifier.clusters
    width = len(vocabulary.idf)
    fits = vocabulary.idf.shape == classifier.cluster_of.shape == (width,)
    fits &= vocabulary.keys.shape == vocabulary.terms.shape == (len(vocabulary.keys),)
    fits &= bool(vocabulary.terms.max() < width and classifier.cluster_of.max() < clusters)
    for weights, biases in classifier.layers:
        inputs, width = width, biases.shape[-1]
        fits &= weights.shape == (clusters, inputs, width) and biases.shape == (clusters, width)
    return fits and width == len(classifier.labels)


def _check(fits: bool, *curves: ConfidenceCurve) -> None:
    """Compiled code trusts shapes and indices, so a file must prove them."""
    if not fits:
        raise ValueError("its arrays do not fit together")
    if not all(0 <= curve.sharpness < 1e9 and 0 <= curve.noise <= 1 for curve in curves):
        raise ValueError("its calibration is out of range")
