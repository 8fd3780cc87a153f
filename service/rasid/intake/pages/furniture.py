"""What a page's own markup says about its parts. Furniture is all that surrounds an article: menus, comments, adverts.

The words are those that web authors commonly use in class names. None belongs to one site.
"""

import re
from functools import lru_cache

from turbohtml import Element

# Elements whose content is never text to read
UNREAD = "script, style, noscript, template, svg, iframe, object, canvas, video, audio, select, textarea, button, title"
# Elements that hold the article wherever a page has them, so nothing around them is furniture
LANDMARKS = "h1, main, [itemprop=articleBody]"
_TAGS = frozenset(("nav", "aside", "footer", "header", "figcaption", "h1", "dialog", "menu", "label", "address"))
_ROLES = frozenset(("navigation", "complementary", "contentinfo", "banner", "dialog", "alertdialog", "search", "menu"))
_WORDS = frozenset((
    "ad", "ads", "adv", "bio", "btn", "button", "cta", "date", "dfp", "gdpr", "login", "logo", "menu", "meta", "more",
    "nav", "next", "pager", "prev", "print", "rail", "search", "tag", "tags", "time", "tools", "toolbar",
))  # fmt: skip
_STEMS = (
    "advert", "author", "banner", "breadcrumb", "byline", "caption", "carousel", "comment", "consent", "cookie",
    "copyright", "credit", "disclaimer", "disqus", "footer", "gallery", "headline", "masthead", "modal", "navbar",
    "navig", "newsletter", "overlay", "pagination", "popular", "popup", "promo", "rating", "recirc", "recommend",
    "related", "reply", "respond", "share", "sharing", "sidebar", "signup", "slideshow", "social", "sponsor", "subscri",
    "teaser", "timestamp", "tooltip", "trending", "widget",
)  # fmt: skip
_HIDING_CLASSES = frozenset(("hidden", "hide", "d-none", "sr-only", "visually-hidden", "screen-reader-text"))
_NOT_STEMS = ("commentar", "authorit")
_BODY_WORDS = frozenset(("article", "entry", "post", "story", "news"))
_TEXT_WORDS = frozenset(("body", "content", "text", "details"))
# A class such as `tag-social` or `has-sidebar` describes the article, and does not name a part.
_DESCRIPTIONS = ("tag-", "category-", "format-", "has-", "with-", "no-", "is-")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HIDING_STYLE = re.compile(r"display: ?none|visibility: ?hidden")
_LONGEST_NAMES = 300

# Readers' comments are the one kind of furniture that is often longer than the article, and as much like prose.
HIDDEN, COMMENTS, FURNITURE, NEUTRAL, BODY = -3, -2, -1, 0, 1


def role_of(element: Element, tag: str) -> int:
    """Whether an element is `HIDDEN`, or marked as `COMMENTS`, other `FURNITURE` or the article's `BODY`."""
    if tag in _TAGS:
        return FURNITURE
    attributes = element.attrs
    if not attributes:
        return NEUTRAL
    role = NEUTRAL
    for name in attributes:
        if name in ("class", "id", "itemprop"):
            found = _role_of_names((element.attr(name) or "")[:_LONGEST_NAMES])
            if found < NEUTRAL:
                return found
            role |= found
        elif name == "hidden" or (name == "style" and _HIDING_STYLE.search(element.attr(name) or "")):
            return HIDDEN
        elif name == "role" and element.attr(name) in _ROLES:
            return FURNITURE
    return role


@lru_cache(4096)
def _role_of_names(names: str) -> int:
    """A name for the body outweighs the others."""
    roles = [NEUTRAL, *map(_role_of_name, names.split())]
    return BODY if BODY in roles else min(roles)


@lru_cache(4096)
def _role_of_name(name: str) -> int:
    if name.startswith(_DESCRIPTIONS) or "embed" in name:
        return NEUTRAL
    words = _WORD.findall(name) if name.islower() else " ".join(_WORD.findall(name)).lower().split()
    for word in words:
        if word in _WORDS or (word.startswith(_STEMS) and not word.startswith(_NOT_STEMS)):
            return COMMENTS if "comment" in name.lower() or word == "disqus" else FURNITURE
    if not _BODY_WORDS.isdisjoint(words) and words[-1] in _TEXT_WORDS:
        return BODY
    return FURNITURE if name in _HIDING_CLASSES else NEUTRAL
