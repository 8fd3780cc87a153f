"""What every view needs: its request's parameters, its language, the database, and a way to render."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn
from urllib.parse import unquote, urlencode

from aiohttp import web
from jinja2 import ChoiceLoader, PackageLoader

from rasid.console.backend import Backend
from rasid.console.queries import Queries
from rasid.reports import page
from rasid.reports.wording import Language, moment

#: How many rows a list shows at once.
PAGE_ROWS = 50
_LAST_PAGE = 100_000


def link(view: str, /, **parameters: object) -> str:
    """A view's address, with the parameters that have a value. It is relative, so a proxy may add a path before it."""
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")})
    return f"./{view}?{query}" if query else f"./{view}"


assert page.environment.loader
templates = page.environment.overlay(loader=ChoiceLoader([PackageLoader(__package__), page.environment.loader]))
templates.filters = templates.filters | {"moment": moment}
templates.globals = {**templates.globals, "link": link}


@dataclass
class Visit:
    """One request. `parameters` are those of its query, or of its form."""

    view: str
    parameters: Mapping[str, str]
    language: Language
    user: str | None
    backend: Backend
    db: Queries

    def __getitem__(self, name: str) -> str:
        return self.parameters.get(name, "")

    def number(self, name: str) -> int:
        """A parameter that counts from 1."""
        text = self[name]
        return min(max(int(text), 1), _LAST_PAGE * PAGE_ROWS) if text.isdecimal() and len(text) < 10 else 1

    def start(self, rows: int = PAGE_ROWS) -> int:
        """How many rows come before this page of a list."""
        return (self.number("page") - 1) * rows

    def name(self, parameter: str = "source") -> str:
        """A source's name. Alerts and dashboards give it as the metrics' label, which escapes some signs."""
        return self[parameter] if self.db.knows(self[parameter]) else unquote(self[parameter])

    def source(self, parameter: str = "source") -> str:
        """The same, of a source that must be known."""
        name = self.name(parameter)
        if not self.db.knows(name):
            self.refuse(web.HTTPNotFound, "no_source", self[parameter])
        return name

    def html(self, template: str, **context: Any) -> str:
        return page.render(
            template,
            styles=("parts.css", "console.css"),
            language=self.language,
            served=True,
            templates=templates,
            visit=self,
            backend=self.backend,
            here=lambda **changes: link(self.view, **{**self.parameters, "notice": None, **changes}),
            **context,
        )

    def show(self, template: str, **context: Any) -> web.Response:
        return web.Response(text=self.html(template, **context), content_type="text/html")

    def refuse(self, status: type[web.HTTPError], problem: str, detail: str = "") -> NoReturn:
        """Answer with a page that explains one of the problems in `problem.html`."""
        raise status(text=self.html("problem.html", problem=problem, detail=detail), content_type="text/html")
