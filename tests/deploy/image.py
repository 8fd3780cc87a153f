"""The Dockerfile without Docker: its steps and its entry point run under bubblewrap, at the image's own paths.

This machine's system folders and Python, read-only, stand in for the base image.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from string import Template

from tests.support.tools import CACHE, program
from tests.support.workers import ROOT, Worker

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", *Path("/etc").iterdir(), Path(sys.base_prefix).resolve())
_BASE = "/opt/base"
_HOME = "/opt/rasid"


def instructions():
    """The Dockerfile's instructions, each as its name and the rest."""
    lines = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]


def sandbox(writable=(), readable=()):
    """The start of a command that sees only the system and these folders, as pairs of outer and inner paths."""
    command = [program("bwrap"), "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--chdir", "/"]
    for option, pairs in (("--ro-bind-try", [*zip(_SYSTEM, _SYSTEM, strict=True), *readable]), ("--bind", writable)):
        for outer, inner in pairs:
            # A parent that bubblewrap makes unasked is closed to other users.
            command += ["--dir", Path(inner).parent, option, outer, inner]
    return [*map(str, command), "--remount-ro", "/dev", "--remount-ro", "/"]


class Image:
    """Builds in `folder`. `files` is then what the last stage has in /opt/rasid."""

    def __init__(self, folder):
        self._folders = {path: folder / Path(path).name for path in (_BASE, _HOME, "/src", "/tmp")}
        for each in self._folders.values():
            each.mkdir()
        self.files = self._folders[_HOME]
        self.environment = {"PATH": f"{_BASE}/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.config, stages = {}, {}
        self._run(f"{shlex.quote(str(Path(sys.executable).resolve()))} -m venv {_BASE}")
        for name, rest in instructions():
            words = shlex.split(rest)
            if name == "FROM":
                self.environment = stages[words[-1]] = dict(stages.get(words[0], self.environment))
            elif name == "ENV":
                self.environment |= dict(Template(each).substitute(self.environment).split("=", 1) for each in words)
            elif name == "COPY":
                self._copy(*words)
            elif name == "RUN":
                self._run(rest)
            else:
                self.config[name] = json.loads(rest) if rest.startswith("[") else rest

    def command(self, arguments, user=None, writable=(), readable=()):
        """The entry point with a read-only root, no capabilities, and the image's user unless another is given."""
        uid, gid = map(str, user or self.config["USER"].split(":"))
        command = sandbox(writable, [(self.files, _HOME), (self._folders[_BASE], _BASE), *readable])
        if os.geteuid() == 0:
            command += ["--cap-add", "ALL", shutil.which("setpriv"), "--reuid", uid, "--regid", gid, "--clear-groups"]
            command += ["--inh-caps=-all", "--bounding-set=-all", "--no-new-privs", "--pdeathsig=keep"]
        else:
            command += ["--unshare-user", "--uid", uid, "--gid", gid]
        return [*command, *map(str, arguments)]

    def _copy(self, *words):
        *sources, target = words
        if words[0].startswith("--from="):
            assert words[1:] == (_HOME, _HOME), "only that folder is kept from the build"
            return
        inner = next(path for path in self._folders if target.startswith(path))
        outer = self._folders[inner] / Path(target).relative_to(inner)
        outer.mkdir(parents=True, exist_ok=True)
        for source in (ROOT / each for each in sources):
            if source.is_dir():
                shutil.copytree(source, outer, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
            else:
                shutil.copy(source, outer)

    def _run(self, script):
        """A build step, which keeps this machine's ways of reaching a package index."""
        passed = {
            key: value
            for key, value in os.environ.items()
            if key.startswith(("PIP_", "SSL_CERT_")) or key.lower().endswith("_proxy")
        }
        known = [Path.home() / ".config/pip", Path.home() / ".pip", *filter(os.path.isabs, passed.values())]
        (CACHE / "pip").mkdir(parents=True, exist_ok=True)
        writable = [*((outer, inner) for inner, outer in self._folders.items()), (CACHE / "pip", "/cache")]
        result = subprocess.run(
            [*sandbox(writable, [(path, path) for path in known]), "/bin/sh", "-c", script],
            env=passed | self.environment | {"HOME": str(Path.home()), "PIP_CACHE_DIR": "/cache"},
            capture_output=True,
            text=True,
            umask=0o022,
        )
        assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"


class Container(Worker):
    """A worker in the sandbox, which passes on no signals."""

    @property
    def pid(self):
        return int(Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text())

    def stop(self, how=signal.SIGTERM):
        if self.alive:
            with suppress(ValueError, OSError):
                os.kill(self.pid, how)
        return self.process.wait(30)
