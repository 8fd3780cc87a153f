"""Every limit on a record, and the error for a record that cannot be read."""

from typing import Literal, get_args

from rasid.errors import RasidError

# A record past one of these is refused.
MAX_RECORD_BYTES = 16 * 2**20
MAX_JSON_DEPTH = 100
MAX_JSON_CONTAINERS = 100_000
MAX_HTML_DEPTH = 512
MAX_HTML_STEPS = 4_000_000
MAX_TEXT_CHARS = 2_000_000
MAX_SOURCE_CHARS = 255

# A field past one of these is shortened or left out, and its article is still scored.
MAX_ID_CHARS = 2048
MAX_URL_CHARS = 2048
MAX_TITLE_CHARS = 500
MAX_PUBLISHED_BYTES = 256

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
