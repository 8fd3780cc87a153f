"""The web port: metrics and health, and nothing else. It has its own threads, so it answers while the loop is busy."""

import logging
import socket
import socketserver
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from rasid.errors import RasidError
from rasid.worker.monitoring.health import Health

_TEXT = "text/plain; charset=utf-8"
log = logging.getLogger(__name__)


class Web(socketserver.ThreadingTCPServer):
    """Listens from the moment that it is made."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int, registry: CollectorRegistry, health: Health) -> None:
        self.registry = registry
        self.health = health
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise RasidError(
                f"cannot listen on {host} port {port}: {error.strerror}; set web_host or web_port"
            ) from None
        self.port: int = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(60,), name="web", daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("a web request failed", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: Web
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        checks = {"/healthz": self.server.health.stuck, "/readyz": self.server.health.unready}
        if path == "/metrics":
            self._answer(HTTPStatus.OK, generate_latest(self.server.registry), CONTENT_TYPE_PLAIN_0_0_4)
        elif path in checks:
            trouble = checks[path]()
            self._answer(HTTPStatus.SERVICE_UNAVAILABLE if trouble else HTTPStatus.OK, f"{trouble or 'ok'}\n".encode())
        else:
            self._answer(HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n")

    do_HEAD = do_GET

    def version_string(self) -> str:
        return "rasid"

    def log_message(self, format: str, *args: Any) -> None:
        """Probes and scrapes are no news."""

    def _answer(self, status: HTTPStatus, body: bytes, kind: str = _TEXT) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
