"""The Faust app: an agent for each stage, and the table whose changelog holds the state."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rasid.worker.pipeline.faust_overrides import App, SliceSchema
from rasid.worker.pipeline.judging import Judging
from rasid.worker.pipeline.measuring import Measuring
from rasid.worker.pipeline.parts import Parts
from rasid.worker.pipeline.slices import Slice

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

    def add_agent(name: str, topics: tuple[str, ...], handle: Callable[[list[Slice]], Awaitable[None]]) -> None:
        async def agent(stream: Any) -> None:
            async for event in stream.noack().events():
                try:
                    await handle(event.value)
                except Exception as error:
                    # State in memory may now be ahead of the changelog, so only a new process can go on.
                    fail(error)
                else:
                    event.ack()

        app.agent(app.topic(*topics, schema=SliceSchema()), name=name)(agent)

    async def measure(pieces: list[Slice]) -> None:
        with _naming(pieces):
            await measuring.handle(pieces)

    async def judge_one(piece: Slice) -> None:
        with _naming([piece]):
            await judging.handle(piece)

    async def judge(pieces: list[Slice]) -> None:
        await asyncio.gather(*map(judge_one, pieces))

    add_agent("measure", names.inputs, measure)
    add_agent("judge", (names.measurements,), judge)
    return app


@contextmanager
def _naming(pieces: list[Slice]) -> Iterator[None]:
    """Log which records an error has struck."""
    try:
        yield
    except Exception:
        for piece in pieces:
            where = {"topic": piece.place.topic, "partition": piece.place.partition}
            log.error("records not handled", extra=where | {"from": piece.cursor.offset, "to": piece.end})
        raise
