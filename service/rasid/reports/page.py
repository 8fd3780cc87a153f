"""Renders a report as one HTML file that runs no script and loads nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

# Control characters, halves of surrogate pairs, and the marks that would turn the text around them.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ARABIC = re.compile("[\u0600-\u06ff\ufb50-\ufdff\ufe70-\ufefc]")

environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.filters["number"] = lambda value: f"{value:,}"
environment.filters["percent"] = lambda share, digits=1: f"{share:.{digits}%}"
# Unlike dir="auto", this is not misled by an Arabic text that opens with a Latin name.
environment.filters["direction"] = lambda text: "rtl" if _ARABIC.search(text) else "ltr"


def render(template: str, *, styles: Sequence[str] = (), **context: Any) -> str:
    """Fill a template that extends `base.html`. `styles` names stylesheets beside it, to follow `base.css`.

    The page's policy admits its stylesheet by hash, so `style` attributes do not work: use classes, and SVG's own
    attributes for what is drawn.
    """
    folder = files(__package__) / "templates"
    stylesheet = "".join((folder / name).read_text(encoding="utf-8") for name in ("base.css", *styles))
    digest = base64.b64encode(hashlib.sha256(stylesheet.encode()).digest()).decode()
    page = environment.get_template(template).render(
        stylesheet=Markup(stylesheet),
        content_policy=f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'",
        version=version("rasid"),
        **context,
    )
    return _UNSAFE.sub("\ufffd", page)
