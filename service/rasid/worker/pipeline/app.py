"""The Faust app: an agent for each stage, and the table whose changelog holds the state."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from rasid.worker.pipeline.faust_overrides import App, SliceSchema
from rasid.worker.pipeline.judging import Judging
from rasid.worker.pipeline.measuring import Measuring
from rasid.worker.pipeline.parts import Parts
from rasid.worker.pipeline.slices import Slice

# How many partitions of a stage may wait for the broker at once.
CONCURRENCY = 16
log = logging.getLogger(__name__)


def build(
    parts: Parts,
    measuring: Measuring,
    judging: Judging,
    kafka_options: Mapping[str, Any],
    fail: Callable[[BaseException], None],
) -> App:
    app, names = App(parts, kafka_options, fail), parts.cluster.names
    app.Table("state", changelog_topic=app.topic(names.changelog, acks=False))

    def add_agent(name: str, topics: tuple[str, ...], handle: Callable[[Slice], Awaitable[None]]) -> None:
        async def agent(stream: Any) -> None:
            async for event in stream.noack().events():
                piece: Slice = event.value
                try:
                    await handle(piece)
                except Exception as error:
                    where = {"topic": piece.place.topic, "partition": piece.place.partition}
                    log.error("records not handled", extra=where | {"from": piece.cursor.offset, "to": piece.end})
                    # State in memory may now be ahead of the changelog, so only a new process can go on.
                    fail(error)
                else:
                    event.ack()

        app.agent(app.topic(*topics, schema=SliceSchema()), name=name, concurrency=CONCURRENCY)(agent)

    add_agent("measure", names.inputs, measuring.handle)
    add_agent("judge", (names.measurements,), judging.handle)
    return app
