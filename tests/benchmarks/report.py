"""Tables and targets, as Markdown."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from tests.support.kafka import POM

COST_HEADER = ("CPU µs each", "Wall µs each", "A CPU-second", "Peak MB", "CPU ÷ Rasid's")
_PACKAGES = ("rasid", "numpy", "numba", "scipy", "scikit-learn", "fasttext", "faust-streaming", "aiokafka")
_BLOCK = re.compile(r"(<!-- figures: .*? -->\n).*?(<!-- end of figures -->)", re.DOTALL)


class Target(NamedTuple):
    """One figure that Rasid must reach."""

    name: str
    goal: str
    measured: str
    holds: bool


def at_least(name, value, goal, form):
    return Target(name, f"≥ {form.format(goal)}", form.format(value), value >= goal)


def at_most(name, value, goal, form):
    return Target(name, f"≤ {form.format(goal)}", form.format(value), value <= goal)


def table(title, header, rows, note="", text_columns=1):
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return "\n\n".join(filter(None, (f"### {title}", lines, note)))


def cost_cells(cost, rasid):
    """The cells under `COST_HEADER`, where `rasid` is Rasid's cost for the same input."""
    return (
        f"{cost.each * 1e6:,.0f}",
        f"{cost.wall / cost.articles * 1e6:,.0f}",
        f"{1 / cost.each:,.0f}",
        f"{cost.memory / 1e6:,.0f}",
        f"{cost.each / rasid.each:.2f}",
    )


def cost_table(title, groups, note=""):
    """`groups` maps each input to the costs of the contenders that were given it, with Rasid's first."""
    rows = [
        (given, contender, *cost_cells(cost, next(iter(costs.values()))))
        for given, costs in groups.items()
        for contender, cost in costs.items()
    ]
    return table(title, ("Input", "Contender", *COST_HEADER), rows, note, text_columns=2)


def target_table(targets):
    rows = [(each.name, each.goal, each.measured, "yes" if each.holds else "**no**") for each in targets]
    return table("Targets", ("Target", "Goal", "Measured", "Holds"), rows)


def setting(corpus):
    """The hardware, the versions and the articles."""
    processor = re.search(r"model name\s*: (.*)", cpus := Path("/proc/cpuinfo").read_text())
    vectors = " without AVX-512" if "avx2" in cpus and "avx512f" not in cpus else ""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = {"Python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    versions["Apache Kafka"] = re.search(r"kafka_2.13</artifactId>\s*<version>(.*?)<", POM.read_text())[1]
    return "\n".join(
        (
            f"- Hardware: {len(os.sched_getaffinity(0))} {'virtual ' * ('hypervisor' in cpus)}cores of "
            f"{processor[1] if processor else platform.machine()}{vectors}, {memory:.0f} GiB, "
            f"Linux on {platform.machine()}.",
            f"- Versions: {', '.join(f'{name} {number}' for name, number in versions.items())}.",
            f"- Articles: {corpus}.",
        )
    )


def rewrite(page, figures):
    """Put `figures` between the page's two markers."""
    text, found = _BLOCK.subn(lambda block: f"{block[1]}\n{figures}\n\n{block[2]}", page.read_text(encoding="utf-8"))
    assert found == 1, f"{page} has lost the markers around its figures"
    page.write_text(text, encoding="utf-8")
