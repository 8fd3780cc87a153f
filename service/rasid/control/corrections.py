"""A correction joins its source's articles in the internal topic, and the worker answers with a receipt."""

import time
from collections.abc import Callable

from confluent_kafka import KafkaException, TopicPartition

from rasid.control.remote import Remote
from rasid.errors import RasidError
from rasid.kafka.corrections import encode, receipt_in
from rasid.records import Correction, Receipt


def wait_for_inputs(remote: Remote, patience: float, waiting: Callable[[int], None]) -> None:
    """Wait until all that is in the input topics now has reached the internal one, for as long as that gets on."""
    fewest, deadline = None, 0.0
    for left in remote.backlog(remote.cluster.names.inputs):
        waiting(left)
        if fewest is None or left < fewest:
            fewest, deadline = left, time.monotonic() + patience
        elif time.monotonic() > deadline:
            raise RasidError(
                f"nothing was sent: {left:,} input records come first, and no worker of the group "
                f"{remote.cluster.settings.group} is reading them; start one, or go ahead of them with --now"
            )


def send(remote: Remote, correction: Correction, patience: float) -> tuple[TopicPartition, Receipt | None]:
    """Send a correction. Returns where it lies, and its receipt if a worker answers in `patience` seconds."""
    names = remote.cluster.names
    place = remote.place_of(names.measurements, correction.source)
    if remote.cluster.has_older_workers():
        raise RasidError("nothing was sent: the workers run an earlier version of Rasid; upgrade them first")
    end = remote.span(TopicPartition(names.changelog, place.partition))[1]
    remote.consumer.assign([TopicPartition(names.changelog, place.partition, end)])
    offset = remote.send(place, correction.source.encode(), encode(correction))
    sent, deadline = TopicPartition(place.topic, place.partition, offset), time.monotonic() + patience
    while time.monotonic() < deadline:
        for message in remote.consumer.consume(100, 0.1):
            if error := message.error():
                raise KafkaException(error)
            if receipt := receipt_in(message.key(), message.value(), offset):
                return sent, receipt
    return sent, None


def has_effect(receipt: Receipt) -> bool:
    """Whether a correction changed anything, or in a dry run would."""
    if receipt.correction.action == "reset":
        return receipt.records > 0
    return bool(receipt.released or receipt.closed or receipt.undone)
