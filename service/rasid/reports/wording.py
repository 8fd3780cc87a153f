"""What Rasid's records mean, as sentences in English and Arabic.

`phrases/terms.toml` names each code in both languages, and `phrases/arabic.toml` translates the pages' English.
"""

import tomllib
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any, Literal, get_args
from urllib.parse import unquote

from rasid.records import Incident, Reason

Language = Literal["en", "ar"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
# Around a path, it keeps the slashes in their places in a sentence that runs from the right.
_LEFT_TO_RIGHT = "\u200e"


@cache
def catalogue(name: str) -> dict[str, Any]:
    """One of the files in `phrases/`."""
    return tomllib.loads((files(__package__) / "phrases" / f"{name}.toml").read_text(encoding="utf-8"))


class Wording:
    """One language. Templates know it as `t`.

    >>> Wording("en").reason(Reason("style", "first_person", 0.042, 0.003))
    'More uses of “I” and “we” than usual: 4.2 in 100 words, against 0.3.'
    """

    def __init__(self, language: Language = "en") -> None:
        self.language = language
        self.direction = "rtl" if language == "ar" else "ltr"

    def __call__(self, english: str, **values: object) -> str:
        """A phrase in this language, with its blanks filled."""
        phrase: str = catalogue("arabic")[english] if self.language == "ar" else english
        return phrase.format(**{name: f"{each:,}" if type(each) is int else each for name, each in values.items()})

    def term(self, kind: str, code: str) -> str:
        """The words for a code. One that has none, such as a label of the user's own model, stands as it is."""
        pair = catalogue("terms")[kind].get(code)
        return str(pair[LANGUAGES.index(self.language)]) if pair else code

    def reason(self, reason: Reason) -> str:
        """Why an article was flagged. The page shows the reason's quote or words after it."""
        measure = self._measure(reason)
        if reason.code == "style" and measure:
            return measure
        sentence = self.term("reason", reason.code).format(field=self.term("field", reason.field or "any"))
        return f"{sentence} {measure}".strip()

    def summary(self, incident: Incident, quoting: bool = True) -> str:
        """What an incident is. The engine's own sentence is English, and gives a shift's features by their codes.

        A page that shows the incident's reasons needs no `quoting`.
        """
        if self.language == "en" and incident.summary and incident.cause not in ("shift", "style"):
            start, quote, _ = incident.summary.partition(": “")
            return f"{start}." if quote and not quoting else incident.summary
        field = next((reason.field for reason in incident.reasons if reason.field), "any")
        sentence = self.term("change", incident.cause).format(field=self.term("field", field))
        if incident.scope:
            sentence += " " + self("under {path}", path=f"{_LEFT_TO_RIGHT}{unquote(incident.scope)}{_LEFT_TO_RIGHT}")
        if incident.flagged:
            sentence += ": " + self("{flagged} of {all} flagged", flagged=incident.flagged, all=incident.articles)
        return sentence + "."

    def _measure(self, reason: Reason) -> str:
        """How a feature compares with the source's, in a unit that a reader can check."""
        if reason.observed is None or reason.typical is None or reason.feature is None:
            return ""
        terms, way = catalogue("terms"), "more" if reason.observed > reason.typical else "less"
        if reason.feature in terms[way]:
            pattern, scale = reason.feature, 1
        elif reason.feature in terms["words"]:
            pattern, scale = "words", 100
        elif reason.feature in terms["sentences"]:
            pattern, scale = "sentences", 100
        else:
            return ""
        return self.term(way, pattern).format(
            what=self.term(pattern, reason.feature) if pattern != reason.feature else "",
            observed=_figure(reason.observed * scale),
            typical=_figure(reason.typical * scale),
        )


def moment(seconds: float | None) -> str:
    """A time to the minute, in UTC."""
    try:
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}" if seconds else "–"
    except OverflowError, ValueError:
        return "–"


def _figure(value: float) -> str:
    """Two significant digits, or all those before the point."""
    return f"{value:,.0f}" if value >= 10 else f"{round(value, 2):.2g}"
