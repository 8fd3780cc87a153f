"""`python -m tests.reports.picture` draws `docs/report.png` again: the top of the sample's backtest."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.browser import open_page

PICTURE = Path(__file__).parent.parent.parent / "docs" / "report.png"
END = "Math.ceil(document.querySelector('#source-1 .flag').getBoundingClientRect().bottom)"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        records, report = Path(folder, "sample.jsonl"), Path(folder, "report.html")
        records.write_bytes(subprocess.check_output([sys.executable, "-m", "rasid.sample"]))
        subprocess.check_output([sys.executable, "-m", "rasid", "score", records, "--report", report])
        with open_page(report) as page:
            page.screenshot(PICTURE, height=page.evaluate(END))
