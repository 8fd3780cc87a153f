"""Headless Chromium, driven through its DevTools pipe, for looking at pages as a user's browser does."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
)


class Page:
    """One loaded page."""

    def __init__(self, commands, replies):
        self._commands, self._replies = commands, replies
        self._ids = itertools.count(1)
        self._unread = b""
        self._events = []
        self._session = {}

    def load(self, address, width):
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(width)
        self.go(address)

    def resize(self, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)

    def go(self, address):
        """Open a URL, or a file by its `Path`."""
        with self._loading():
            self.call("Page.navigate", url=address.resolve().as_uri() if isinstance(address, Path) else address)

    def click(self, selector):
        """Click a link or a button, and wait for the page that it leads to."""
        with self._loading():
            self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def press(self, key, code, loads=False):
        """Press a key, such as `"Tab", 9` or `"Enter", 13`."""
        with self._loading() if loads else nullcontext():
            text = {"text": chr(code)} if key == "Enter" else {}
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, code=key, windowsVirtualKeyCode=code, **text)

    def download(self, selector, folder):
        """Click a link that saves a file, and return the file."""
        self.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        self._events.clear()
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")
        while not any(event["state"] == "completed" for event in self._seen("Page.downloadProgress")):
            self._events.append(self._receive())
        return Path(folder, self._seen("Page.downloadWillBegin")[0]["suggestedFilename"])

    def sign_in(self, user, password):
        """Send these credentials from now on, as a browser does once its user has typed them."""
        credentials = base64.b64encode(f"{user}:{password}".encode()).decode()
        self.call("Network.setExtraHTTPHeaders", headers={"Authorization": f"Basic {credentials}"})

    def evaluate(self, expression):
        """The value of a JavaScript expression."""
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        """The text of each element that matches a CSS selector."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent.trim())")

    def problems(self):
        """What the browser complained of, such as a breach of the page's policy, and whatever else it requested."""
        self.evaluate("0")
        sent = self._seen("Network.requestWillBeSent")
        requests = [each["request"]["url"] for each in sent if "redirectResponse" not in each]
        requests = [url for url in requests if not url.startswith("data:")]
        return [event["entry"]["text"] for event in self._seen("Log.entryAdded")] + requests[1:]

    def screenshot(self, path, top=0, height=None):
        """Save the whole page, or a band of it, as a PNG."""
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {"x": 0, "y": top, "width": size["width"], "height": height or size["height"] - top, "scale": 1}
        picture = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        Path(path).write_bytes(base64.b64decode(picture["data"]))

    def call(self, method, **params):
        """Send one DevTools command and wait for its result."""
        number = next(self._ids)
        self._commands.write(json.dumps({"id": number, "method": method, "params": params, **self._session}).encode())
        self._commands.write(b"\0")
        self._commands.flush()
        while (message := self._receive()).get("id") != number:
            self._events.append(message)
        assert "error" not in message, message
        return message["result"]

    @contextmanager
    def _loading(self):
        self._events.clear()
        yield
        while not self._seen("Page.loadEventFired"):
            self._events.append(self._receive())

    def _seen(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def _receive(self):
        while b"\0" not in self._unread:
            data = self._replies.read1(2**20)
            assert data, "the browser has exited"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


@contextmanager
def open_page(address, width=1160):
    """Load a URL or a file in a new browser and yield its `Page`. Skips the test where there is no browser."""
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("no Chromium or Chrome on PATH")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    # Chromium reads commands from descriptor 3 and replies on 4; the shell moves its standard streams there.
    launcher = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*launcher, program, *FLAGS, *as_root, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
            try:
                page = Page(browser.stdin, browser.stdout)
                page.load(address, width)
                yield page
            finally:
                browser.terminate()
