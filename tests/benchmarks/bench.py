"""What the sections of one run share: the articles, the models, the broker, and the figures so far."""

import subprocess
import sys
import venv
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from site import getsitepackages
from tempfile import TemporaryDirectory

import joblib
import msgspec

from tests.benchmarks.articles import Corpus, records, save
from tests.benchmarks.processes import use_plain_environment
from tests.support.kafka import Kafka
from tests.support.tools import CACHE

RASID = Path(sys.executable).with_name("rasid")
PEERS = "tests.benchmarks.peers"
QUIX_VERSION = "3.28.2"
_TRAINING, _BELIEF_TRAINING = 5000, 1500


class Bench(ExitStack):
    """With `quick`, every run is a tenth as long, which is enough to try a change but not to judge a target."""

    def __init__(self, quick):
        super().__init__()
        self.quick = quick
        self.corpus = Corpus()
        self.targets = []
        self.figures = {}
        # Not in the system's temporary folder, which may be held in memory.
        CACHE.mkdir(exist_ok=True)
        self.folder = Path(self.enter_context(TemporaryDirectory(prefix="bench-", dir=CACHE)))
        use_plain_environment()

    def size(self, full):
        return full // 10 if self.quick else full

    def compile(self):
        """Leave Numba's cache and the bytecode as they are after a first use."""
        script = "from rasid import engine; import rasid.worker.run; engine.warm_up(engine.load_model())"
        subprocess.run([sys.executable, "-c", script], check=True)
        path = save(self.folder / "few.jsonl", records(self.corpus.whole, 1, 100))
        for command in ("score", "rank"):
            subprocess.run([RASID, command, path], check=True, stdout=subprocess.DEVNULL)

    @cached_property
    def kafka(self):
        return self.enter_context(Kafka(self.folder / "kafka"))

    @cached_property
    def svm(self):
        from tests.benchmarks.peers.usual_engine import train

        return joblib.dump(train(*self._examples(_TRAINING)), self.folder / "svm.joblib")[0]

    @cached_property
    def fasttext(self):
        from tests.benchmarks.peers.fasttext_labels import train

        train(*self._examples(_TRAINING), self.folder / "fasttext.bin")
        return self.folder / "fasttext.bin"

    @cached_property
    def belief_model(self):
        examples = zip(*self._examples(_BELIEF_TRAINING), strict=True)
        path = save(self.folder / "labelled.jsonl", (msgspec.json.encode({"text": t, "label": x}) for t, x in examples))
        model = self.folder / "belief.model"
        command = [RASID, "train", path, "--label-field", "label", "--kind", "dbn", "--out", model]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return model

    @cached_property
    def quix_python(self):
        """Quix Streams holds confluent-kafka and pydantic back, so it has an environment that lies over ours.

        It is None if pip cannot install it, as when its libraries have no build for this Python.
        """
        folder = CACHE / f"quixstreams-{QUIX_VERSION}"
        python = folder / "bin" / "python"
        link = Path(getsitepackages([folder])[0]) / "rasid.pth"
        if not link.exists():
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
            install = [python, "-m", "pip", "install", "--quiet", "--only-binary=confluent-kafka,rocksdict"]
            if subprocess.run([*install, f"quixstreams=={QUIX_VERSION}"], stdout=sys.stderr).returncode:
                return None
        link.write_text(f"import site; site.addsitedir({getsitepackages()[0]!r})\n")
        return python

    def _examples(self, count):
        """The peers' models are only timed, so it does not matter that they meet these articles again."""
        return self.corpus.texts[-count:], self.corpus.labels[-count:]
