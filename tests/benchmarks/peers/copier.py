"""The floor: bare aiokafka copying each record to another topic, and committing once the copies are on the broker.

python -m tests.benchmarks.peers.copier BROKER NAME FOLDER
"""

import asyncio
import sys

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer


async def main(broker, name, _folder):
    options = {"group_id": name, "auto_offset_reset": "earliest", "enable_auto_commit": False}
    async with (
        AIOKafkaConsumer(f"{name}.articles", bootstrap_servers=broker, **options) as consumer,
        AIOKafkaProducer(bootstrap_servers=broker, acks="all", max_batch_size=1_000_000) as producer,
    ):
        while True:
            if fetched := await consumer.getmany(timeout_ms=1000):
                copies = [
                    await producer.send(f"{name}.verdicts", record.value, partition=place.partition)
                    for place, records in fetched.items()
                    for record in records
                ]
                await asyncio.gather(*copies)
                await consumer.commit()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
