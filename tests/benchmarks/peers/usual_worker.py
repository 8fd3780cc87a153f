"""The usual worker: the usual engine in a stock Faust app, with `group_by` and a table.

    python -m tests.benchmarks.peers.usual_worker BROKER NAME FOLDER MODEL

The table holds one row of a window in each entry, so an article writes 500 bytes and not its whole window. Faust
allows no table writes under `take`, so only the labels are batched. The producer's batching is turned up. Faust
commits an offset without waiting for the outputs, so this worker can lose articles where Rasid cannot.
"""

import asyncio
import sys

import faust
import joblib

from tests.benchmarks.peers.usual_engine import WINDOW, Window, features, verdicts

BATCH, WITHIN = 256, 0.05


async def main(broker, name, folder, model):
    app = faust.App(
        name,
        broker=f"kafka://{broker}",
        datadir=folder,
        store="memory://",
        value_serializer="json",
        web_enabled=False,
        table_standby_replicas=0,
        producer_linger=0.02,
        producer_max_batch_size=262_144,
    )
    articles, output = app.topic(f"{name}.articles"), app.topic(f"{name}.verdicts")
    table = app.Table("windows", key_type=str)
    model, windows, judged = joblib.load(model), {}, []

    def window_of(source):
        if source not in windows:
            windows[source] = Window()
            for entry in filter(None, (table.get(f"{source}/{slot}") for slot in range(WINDOW))):
                windows[source].learn(*entry)
        return windows[source]

    async def send():
        batch, judged[:] = judged[:], []
        for verdict in verdicts(model, *zip(*batch, strict=True)) if batch else ():
            await output.send(key=verdict["source"], value=verdict)

    @app.agent(articles)
    async def judge(stream):
        async for article in stream.group_by(lambda article: article["source"], name="source"):
            window, row = window_of(article["source"]), list(features(article["text"]).values())
            number, anomaly = window.count, window.judge(row)
            table[f"{article['source']}/{number % WINDOW}"] = [number, row, anomaly["cityblock"]]
            judged.append((article, anomaly))
            if len(judged) >= BATCH:
                await send()

    app.timer(WITHIN)(send)
    await app.start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
