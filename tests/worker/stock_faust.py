"""A Faust app as its manual would have it. `python stock_faust.py BROKER GROUP`; it prints what happens to it."""

import asyncio
import sys

import faust
from aiokafka.errors import KafkaError
from faust.tables.recovery import Recovery

broker, group = sys.argv[1:]
loop = asyncio.new_event_loop()
asyncio.set_event_loop(loop)
app = faust.App(
    group,
    broker=f"kafka://{broker}",
    broker_commit_interval=0.2,
    value_serializer="raw",
    topic_allow_declare=False,
    topic_disable_leader=True,
    web_enabled=False,
)
if group.endswith("table"):
    # Only so that it says sooner that it is waiting.
    Recovery.event_timeout_secs, Recovery.stats_interval = 6, 1
    app.Table("state", changelog_topic=app.topic(f"{group}.changelog", acks=False))
out = app.topic(f"{group}.out")


@app.agent(app.topic(f"{group}.in"))
async def copy(stream):
    async for value in stream:
        print("got", value.decode(), flush=True)
        await out.send(value=value)
        if value == b"park an error":
            thread = app.consumer._thread
            await thread.call_thread(park, thread._consumer._coordinator)
            await asyncio.sleep(3)
            print("still parked", thread._consumer._coordinator._pending_exception is not None, flush=True)


async def park(coordinator):
    """What aiokafka does with an error that comes while no fetch is waiting, as during a join."""
    coordinator._pending_exception = KafkaError()


faust.Worker(app, loop=loop, loglevel="INFO", redirect_stdouts=False).execute_from_commandline()
