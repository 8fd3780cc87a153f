"""What a worker has that outlives any assignment of partitions."""

from dataclasses import dataclass

from rasid.kafka.cluster import Cluster
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.monitoring.source_metrics import SourceMetrics
from rasid.worker.pipeline.writer import Writer
from rasid.worker.state.store import Store


@dataclass
class Parts:
    """`recipe` is a digest of the settings by which records are read."""

    cluster: Cluster
    recipe: str
    writer: Writer
    store: Store
    metrics: Metrics
    sources: SourceMetrics
    health: Health
