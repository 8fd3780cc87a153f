"""The records of the output topics: JSON, keyed by source."""

from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import replace

from rasid.engine import Judge
from rasid.kafka.batches import Record
from rasid.records import CleanArticle, Incident, Receipt, Verdict
from rasid.worker.pipeline.dead_letters import headers_of
from rasid.worker.pipeline.wire import MAX_FORWARD_BYTES

_to_json = msgspec.json.Encoder().encode


def keyed(outputs: Iterable[Verdict] | Iterable[Incident]) -> list[Record]:
    return [(output.source.encode(), _to_json(output)) for output in outputs]


def clean(articles: Iterable[CleanArticle]) -> list[Record]:
    """A text is cut if its article would not fit Kafka's default message size."""
    records: list[Record] = []
    for article in articles:
        while len(value := _to_json(article)) > MAX_FORWARD_BYTES:
            kept = int(len(article.text) * 0.99 * MAX_FORWARD_BYTES / len(value))
            article = replace(article, text=article.text[:kept], cut=True)
        records.append((article.source.encode(), value))
    return records


def decisions(partition: int, receipts: Mapping[int, Receipt]) -> list[Record]:
    """Two decisions can read the same, so the headers give the correction's place in the internal topic."""
    return [
        (receipt.correction.source.encode(), _to_json(receipt), headers_of(partition=partition, offset=offset))
        for offset, receipt in receipts.items()
        if not receipt.correction.dry_run
    ]


def healths(judge: Judge, sources: Iterable[str]) -> list[Record]:
    """The health of each source, or a tombstone if the judge has forgotten it."""
    kept = judge.sources()
    return [(source.encode(), _to_json(judge.health(source)) if source in kept else None) for source in sources]
