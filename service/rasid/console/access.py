"""Who may see the console and decide in it."""

import asyncio
import hmac
import ipaddress
from base64 import b64decode
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network

from aiohttp import web
from yarl import URL

from rasid.errors import RasidError

DEFAULT_PORT = 6067
LEAST_PASSWORD = 8
LOOPBACK = ("127.0.0.0/8", "::1")
USER = web.RequestKey[str | None]("user")
# After a wrong password, the next one from the same address waits this many seconds to be checked.
_PENALTY = 0.5
_PENALTY_LOCKS = 64
_USER_CHARS = 100


class Access:
    """The address to listen on, and the rules for requests. Settings that would leave the console open are refused.

    `url` is the address that users type. `user_header` names the user, and is believed only from `proxies`.
    """

    def __init__(
        self,
        listen: str = f"127.0.0.1:{DEFAULT_PORT}",
        password: str | None = None,
        user_header: str | None = None,
        proxies: Sequence[str] = (),
        url: str | None = None,
    ) -> None:
        self.host, self.port = _split(listen)
        self.url = _public(url) if url else None
        self._password, self._user_header = password, user_header
        self._proxies = [_network(each) for each in proxies or LOOPBACK]
        self._turns = [asyncio.Lock() for _ in range(_PENALTY_LOCKS)]
        if password is not None and len(password) < LEAST_PASSWORD:
            raise RasidError(f"the console's password must have at least {LEAST_PASSWORD} characters")
        if proxies and not user_header:
            raise RasidError("--trusted-proxy needs --user-header, the header in which the proxy names the user")
        if any(network.prefixlen == 0 for network in self._proxies):
            raise RasidError("--trusted-proxy would trust every address; give the proxy's own")
        local = _is_loopback(self.host) and (self.url is None or _is_loopback(self.url.host or ""))
        if not (local or password or user_header):
            raise RasidError(
                f"others could reach the console at {url or listen}; set RASID_CONSOLE_PASSWORD or --password-file, "
                "or --user-header behind a proxy that signs users in"
            )

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """Let a request through only with the right host name, origin and user."""
        if request.path != "/healthz":
            self._check_host(request)
            if request.method not in ("GET", "HEAD"):
                self._check_origin(request)
            request[USER] = await self._user(request)
        return await handler(request)

    def _check_host(self, request: web.Request) -> None:
        """Another site can point its own name at this address, and its scripts would then count as ours."""
        with suppress(ValueError):
            host = URL.build(scheme="http", authority=request.headers.get("Host", "")).host or ""
            if host == "localhost" or (self.url and host == self.url.host) or ipaddress.ip_address(host):
                return
        raise web.HTTPForbidden(text="This is not the console's host name. To use another, start it with --url.\n")

    def _check_origin(self, request: web.Request) -> None:
        ours = {f"http://{request.host}", f"https://{request.host}", *([str(self.url.origin())] if self.url else [])}
        site = request.headers.get("Sec-Fetch-Site", "same-origin")
        if request.headers.get("Origin") not in ours or site != "same-origin":
            raise web.HTTPForbidden(
                text="Changes are taken only from the console's own pages. Behind a proxy, start it with --url.\n"
            )

    async def _user(self, request: web.Request) -> str | None:
        if self._user_header and (user := request.headers.get(self._user_header)) and self._is_proxy(request):
            return _name(user.encode(errors="surrogateescape"))
        if self._password:
            return await self._sign_in(request, self._password)
        if self._user_header:
            raise web.HTTPForbidden(text="Open the console through the proxy that signs users in.\n")
        return None

    async def _sign_in(self, request: web.Request, password: str) -> str | None:
        scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "basic":
            user = given = b""
            with suppress(ValueError):
                user, _, given = b64decode(credentials).partition(b":")
            async with self._turns[hash(request.remote) % _PENALTY_LOCKS]:
                if hmac.compare_digest(given, password.encode(errors="surrogateescape")):
                    return _name(user)
                await asyncio.sleep(_PENALTY)
        raise web.HTTPUnauthorized(
            text="Give your name and the console's password.\n",
            headers={"WWW-Authenticate": 'Basic realm="Rasid", charset="UTF-8"'},
        )

    def _is_proxy(self, request: web.Request) -> bool:
        peer = ipaddress.ip_address(request.remote or "::")
        return any((getattr(peer, "ipv4_mapped", None) or peer) in network for network in self._proxies)


def _name(user: bytes) -> str | None:
    return user.decode(errors="replace")[:_USER_CHARS] or None


def _split(listen: str) -> tuple[str, int]:
    with suppress(ValueError):
        address = URL.build(scheme="http", authority=listen)
        if address.host and address.explicit_port is not None:
            return address.host, address.explicit_port
    raise RasidError(f"--listen is {listen!r}; it must be HOST:PORT, as in 127.0.0.1:{DEFAULT_PORT}")


def _public(url: str) -> URL:
    with suppress(ValueError):
        if (address := URL(url)).scheme in ("http", "https") and address.host:
            return address
    raise RasidError(f"--url is {url!r}; it must be a whole address, as in https://rasid.example.com")


def _network(text: str) -> IPv4Network | IPv6Network:
    try:
        return ipaddress.ip_network(text.strip(), strict=False)
    except ValueError:
        raise RasidError(f"--trusted-proxy is {text!r}; it must be an address or a network, as in 10.0.0.0/8") from None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
