"""Joining the consumer group, and what to do when the brokers refuse that."""

import asyncio
import logging
from collections.abc import Collection

from aiokafka import TopicPartition, errors

from rasid.errors import RasidError
from rasid.worker.monitoring.health import STANDING_BY
from rasid.worker.pipeline.parts import Parts

log = logging.getLogger(__name__)


def joining(parts: Parts) -> None:
    parts.health.expect("group", "the worker has not been able to join its group")


def joined(parts: Parts, assigned: Collection[TopicPartition], generation: int) -> None:
    parts.health.done("group")
    parts.health.phase = "recovering"
    parts.metrics.waiting.set(0)
    parts.metrics.rebalances.inc()
    internal = parts.cluster.names.measurements
    parts.store.keep_only({place.partition for place in assigned if place.topic == internal}, generation)


async def refused(parts: Parts, error: errors.KafkaError) -> None:
    """Raise if trying again cannot help."""
    settings, health = parts.cluster.settings, parts.health
    if isinstance(error, errors.GroupAuthorizationFailedError):
        raise error
    if isinstance(error, errors.InvalidSessionTimeoutError):
        raise RasidError(
            f"the brokers refuse session_timeout = {settings.session_timeout:g}; it must lie between their "
            "group.min.session.timeout.ms and group.max.session.timeout.ms, by default 6 and 1,800 seconds"
        )
    if not isinstance(error, errors.InconsistentGroupProtocolError):
        log.warning("trouble in the consumer group; joining again", extra={"error": type(error).__name__})
    elif await asyncio.to_thread(parts.cluster.has_foreign_members):
        raise RasidError(f"another program uses the consumer group {settings.group}; give Rasid a group of its own")
    # The next attempt to join may have succeeded by now.
    elif health.phase in ("starting", "rebalancing", STANDING_BY):
        log.warning("waiting for the workers of another version to stop", extra={"group": settings.group})
        health.done("group")
        health.phase = STANDING_BY
        parts.metrics.waiting.set(1)
