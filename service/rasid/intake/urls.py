"""What an article's address says about its identity and its source. Nothing here fetches anything."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from rasid.intake.names import without_marks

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
_ORIGIN = re.compile(r"[^/?#]*+(?://[^/?#]*+)?")
_ESCAPE_OF_NON_ASCII = re.compile("%[89A-Fa-f][0-9A-Fa-f]")
_LOWER_CASE_ESCAPES = re.compile("%(?:[a-f][0-9A-Fa-f]|[0-9A-F][a-f])(?:%[0-9A-Fa-f]{2})*+")
# How browsers write each byte of a path or a query.
_ESCAPES = [f"%{byte:02X}" if byte > 0x7F or chr(byte) in ' "<>' else chr(byte) for byte in range(256)]
_MEDIA = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|bmp|mp[34]|m4[av]|m3u8|ogg|wav|mov|webm|pdf)(?:[/?&#]|\Z)"
    r"|^\w++://(?:img|images?|cdn|static|assets)\d*+[.-]",
    re.IGNORECASE,
)
_WEB = ("http://", "https://")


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


def in_one_spelling(url: str) -> str:
    """An address with Arabic in it as a browser sends it: percent-encoded, in capitals. Others stay as they are.

    >>> in_one_spelling("https://example.com/نص"), in_one_spelling("https://example.com/%d9%86%d8%b5")
    ('https://example.com/%D9%86%D8%B5', 'https://example.com/%D9%86%D8%B5')
    """
    if url.isascii() and not ("%" in url and _ESCAPE_OF_NON_ASCII.search(url)):
        return url
    if "%" in url:
        url = _LOWER_CASE_ESCAPES.sub(lambda found: found[0].upper(), url)
    start = origin.end() if (origin := _ORIGIN.match(url)) else 0
    return url[:start] + url[start:].encode().decode("latin-1").translate(_ESCAPES)


def article_address(link: str | None, guid: str | None, feed: str | None) -> str | None:
    """The address of a feed's item whose `link` may be its enclosure. None if the item gives no other.

    A link is an enclosure if it looks like a media file, or if its host is neither the GUID's nor the feed's.
    """
    permalink = guid if guid and guid.startswith(_WEB) and not _MEDIA.search(guid) else None
    if not link or _MEDIA.search(link):
        return permalink
    return permalink if permalink and _host(link) not in (_host(permalink), _host(feed or "")) else link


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
        aliases = {without_marks(key): name for key, name in aliases.items()}
        self._names = aliases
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
        return (self.of_address(name) or name) if name.startswith(_WEB) else name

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


def _host(address: str) -> str | None:
    return parts[0] if (parts := host_and_path(address)) else None


def _folder(path: str) -> str:
    return unquote(path).rstrip("/") + "/"
