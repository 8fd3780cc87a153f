"""A worker that comes to harm at an exact point of the commit order when a file orders it to.

The file, named by `SABOTAGE`, holds a deed and a step. Of several workers, the first to reach the step takes the order.
"""

import asyncio
import os
import signal
from pathlib import Path

from rasid.kafka import changelog, client
from rasid.worker.pipeline import judging, writer
from rasid.worker.state import shard
from tests.support.workers import Forked

STEPS = (
    "measurements",
    "dead-letters",
    "verdicts",
    "flagged",
    "journal",
    "incidents",
    "snapshot",
    "checkpoint",
    "sweep",
    "commit",
)


def ordered(deed, step):
    orders = Path(os.environ["SABOTAGE"])
    try:
        if orders.read_text() != f"{deed} {step}":
            return False
        orders.unlink()
    except FileNotFoundError:
        return False
    return True


def after(step):
    if ordered("kill", step):
        os.kill(os.getpid(), signal.SIGKILL)
    if ordered("freeze", step):
        Path(os.environ["SABOTAGE"] + ".frozen").write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGSTOP)


def install():
    send, commit, judge = writer.Writer._send, client.Client.commit, judging.Judging.handle

    async def sabotaged_send(self, topic, partition, records):
        step = topic.rpartition(".")[2]
        if step == "changelog":
            step = "sweep" if records[0][1] is None else changelog.parse_key(records[0][0])[0].kind
        if ordered("refuse", step):
            # The broker will refuse this one batch, and only after others have landed.
            await asyncio.sleep(0.3)
            records = [*records, (b"", bytes(2**21))]
        offset = await send(self, topic, partition, records)
        after(step)
        return offset

    async def sabotaged_commit(self, offsets):
        await commit(self, offsets)
        after("commit")

    async def sabotaged_judge(self, piece):
        if ordered("hang", "judge"):
            await asyncio.Event().wait()
        if ordered("raise", "judge"):
            raise KeyError("a word of an article")
        await judge(self, piece)

    writer.Writer._send = sabotaged_send
    client.Client.commit = sabotaged_commit
    judging.Judging.handle = sabotaged_judge
    # Checkpoints come often, so that faults meet them.
    shard.MIN_JOURNAL_BYTES = 100_000


def saboteur(environment, log):
    """A launcher for a deployment."""
    return Forked(environment, log, install)
