"""One article on its way through the checks, and what they have found so far."""

from msgspec import Struct

from rasid.records import Anomaly, Article, Example, Reason, Status


class Fingerprints(Struct, array_like=True, frozen=True, gc=False):
    """Hashes of an article's id, of its exact text, and of its body less any date or code in it."""

    id: int
    text: int
    body: int


class Case(Struct, gc=False):
    """`record` is the article's number in its source. `reasons` flag it, and `incident` is the id of its incident.

    `damaged` means that it must not be learned: it has a damage reason, or most articles around it have. `edited`
    means that it replaces an earlier version. `article` is the `original` without its boilerplate.
    """

    article: Article
    original: Article
    fingerprints: Fingerprints
    record: int
    reasons: list[Reason]
    status: Status = "warming"
    damaged: bool = False
    edited: bool = False
    anomaly: Anomaly | None = None
    duplicate_of: str | None = None
    incident: str | None = None

    @property
    def example(self) -> Example:
        """The article as an incident shows it."""
        return Example(self.article.id, self.article.url, self.article.title, self.article.excerpt)
