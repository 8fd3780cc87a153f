"""The web server. It has a thread of its own, and each view runs in a further one."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import unquote

from aiohttp import web

from rasid.console import actions, database, downloads, views
from rasid.console.access import USER, Access
from rasid.console.backend import Backend
from rasid.console.pages import Visit, templates
from rasid.console.queries import Queries
from rasid.errors import RasidError
from rasid.reports.wording import LANGUAGES, Language

View = Callable[[Visit], web.Response]

_HEADERS = {
    # The rest of the policy is in each page, with its stylesheet's hash.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "rasid",
}
_FORM_BYTES = 2**16
_THREADS = 4
_LANGUAGE_COOKIE, _COOKIE_SECONDS = "rasid_language", 365 * 86_400
_CLOSING_SECONDS = 2


def application(backend: Backend, access: Access) -> web.Application:
    """The console's routes."""
    app = web.Application(middlewares=[access.guard], client_max_size=_FORM_BYTES)
    # Decisions wait for a worker, so they have threads apart from the pages'.
    showing, deciding, corrections = ThreadPoolExecutor(_THREADS), ThreadPoolExecutor(_THREADS), actions.Actions()
    pages: dict[str, View] = {
        "/": views.sources,
        "/source": views.source,
        "/incidents": views.incidents,
        "/incident": views.incident,
        "/urls.txt": downloads.urls,
        "/articles.csv": downloads.table,
        "/flags": views.flags,
        "/flag": views.flag,
        "/decisions": views.decisions,
    }
    forms: dict[str, View] = {
        "/preview": corrections.preview,
        "/decide": corrections.decide,
        "/dismiss": actions.dismiss,
    }
    app.add_routes([web.get(path, _handler(view, backend, showing)) for path, view in pages.items()])
    app.add_routes([web.post(path, _handler(view, backend, deciding)) for path, view in forms.items()])
    app.add_routes([web.get("/healthz", _healthy)])
    app.on_response_prepare.append(_add_headers)
    for name in templates.list_templates(["html"]):  # compiled now, so that no page's first reader waits
        templates.get_template(name)
    return app


@contextmanager
def serving(backend: Backend, access: Access) -> Iterator[str]:
    """Serve the console until the block ends. Yields its address."""
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(application(backend, access), access_log=None, shutdown_timeout=_CLOSING_SECONDS)
    thread = threading.Thread(target=loop.run_forever, name="console")
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(_listen(runner, access), loop).result()
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(access.host, access.host)
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _listen(runner: web.AppRunner, access: Access) -> None:
    await runner.setup()
    try:
        await web.TCPSite(runner, access.host, access.port).start()
    except OSError as error:
        raise RasidError(f"cannot listen on {access.host} port {access.port}: {error.strerror}; set --listen") from None


def _handler(
    view: View, backend: Backend, threads: ThreadPoolExecutor
) -> Callable[[web.Request], Awaitable[web.Response]]:
    def run(request: web.Request, parameters: dict[str, str]) -> web.Response:
        with database.reading(backend.database) as connection:
            visit = Visit(request.path[1:], parameters, _language(request), request[USER], backend, Queries(connection))
            try:
                return view(visit)
            except RasidError as error:
                visit.refuse(web.HTTPServiceUnavailable, "failed", str(error))

    async def handle(request: web.Request) -> web.Response:
        try:
            given = await request.post() if request.method == "POST" else request.query
        except ValueError, LookupError:
            raise web.HTTPBadRequest(text="The form cannot be read.\n") from None
        parameters = {
            name: each.encode(errors="replace").decode() for name, each in given.items() if isinstance(each, str)
        }
        if request.method == "POST":  # A form's values are escaped, since HTML would alter a name's control characters.
            parameters = {name: unquote(each) for name, each in parameters.items()}
        return await asyncio.get_running_loop().run_in_executor(threads, run, request, parameters)

    return handle


def _language(request: web.Request) -> Language:
    """The one in the address, or else the one chosen last, or else the browser's first."""
    asked = (
        request.query.get("lang"),
        request.cookies.get(_LANGUAGE_COOKIE),
        request.headers.get("Accept-Language", "")[:2],
    )
    return next((language for choice in asked for language in LANGUAGES if choice == language), "en")


async def _healthy(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    if (language := request.query.get("lang")) in LANGUAGES:
        cookie = f"{_LANGUAGE_COOKIE}={language}; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Lax"
        response.headers.add("Set-Cookie", cookie)
