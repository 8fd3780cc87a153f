"""The model file: a signature, a format version, a checksum, then MessagePack. Nothing in it can run code."""

import struct
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import xxhash
from msgspec import Meta, Struct
from numpy.typing import NDArray

from rasid.categories.classifier import Calibration, Classifier
from rasid.categories.network import Layer
from rasid.categories.terms import Counting, Vocabulary

FORMAT = 1
MAX_BYTES = 256 << 20  # three times what training can write
HEADER = struct.Struct("<8sI8s")
_SIGNATURE = b"\x89RASID\r\n"


class BadModel(ValueError):
    """Why some bytes are not a model, as the end of a sentence that starts with the file's name."""


class _Array(Struct):
    dtype: Literal["<f2", "<f4", "<u4"]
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
    calibration: Calibration


def encode(classifier: Classifier, family: str) -> bytes:
    """The file for `classifier`. The model's name will be `family` and the start of the checksum."""
    vocabulary = classifier.vocabulary
    body = _Body(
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
    payload = msgspec.msgpack.encode(body)
    return HEADER.pack(_SIGNATURE, FORMAT, xxhash.xxh3_64_digest(payload)) + payload


def checksum_in(header: bytes) -> bytes:
    """The checksum that a file's first bytes promise, if they are those of a model that this version can read."""
    if len(header) < HEADER.size or not header.startswith(_SIGNATURE):
        raise BadModel("is not a Rasid model. `rasid train` writes one")
    _, version, checksum = HEADER.unpack(header)
    if version > FORMAT:
        raise BadModel(f"is in model format {version}, newer than this Rasid reads ({FORMAT}). Upgrade Rasid")
    if version != FORMAT:
        raise BadModel(f"is damaged: there is no model format {version}")
    return bytes(checksum)


def decode(payload: bytes, checksum: bytes) -> tuple[str, Classifier]:
    """The name and the classifier in what follows the header."""
    if len(payload) > MAX_BYTES:
        raise BadModel(f"is larger than the limit of {MAX_BYTES >> 20} MiB for a model")
    if xxhash.xxh3_64_digest(payload) != checksum:
        raise BadModel("is damaged: its checksum does not match. Copy it again, or train it again")
    try:
        body = msgspec.msgpack.decode(payload, type=_Body)
        vocabulary = Vocabulary(_indices(body.keys), _indices(body.terms), _floats(body.idf), body.counting)
        layers = tuple(Layer(_floats(weights), _floats(biases)) for weights, biases in body.layers)
        classifier = Classifier(body.labels, vocabulary, _indices(body.cluster_of), layers, body.calibration)
        _check(classifier)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
        raise BadModel(f"is damaged: {error}") from error
    return f"{body.family}-{checksum.hex()[:8]}", classifier


def _packed(array: NDArray[Any]) -> _Array:
    """Floats are stored at half the size where that loses nothing."""
    dtype: Literal["<f2", "<f4", "<u4"] = "<u4"
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            dtype = "<f2" if np.array_equal(array.astype(np.float16), array) else "<f4"
    return _Array(dtype, list(array.shape), array.astype(dtype).tobytes())


def _indices(array: _Array) -> NDArray[np.uint32]:
    return np.frombuffer(array.data, array.dtype).reshape(array.shape).astype(np.uint32, casting="safe")


def _floats(array: _Array) -> NDArray[np.float32]:
    values = np.frombuffer(array.data, array.dtype).reshape(array.shape).astype(np.float32, casting="safe")
    if not np.abs(values).max() < 1e9:
        raise ValueError("a weight is out of range")
    return values


def _check(classifier: Classifier) -> None:
    """Compiled code trusts shapes and indices, so a file must prove them."""
    vocabulary, calibration, clusters = classifier.vocabulary, classifier.calibration, classifier.clusters
    width = len(vocabulary.idf)
    fits = vocabulary.idf.shape == classifier.cluster_of.shape == (width,)
    fits &= vocabulary.keys.shape == vocabulary.terms.shape == (len(vocabulary.keys),)
    fits &= bool(vocabulary.terms.max() < width and classifier.cluster_of.max() < clusters)
    for weights, biases in classifier.layers:
        inputs, width = width, biases.shape[-1]
        fits &= weights.shape == (clusters, inputs, width) and biases.shape == (clusters, width)
    if not fits or width != len(classifier.labels):
        raise ValueError("its arrays do not fit together")
    if not (0 <= calibration.sharpness < 1e9 and 0 <= calibration.noise <= 1):
        raise ValueError("its calibration is out of range")
