"""Every limit on a record or a file, and the error for a record that cannot be read."""

from typing import Literal, get_args

from rasid.errors import RasidError

# A record past one of these is refused.
MAX_RECORD_BYTES = 16 * 2**20
MAX_JSON_DEPTH = 100
MAX_JSON_CONTAINERS = 100_000
MAX_HTML_TAGS = 100_000
MAX_TEXT_CHARS = 2_000_000
MAX_SOURCE_CHARS = 255

# A field past one of these is shortened or left out, and its article is still scored.
MAX_ID_CHARS = 2048
MAX_URL_CHARS = 2048
MAX_TITLE_CHARS = 500
MAX_PUBLISHED_BYTES = 256

# A file past one of these is refused, so that a small compressed file cannot keep a command busy.
MAX_BYTES_WITHOUT_RECORD = 2**29
MAX_EXPANSION = 1000  # Articles compress about 10 times, and pages 100 times at most.
EXPANSION_FREE_BYTES = 2**28  # Below this size, any expansion is harmless.
FREE_RECORDS = 100_000  # Past this many, a file may not have more records than bytes,
MIN_MEAN_RECORD_BYTES = 16  # nor records that are shorter than this on average.

Code = Literal[
    "no_value",
    "too_large",
    "too_nested",
    "not_utf8",
    "not_json",
    "not_object",
    "wrong_type",
    "no_source",
    "source_too_long",
    "text_too_long",
    "failed",
    "stray",
]
CODES: tuple[Code, ...] = get_args(Code)


class BadRecord(RasidError):
    """A record that becomes a dead letter. `code` is fit for a metric label; `message` holds no article text."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def too_large() -> BadRecord:
    return BadRecord("too_large", f"the record is larger than the limit of {MAX_RECORD_BYTES:,} bytes")


def check_expansion(expanded: int, compressed: int) -> None:
    """Raise `ValueError` if these sizes are those of a compressed bomb."""
    if expanded > max(EXPANSION_FREE_BYTES, MAX_EXPANSION * compressed):
        raise ValueError(f"it expands to more than the limit of {MAX_EXPANSION:,} times its size")


def check_density(records: int, compressed: int, expanded: int | None = None) -> None:
    """The same for a bomb of tiny records, which would take hours to reach the limit on bytes."""
    if records > max(FREE_RECORDS, compressed):
        raise ValueError("it expands past the limit of one record for each byte")
    if expanded is not None and records > max(FREE_RECORDS, expanded // MIN_MEAN_RECORD_BYTES):
        raise ValueError(f"its records are shorter than the limit of {MIN_MEAN_RECORD_BYTES} bytes on average")
