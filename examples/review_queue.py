"""A consumer of the flagged topic: it keeps each flagged article once, in a SQLite table, for somebody to review.

    python examples/review_queue.py localhost:9092 review.db

Delivery is at least once, so a verdict may come again. A repeat is identical, and the table's key drops it.
"""

import argparse
import json
import sqlite3

from confluent_kafka import Consumer, KafkaException

parser = argparse.ArgumentParser(description="Keep Rasid's flagged articles in a SQLite table.")
parser.add_argument("brokers")
parser.add_argument("database")
parser.add_argument("--topic", default="rasid.flagged")
arguments = parser.parse_args()

database = sqlite3.connect(arguments.database)
database.execute("CREATE TABLE IF NOT EXISTS review (source, id, url, reasons, excerpt, PRIMARY KEY (source, id))")
consumer = Consumer(
    {
        "bootstrap.servers": arguments.brokers,
        "group.id": "review-queue",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
    }
)
consumer.subscribe([arguments.topic])
try:
    while True:
        messages = consumer.consume(500, timeout=1)
        for message in messages:
            if message.error():
                raise KafkaException(message.error())
            verdict = json.loads(message.value() or b"")
            reasons = ", ".join(reason.get("feature", reason["code"]) for reason in verdict["reasons"])
            row = (verdict["source"], verdict["id"], verdict["url"], reasons, verdict["excerpt"])
            database.execute("INSERT OR IGNORE INTO review VALUES (?, ?, ?, ?, ?)", row)
        if messages:
            # The rows first and the offsets second: a crash between them repeats verdicts and loses none.
            database.commit()
            consumer.commit()
except KeyboardInterrupt:
    pass
finally:
    consumer.close()
