"""The programs that tests need besides Python: those on PATH, else conda-forge's, installed without root."""

import asyncio
import shutil
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache"
PACKAGES = {
    "bwrap": "bubblewrap",
    "docker-compose": "docker-compose >=2",
    "etcd": "etcd",
    "helm": "kubernetes-helm",
    "java": "openjdk 25.*",
    "kube-apiserver": "kubernetes-server",
    "mvn": "maven",
    "prometheus": "prometheus",
}


def program(name, *, on_path=True):
    """The path of a program in `PACKAGES`. With `on_path` false, as when that one is too old, it is conda-forge's."""
    if on_path and (found := shutil.which(name)):
        return Path(found)
    prefix = CACHE / "tools" / name
    finished = prefix / ".installed"
    if not finished.exists():
        asyncio.run(_install(PACKAGES[name], prefix))
        finished.touch()
    return prefix / "bin" / name


async def _install(package, prefix):
    import rattler

    records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, cache_dir=CACHE / "packages", show_progress=False)
