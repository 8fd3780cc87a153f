"""`rasid demo`, which needs no Kafka but its own."""

import os
import re
import signal
import subprocess
import sys
import urllib.request
from random import Random

from rasid import sample
from rasid.sample.stream import BROKEN_SOURCE, CUT_SOURCE, FOOTED_SOURCE
from tests.support.kafka import wait_for
from tests.support.workers import encoded

RASID = [sys.executable, "-m", "rasid"]


def test_the_sample_is_flagged_and_no_setting_of_a_real_cluster_is_used(tmp_path):
    environment = os.environ | {"RASID_SASL_USERNAME": "somebody", "RASID_PREFIX": "production."}
    result = subprocess.run([*RASID, "demo"], capture_output=True, text=True, cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert "rasid.verdicts: 1,200 verdicts" in result.stdout
    assert re.search(rf"{BROKEN_SOURCE} +opened +repeated_body", result.stdout)
    assert re.search(rf"{BROKEN_SOURCE} +closed +repeated_body +recovered", result.stdout)
    assert re.search(rf"{CUT_SOURCE} +opened +truncated +6 of 6 recent articles are cut short", result.stdout)
    assert re.search(rf"{FOOTED_SOURCE} +opened +boilerplate", result.stdout)
    assert re.search(r"economy.example.com .* garbled", result.stdout)
    assert not list(tmp_path.iterdir()), "the worker leaves nothing in the working directory"


def test_a_file_larger_than_the_broker_keeps_goes_through_and_the_demo_can_stay_up(tmp_path):
    rng = Random(0)
    values = encoded({"source": "big.example", "text": sample.article(rng, "sport", 400)} for _ in range(3000))
    (tmp_path / "in.jsonl").write_bytes(b"\n".join([*values, b"{"]))
    log = tmp_path / "out.txt"
    with log.open("w") as output:
        demo = subprocess.Popen([*RASID, "demo", tmp_path / "in.jsonl", "--keep-running"], stdout=output)
    try:
        broker = wait_for(lambda: re.search(r"--brokers (\S+) SOURCE", log.read_text()), "the demo")[1]
        assert "rasid.verdicts: 3,000 verdicts" in log.read_text()
        assert "rasid.dead-letters: 1 " in log.read_text()
        with urllib.request.urlopen(re.search(r"http://\S+/metrics", log.read_text())[0]) as page:
            assert b'rasid_source_records{source="big.example"} 3000.0' in page.read()
        with urllib.request.urlopen(re.search(r"console is at (\S+)", log.read_text())[1]) as page:
            assert b"big.example" in page.read()

        empty = b'{"source": "later.example", "text": ""}'
        subprocess.run([*RASID, "feed", "--brokers", broker, "-"], input=empty, check=True)
        wait_for(lambda: re.search(r"later.example .* empty", log.read_text()), "the new flag")
        reset = subprocess.run([*RASID, "reset", "--brokers", broker, "big.example"], capture_output=True, text=True)
        assert "3,000 records" in reset.stdout
    finally:
        demo.send_signal(signal.SIGINT)
        assert demo.wait(30) == 0
