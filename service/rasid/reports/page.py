"""Renders a page as one HTML file that runs no script and loads nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rasid.reports.marking import pieces
from rasid.reports.wording import Language, Wording

# Control characters, halves of surrogate pairs, and the marks that would turn the text around them.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ARABIC = re.compile("[\u0621-\u063f\u0641-\u06d3\ufb50-\ufdff\ufe70-\ufefc]")
_LATIN = re.compile("[A-Za-z]")
# A text runs from the right unless its start has more than so many Latin letters for each Arabic one.
_LATIN_FOR_ARABIC, _START_CHARS = 4, 2000
_WEB_ADDRESS = re.compile(r"https?://[^\s/\\][^\x00-\x1f\x7f-\x9f\u2028\u2029]*", re.IGNORECASE)
_VERSION = version("rasid")


def is_web_address(url: str | None) -> bool:
    """Only such an address becomes a link, or a line in a list to crawl."""
    return bool(url and _WEB_ADDRESS.fullmatch(url))


def _direction(text: str) -> str:
    """Unlike dir="auto", this is not misled by an Arabic text that opens with a Latin name."""
    arabic, latin = (len(letters.findall(text, 0, _START_CHARS)) for letters in (_ARABIC, _LATIN))
    return "rtl" if arabic * _LATIN_FOR_ARABIC > latin else "ltr"


def _readable(url: str) -> str:
    """An address with its Arabic path decoded. Its host stands as it is, so that a link shows where it leads."""
    return "/".join([*url.split("/", 3)[:3], *map(unquote, url.split("/", 3)[3:])])


environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters["number"] = lambda value: f"{value:,}"
environment.filters["percent"] = lambda share, digits=1: f"{share:.{digits}%}"
environment.filters["direction"] = _direction
environment.filters["pieces"] = pieces
environment.filters["readable"] = _readable
environment.filters["unquote"] = unquote
environment.tests["web_address"] = is_web_address


def render(
    template: str,
    *,
    styles: Sequence[str] = (),
    language: Language = "en",
    served: bool = False,
    templates: Environment = environment,
    **context: Any,
) -> str:
    """Fill a template that extends `base.html`. `styles` names stylesheets beside it, to follow `base.css`.

    The page's policy admits its stylesheet by hash, so `style` attributes do not work: use classes, and SVG's own
    attributes for what is drawn. Only a `served` page may send forms and link to articles.
    """
    stylesheet, digest = _stylesheet(templates, ("base.css", *styles))
    forms = "form-action 'self'; img-src data:" if served else "form-action 'none'"
    page = templates.get_template(template).render(
        stylesheet=stylesheet,
        content_policy=f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; {forms}",
        version=_VERSION,
        served=served,
        t=Wording(language),
        **context,
    )
    return _UNSAFE.sub("\ufffd", page)


@cache
def _stylesheet(templates: Environment, names: tuple[str, ...]) -> tuple[Markup, str]:
    assert templates.loader
    text = "".join(templates.loader.get_source(templates, name)[0] for name in names)
    return Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
