"""A console for a deployment that lasts only as long as its process, as the demo's does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rasid.console.access import Access
from rasid.console.deployment import following
from rasid.console.server import serving
from rasid.errors import RasidError
from rasid.kafka.cluster import Cluster


@contextmanager
def serving_cluster(cluster: Cluster) -> Iterator[str]:
    """Serve on loopback, at the usual port or else a free one, from a temporary database. Yields the address."""
    with ExitStack() as stack:
        backend = stack.enter_context(following(cluster, None, None))
        try:
            address = stack.enter_context(serving(backend, Access()))
        except RasidError:
            address = stack.enter_context(serving(backend, Access("127.0.0.1:0")))
        yield address
