"""Chooses the part of a page that is its article."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from operator import attrgetter

from turbohtml import Element

from rasid.intake.pages.furniture import BODY, COMMENTS, FURNITURE, HIDDEN, LANDMARKS, NEUTRAL
from rasid.intake.pages.outline import Line, Outline, Region, render

# Marks can be wrong, so prose within furniture still wins where it far outweighs the rest.
_WITHIN = {COMMENTS: 0.05, FURNITURE: 0.3, HIDDEN: 0.3}
_MARKED_AS_BODY = 1.4
_FAR_FROM_HEADLINE = 0.4  # the weight of what comes before the headline, or long after it
_HEADLINE_REACH = 2000  # characters of other text after which the weight is halved
_NEARLY_ALL = 0.98  # Of two regions with about the same score, the inner one is taken.
_WRAPPER = 1.1  # An element with no more prose than this, against the one within it, only wraps it.
_SHORTEST_PARAGRAPH = 60  # characters of prose
_SHORTEST_BODY = 400  # characters; less may be a summary under the headline
_LONGEST_LABEL = 40
_MOST_LANDMARKS = 20
_LONGEST_HEADLINE = 1000
_WORD = re.compile(r"\w+")
_HEADINGS = frozenset(("h2", "h3", "h4", "h5", "h6"))


def main_text(root: Element, title: str) -> str:
    """The text of the element with the most prose close within it, less its furniture and its lines of links."""
    title = _words(title)
    marks = root.select(LANDMARKS)[:_MOST_LANDMARKS]
    if headline := next((mark for mark in marks if mark.tag == "h1" and _says(mark.text, title)), None):
        marks = [mark for mark in marks if mark.tag != "h1" or mark == headline]
        _remove_other_articles(root, headline)
    landmarks = {each for mark in marks for each in mark.ancestors if type(each) is Element}
    outline = Outline(root, landmarks | {root, *(mark for mark in marks if mark.tag != "h1")})
    if not outline.regions:
        return ""
    lines = outline.lines
    _, path = _best(outline.regions[0], 1.0, lines, _headline(lines, title))
    return render(_trimmed([line for region in _with_other_parts(path) for line in _lines(lines, region)]))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text[:_LONGEST_HEADLINE]))


def _says(heading: str, title: str) -> bool:
    """Whether a heading is the headline: the page's title, which may add the site's name."""
    heading = _words(heading)
    return 3 * len(heading) > len(title) > 0 and (heading in title or title in heading)


def _remove_other_articles(root: Element, headline: Element) -> None:
    """Where an `article` element holds the headline and some text, those beside it are other articles."""
    own = headline.closest("article")
    if own and sum(len(each.text) for each in islice(own.iter_elements("p"), _MOST_LANDMARKS)) > _SHORTEST_BODY:
        kept = {own, *own.ancestors, *own.iter_elements("article")}
        for other in [article for article in root.iter_elements("article") if article not in kept]:
            other.extract()


def _headline(lines: list[Line], title: str) -> int | None:
    return next((at for at, line in enumerate(lines) if line.tag in ("h1", "h2") and _says(line.text, title)), None)


def _best(region: Region, weight: float, lines: list[Line], headline: int | None) -> tuple[float, list[Region]]:
    """The best score within a region, and the regions from the one that has it outwards."""
    if region.role < NEUTRAL:
        weight = min(weight, _WITHIN[region.role])
    best, path = 0.0, []
    for child in sorted(region.children, key=attrgetter("peak"), reverse=True):
        if weight * child.peak * _MARKED_AS_BODY <= best:
            break
        score, inner = _best(child, weight, lines, headline)
        if score > best:
            best, path = score, inner
    score = weight * region.score * (_MARKED_AS_BODY if region.role == BODY else 1)
    if headline is not None and region.end <= headline:
        score *= _FAR_FROM_HEADLINE
    elif headline is not None and region.start > headline:
        between = lines[region.start].passed - lines[headline].passed
        score *= max(_HEADLINE_REACH / (_HEADLINE_REACH + between), _FAR_FROM_HEADLINE)
    return (score, [region]) if not path or _NEARLY_ALL * score > best else (best, [*path, region])


def _with_other_parts(path: list[Region]) -> list[Region]:
    """Adverts, pictures or a "read more" button cut an article into parts, which are marked up alike."""
    best = path[0]
    paragraph = _look(max(best.children, key=lambda child: child.prose)) if best.children else None
    for inner, outer in pairwise(path):
        if inner.role < NEUTRAL or inner.tag == "article":
            break
        look = _look(inner)
        parts = [
            child
            for child in outer.children
            if child is inner
            or (child.role >= NEUTRAL and look[1] and _look(child) == look)
            or (child.prose >= _SHORTEST_PARAGRAPH and not child.children and _look(child) == paragraph)
        ]
        if len(parts) > 1:
            return [best if part is inner else part for part in parts]
        if outer.prose > _WRAPPER * best.prose:
            break
    return [best]


def _look(region: Region) -> tuple[str, str | None]:
    return region.tag, region.element.attr("class")


def _lines(lines: list[Line], region: Region) -> Iterator[Line]:
    at = region.start
    for start, end in (*_furniture(region), (region.end, region.end)):
        yield from (line for line in lines[at:start] if not line.is_link)
        at = end


def _furniture(region: Region) -> list[tuple[int, int]]:
    """The ranges of lines that are furniture, in order."""
    ranges = []
    for child in region.children:
        if child.role < NEUTRAL:
            ranges.append((child.start, child.end))
        elif child.children:
            ranges += _furniture(child)
    return ranges


def _trimmed(lines: list[Line]) -> list[Line]:
    """Among paragraphs, a few words in a plain box are a label. A heading at the end was that of a list of links."""
    if 2 * sum(len(line.text) for line in lines if line.tag == "p") > sum(len(line.text) for line in lines):
        lines = [line for line in lines if line.tag not in ("div", "span") or len(line.text.strip()) > _LONGEST_LABEL]
    while len(lines) > 1 and lines[-1].tag in _HEADINGS:
        lines.pop()
    return lines
