"""Workers under a steady load, and the faults that can be done to them."""

import os
import signal
import threading
import time
from random import Random

import msgspec

from rasid import sample
from rasid.kafka import corrections
from rasid.kafka.partitioning import partition_of
from rasid.records import Correction
from tests.faults.saboteur import STEPS, saboteur
from tests.support.kafka import wait_for

FIRST_SEED = int(os.environ.get("RASID_FAULT_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("RASID_FAULT_RUNS", "1")))
# Small enough that windows turn over and sources are evicted.
SMALL = {"window": 64, "max_sources": 8, "clean": True}
BUSY_SOURCES = 9
RECORDS_PER_SECOND = 250
BURST = 50


def crawl(rng):
    """Real-sized records without end: busy sources and rare ones, odd articles, junk, repeats and broken records."""
    value = b""
    for number in range(10**9):
        chance, busy = rng.random(), rng.randrange(BUSY_SOURCES)
        source, text = f"busy-{busy}.example", sample.article(rng, sample.DESKS[busy % len(sample.DESKS)], 300)
        if chance < 0.02:
            yield rng.choice([None, b"{", b'{"text": "x"}'])
            continue
        if chance < 0.04:
            source = f"rare-{rng.randrange(100)}.example"
        elif chance < 0.06:
            text = sample.passage(rng, rng.choice(sample.PASSAGES), 300)
        elif busy == 0 and number % 2000 > 1700:
            text = sample.junk(rng, "cookies")
        if chance < 0.98 or not value:
            value = msgspec.json.encode({"id": str(number), "source": source, "text": text})
        yield value


class Load(threading.Thread):
    """A crawler that goes on whatever happens to the broker."""

    def __init__(self, deployment, rng, rate=RECORDS_PER_SECOND):
        super().__init__(daemon=True)
        self._rate = rate
        self._topic = deployment.input
        self._records = crawl(Random(rng.random()))
        codec = rng.choice(["none", "gzip", "snappy", "lz4", "zstd"])
        self._producer = deployment.kafka.producer({"compression.type": codec, "sticky.partitioning.linger.ms": 0})
        self._ending = threading.Event()

    def run(self):
        while not self._ending.wait(BURST / self._rate):
            for _ in range(BURST):
                self._producer.produce(self._topic, next(self._records))
            self._producer.poll(0)

    def finish(self):
        self._ending.set()
        self.join()
        self._producer.flush(60)


class Chaos:
    """Each fault starts and ends with two workers. Any other that ends unasked fails the run."""

    def __init__(self, deployment, rng):
        self.deployment = deployment
        self.kafka = deployment.kafka
        self.rng = rng
        self.workers = []
        self._orders = deployment.folder / f"{deployment.group}.orders"
        deployment.variables["SABOTAGE"] = str(self._orders)

    def faults(self):
        """Every kind of fault, in a random order."""
        faults = [
            (self.kill_one,),
            (self.kill_all,),
            *((self.kill_after, step) for step in STEPS),
            (self.freeze_after, self.rng.choice(["journal", "snapshot", "checkpoint"])),
            (self.freeze_after, self.rng.choice(["measurements", "verdicts", "commit"])),
            (self.terminate_one,),
            (self.scale,),
            (self.restart_broker,),
            (self.refuse_one_forward,),
            (self.refuse_all, self.rng.choice(["measurements", "verdicts", "changelog"])),
            (self.raise_in_the_judge,),
            (self.rewind,),
            (self.abort_a_transaction,),
            (self.correct_and_stray,),
            (self.kill_after_a_correction, self.rng.choice(["journal", "decisions", "receipt"])),
        ]
        self.rng.shuffle(faults)
        return faults

    def run(self, load, once_running=lambda: None):
        """Do each fault under load, and wait until all of the load is handled."""
        load.start()
        try:
            self.recover()
            once_running()
            for fault, *arguments in self.faults():
                print(time.strftime("%T"), fault.__name__, *arguments)
                fault(*arguments)
                self.recover()
        finally:
            load.finish()
        self.deployment.settle()

    def recover(self, count=2):
        """Bring the workers up to `count`, and wait until verdicts flow."""
        self.workers += [self.deployment.start(saboteur) for _ in range(count - len(self.workers))]
        for worker in self.workers:
            worker.ready()
        self._await_verdicts()
        time.sleep(self.rng.random() / 2)

    def kill_one(self):
        self._pick().kill()

    def kill_all(self):
        while self.workers:
            self._pick().kill()

    def terminate_one(self):
        assert self._pick().stop() == 0

    def kill_after(self, step):
        assert self._sabotage("kill", step).process.poll() == -signal.SIGKILL

    def freeze_after(self, step):
        """The other worker takes over and moves on; then the frozen one goes on from where it was."""
        note = self._orders.with_name(self._orders.name + ".frozen")
        note.unlink(missing_ok=True)
        self._orders.write_text(f"freeze {step}")
        pid = int(self._until(lambda: note.exists() and note.read_text(), f"a freeze after {step}"))
        frozen, other = sorted(self.workers, key=lambda worker: worker.process.pid != pid)
        everything = self.deployment.settings["partitions"]
        self._until(lambda: other.events("running")[-1]["internal_partitions"] == everything, "the takeover")
        if self.rng.random() < 0.7:
            checkpoints = other.metric("rasid_checkpoints_total")
            self._until(lambda: other.metric("rasid_checkpoints_total") >= checkpoints + everything, "checkpoints")
        joins = len(frozen.events("running"))
        frozen.process.send_signal(signal.SIGCONT)
        self._until(lambda: len(frozen.events("running")) > joins, "the frozen worker to join again")

    def scale(self):
        for count in (1, 3, 1):
            while len(self.workers) > count:
                self.terminate_one()
            self.recover(count)

    def restart_broker(self):
        """One worker is told to stop while the broker is away, and the other sits it out."""
        self.kafka.stop(self.rng.choice([signal.SIGTERM, signal.SIGKILL]))
        self.terminate_one()
        self.kafka.start()

    def refuse_one_forward(self):
        assert "refused a write" in self._sabotage("refuse", "measurements").failure()

    def refuse_all(self, name):
        topic = self.deployment.topic(name)
        self.kafka.configure(topic, {"max.message.bytes": 100})
        while self.workers:
            assert f"refused a write to {topic}" in self._pick().failure()
        self.kafka.configure(topic, {"max.message.bytes": 2**20})

    def raise_in_the_judge(self):
        victim = self._sabotage("raise", "judge")
        assert victim.failure() == "KeyError"
        assert "a word of an article" not in victim.log.read_text()

    def rewind(self):
        while self.workers:
            self.terminate_one()
        group, topic = self.deployment.group, self.deployment.input
        offsets = {partition: self.rng.randint(0, at) for partition, at in self.kafka.committed(group, topic).items()}
        self.kafka.commit(group, topic, offsets)

    def abort_a_transaction(self):
        producer = self.kafka.producer({"transactional.id": self.deployment.group})
        producer.init_transactions()
        for finish in (producer.commit_transaction, producer.abort_transaction):
            producer.begin_transaction()
            for _ in range(20):
                record = {"source": "busy-1.example", "text": sample.article(self.rng, "sport")}
                producer.produce(self.deployment.input, msgspec.json.encode(record))
            producer.flush()
            finish()

    def correct_and_stray(self):
        """Every kind of correction, and a record in each internal topic that Rasid did not write."""
        for action in ("accept", "reset", "undo"):
            self._correct(action, dry_run=True)
            self._correct(action)
        for name in ("measurements", "changelog"):
            self.kafka.send(self.deployment.topic(name), [b'{"text": "in the wrong topic"}'], key=b"stray")

    def kill_after_a_correction(self, step):
        victim = self._sabotage("kill", step, lambda: self._correct("accept"))
        assert victim.process.poll() == -signal.SIGKILL

    def _correct(self, action, dry_run=False):
        key = f"busy-{self.rng.randrange(1, BUSY_SOURCES)}.example".encode()
        value = corrections.encode(Correction(action, key.decode(), dry_run=dry_run))
        partition = partition_of(key, self.deployment.settings["partitions"])
        self.kafka.send(self.deployment.topic("measurements"), [value], key=key, partition=partition)

    def _pick(self):
        return self.workers.pop(self.rng.randrange(len(self.workers)))

    def _sabotage(self, deed, step, then=lambda: None):
        """Return the worker that took the order and ended."""
        self._orders.write_text(f"{deed} {step}")
        then()
        victim = wait_for(lambda: next((each for each in self.workers if not each.alive), None), f"{deed} {step}")
        assert not self._orders.exists(), victim.log.read_text()
        self.workers.remove(victim)
        return victim

    def _await_verdicts(self):
        written = lambda: sum(self.kafka.ends(self.deployment.topic("verdicts")).values())  # noqa: E731
        before = written()
        self._until(lambda: written() > before, "verdicts")

    def _until(self, condition, what):
        def met():
            assert all(worker.alive for worker in self.workers), f"a worker ended while waiting for {what}"
            return condition()

        return wait_for(met, what)
