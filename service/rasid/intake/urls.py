"""What an article's address says about its identity and its source. Nothing here fetches anything."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

_CREDENTIALS = re.compile(r"^((?:[A-Za-z][A-Za-z0-9+.-]*+:)?//)[^/?#]*@")
_ADDRESS = re.compile(
    r"""(?P<scheme>(?:[A-Za-z][A-Za-z0-9+.-]*+:)?//)?
        (?P<host>\[[0-9A-Fa-f:.]++\]|\w[\w.-]*+)(?::[0-9]*+)?
        (?P<path>/[^?#]*+)?(?:[?#]|\Z)""",
    re.VERBOSE,
)
_TRACKING = re.compile(
    r"(?:(?:utm|mtm|pk)_\w*+|at_(?:medium|campaign|custom\d|link_\w++|format|ptr_name|bbc_team)"
    r"|ns_(?:mchannel|source|campaign|linkname|fee)|(?:fb|g|d|y|ms|tt|tw)cli?d|msclkid|[gw]braid|gad_source|srsltid"
    r"|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok|xtor|ocid|traffic_source)(?:=|\Z)",
    re.IGNORECASE,
)


def without_credentials(url: str) -> str:
    """`url` less any user name and password."""
    return _CREDENTIALS.sub(r"\1", url) if "@" in url else url


def without_tracking(url: str) -> str:
    """`url` less the parameters that say how a reader got there.

    >>> without_tracking("https://example.com/news?id=7&utm_source=feed")
    'https://example.com/news?id=7'
    """
    if "?" not in url and "#" not in url:
        return url
    rest, _, fragment = url.partition("#")
    page, _, query = rest.partition("?")
    for mark, parameters in (("?", query), ("#", fragment)):
        if kept := "&".join(each for each in parameters.split("&") if each and not _TRACKING.match(each)):
            page += mark + kept
    return page


def host_and_path(address: str) -> tuple[str, str] | None:
    """The host, in lower case and without `www.`, and the path. None if the address has no host."""
    found = _ADDRESS.match(without_credentials(address))
    if found is None or not (found["scheme"] or "." in found["host"]):
        return None
    return found["host"].lower().rstrip(".").removeprefix("www."), found["path"] or ""


class Sources:
    """Names sources. An alias's key is a source's name, a host, or a host with the start of a path.

    >>> sources = Sources({"m.example.com": "example.com", "example.com/sport": "sport desk"})
    >>> sources.of_address("https://m.example.com/sport/7"), sources.of_address("https://www.example.com/sports")
    ('sport desk', 'example.com')
    """

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._names = dict(aliases)
        self._hosts: dict[str, str] = {}
        self._sections: dict[str, list[tuple[str, str]]] = {}
        for key, name in aliases.items():
            if parts := host_and_path(key):
                host, path = parts
                if path.strip("/"):
                    self._sections.setdefault(host, []).append((_folder(path), name))
                else:
                    self._hosts[host] = name
        for sections in self._sections.values():
            sections.sort(key=lambda section: -len(section[0]))

    def of_name(self, name: str) -> str:
        """The source that a record names. A web address in that place would make a source of every article."""
        if name in self._names:
            return self._names[name]
        return (self.of_address(name) or name) if name.startswith(("http://", "https://")) else name

    def of_address(self, address: str) -> str | None:
        """The source that an address belongs to: by the longest path that has an alias, else by its host."""
        parts = host_and_path(address)
        if parts is None:
            return None
        host, path = parts
        name = self._hosts.get(host, host)
        if sections := self._sections.get(host, []) + self._sections.get(name, []):
            folder = _folder(path)
            return next((alias for start, alias in sections if folder.startswith(start)), name)
        return name


def _folder(path: str) -> str:
    return unquote(path).rstrip("/") + "/"
