"""The example of docs/architecture.md, added to the product just as the page says."""

import re
import subprocess
import sys
from pathlib import Path

import rasid
from tests.support.sites import Site

PAGE = Path(__file__).parents[2] / "docs/architecture.md"
SCRIPT = """
import pathlib, sys, rasid
folder = pathlib.Path(sys.argv[1])
rasid.__path__.insert(0, str(folder))
import rasid.checks
rasid.checks.__path__.append(str(folder / "new"))
from rasid.worker.monitoring.metrics import CAUSES
from tests.support.sites import Site

site = Site(warm=0, seed=1)
site.engine.judge.load((folder / "state").read_bytes())
assert {verdict.status for verdict in site.crawl(60, lambda page: {"id": "new " + page.id})} == {"scored"}
site.engine.judge.load(site.engine.judge.dump("example.com"))
verdicts = site.crawl(6, lambda page: {"text": page.text.replace(" ", " ftp://a ", 5)})
assert all("link_spam" in [reason.code for reason in verdict.reasons] for verdict in verdicts)
assert "link_spam" in CAUSES
print(*(event.summary for event in site.incidents))
"""


def test_the_example_flags_articles_and_opens_an_incident_on_state_stored_without_it(tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "new/links.py").write_text(re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)[1])
    records = Path(rasid.__file__).with_name("records.py").read_text(encoding="utf-8")
    (tmp_path / "records.py").write_text(records.replace("DamageCode = Literal[", 'DamageCode = Literal["link_spam",'))
    (tmp_path / "state").write_bytes(Site(warm=100).engine.judge.dump("example.com"))
    done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True, cwd=PAGE.parents[1])
    assert done.returncode == 0, done.stderr
    assert "6 of 6 recent articles are full of links" in done.stdout
