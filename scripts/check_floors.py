"""Installs Rasid with the lowest version of each dependency that pyproject.toml allows, and uses it.

It scores a file, and runs the demo, which starts a worker. It needs uv, which the `test` extra installs.
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
# These extras are for work on Rasid itself, but for `train`, whose torch takes minutes to install.
SKIPPED_EXTRAS = {"test", "lint", "bench", "train"}
IMPORT_ALL = """
import importlib, pkgutil, rasid
for module in pkgutil.walk_packages(rasid.__path__, "rasid."):
    if not module.name.startswith("rasid.training") and not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""


def requirements() -> list[str]:
    """What a user's install needs. Each has a floor, which becomes its exact version."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [
        each for name, extra in project["optional-dependencies"].items() if name not in SKIPPED_EXTRAS for each in extra
    ]
    wanted = [*project["dependencies"], *extras]
    if unbounded := [each for each in wanted if ">=" not in each and "==" not in each]:
        sys.exit(f"pyproject.toml gives no lowest version for {', '.join(unbounded)}")
    return [each.replace(">=", "==", 1) for each in wanted]


def run(*command: str | Path) -> str:
    """A command's output. If it fails, so does this script."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("RASID_", "PYTHONPATH"))}
    result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=900)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout[-2000:]}{result.stderr[-6000:]}")
    return result.stdout


def main() -> None:
    floors = requirements()
    print("Installing", *floors, flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder, uv = Path(name), find_uv_bin()
        python, rasid, sample = folder / "venv/bin/python", folder / "venv/bin/rasid", folder / "sample.jsonl"
        run(uv, "venv", "--python", sys.executable, folder / "venv")
        run(uv, "pip", "install", "--python", python, ROOT, *floors)
        run(python, "-c", IMPORT_ALL)

        sample.write_text(records := run(python, "-m", "rasid.sample"), encoding="utf-8")
        verdicts = [json.loads(line) for line in run(rasid, "score", sample).split("\n") if line]
        flagged = sum(verdict["flagged"] for verdict in verdicts)
        if len(verdicts) != records.count("\n") or not 0 < flagged < len(verdicts):
            sys.exit(f"rasid score gave {len(verdicts)} verdicts for the sample, and flagged {flagged}")
        print(f"Scored {len(verdicts)} records, and flagged {flagged}.", flush=True)
        print(run(rasid, "demo")[-600:])


if __name__ == "__main__":
    main()
