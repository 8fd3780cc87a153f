"""What the stateless half of the engine hands to the stateful half."""

from typing import Any

from msgspec import UNSET, UnsetType, defstruct
from xxhash import xxh32_intdigest

from rasid.checks.catalogue import CHECKS, types_of
from rasid.incidents.case import Fingerprints
from rasid.records import Article, Category

# The checks read so much of a text: about 30,000 words, which always fit a Kafka message of the default size.
CHECKED_CHARS = 200_000

# A field for each check. It is stored under the check's name and version, so a part that another version
# measured is not misread: it is missing, and the judge measures the text again.
Parts: Any = defstruct(
    "Parts",
    [(check.name, types_of(check)[0] | UnsetType, UNSET) for check in CHECKS],
    rename={check.name: f"{check.name}{check.version}" for check in CHECKS},
    gc=False,
)
CHECKS_DIGEST = xxh32_intdigest(" ".join(Parts.__struct_encode_fields__).encode())


class Measurement(Article, kw_only=True, gc=False):
    """An article with what each check measured in it. It is stored in Kafka, so it is part of the state format.

    `text` is the first `CHECKED_CHARS` characters, and `tail` is the rest. `cut` means that some of the text was
    dropped on the way to the judge. `checks` is the `CHECKS_DIGEST` of the version that measured it.
    """

    tail: str = ""
    cut: bool = False
    fingerprints: Fingerprints
    category: Category
    model: str
    parts: Parts
    checks: int = 0
