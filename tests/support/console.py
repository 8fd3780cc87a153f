"""A console in a process of its own, a client for it, and made-up records for its store."""

import http.client
import re
import subprocess
import sys
from base64 import b64encode
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from msgspec.structs import replace

from rasid.records import Anomaly, Category, Incident, Position, Reason, Verdict
from tests.support.kafka import wait_for


class Answer(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage


class Client:
    """Follows no redirect. A header's name has `_` for `-`, and one that is None is not sent."""

    def __init__(self, address, password=None, process=None):
        self.address, self.process = address, process
        self._headers = {"Authorization": basic("salma", password)} if password else {}

    def get(self, path="", **headers):
        return self._ask("GET", path, None, headers)

    def post(self, path, form, **headers):
        usual = {"Origin": self.address.rstrip("/"), "Content_Type": "application/x-www-form-urlencoded"}
        return self._ask("POST", path, urlencode({name: quote(value) for name, value in form.items()}), usual | headers)

    def preview(self, **form):
        """Preview a correction, and return the form that confirms it."""
        answer = self.post("preview", form)
        assert answer.status == 200, answer.text
        return {"token": re.search(r'name="token" value="(.+?)"', answer.text)[1]}

    def caught_up(self):
        wait_for(lambda: 'class="banner' not in self.get("decisions").text, "the console to catch up")
        return self

    def _ask(self, method, path, body, headers):
        given = {name.replace("_", "-"): value for name, value in (self._headers | headers).items() if value}
        with closing(http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=120)) as connection:
            connection.request(method, "/" + path.removeprefix("./"), body, given)
            response = connection.getresponse()
            return Answer(response.status, response.read().decode(), response.headers)


def basic(user, password):
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


@contextmanager
def console(*arguments, environment=None):
    """Run `rasid console` on a free port, and yield a client. It must end with status 0 on SIGTERM."""
    command = [sys.executable, "-m", "rasid", "console", "--listen", "127.0.0.1:0", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("The console is at "), line
            yield Client(line.split()[-1], (environment or {}).get("RASID_CONSOLE_PASSWORD"), process)
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def verdict(number, *reasons, source="s", **changes):
    """A source's `number`th verdict. It is flagged if it has reasons, which may be just their codes."""
    scored = Verdict(
        id=f"a{number}",
        source=source,
        url=f"https://example.com/news/{number}",
        title="عنوان",
        published=None,
        status="scored",
        flagged=bool(reasons),
        anomaly=Anomaly(1, 0.5, 1, 1, 1),
        category=Category("sport", 1, "sport", 1, "report"),
        reasons=[Reason(each) if isinstance(each, str) else each for each in reasons],
        model="m",
        input=Position("articles", 0, number),
        **({"excerpt": "نص"} if reasons else {}),
    )
    return replace(scored, **changes)


def incident(id, cause, first, resolution=None, source="s", **changes):
    """An event of an incident that began at a source's `first`th verdict. With a resolution it is the closing one."""
    opened = Incident(
        id=id,
        source=source,
        event="opened",
        cause=cause,
        articles=6,
        flagged=6,
        reasons=[],
        examples=[],
        input=Position("articles", 0, first),
    )
    return replace(opened, **({"event": "closed", "resolution": resolution} if resolution else {}), **changes)
