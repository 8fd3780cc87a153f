"""The dashboard of one source. Every query spans the workers, since a source moves between them."""

from grafana_foundation_sdk.models.dashboard import Dashboard, ValueMap, ValueMappingResult

from deploy.dashboards.parts import (
    BROKEN,
    CHANGE,
    SOURCE_UID,
    Panel,
    board,
    choice,
    incidents,
    lines,
    number,
    rate,
    silence,
    stacked,
)


def source() -> Dashboard:
    """How it is, since when, and why."""
    rows = {"How is it?": _condition(), "Since when?": _history(), "Why?": _causes()}
    page = "/source?name=${source:percentencode}"
    return board(SOURCE_UID, "Rasid: source", page, rows, choice("source", "Source", "rasid_source_records{@}"))


def _gauge(name: str) -> str:
    return f"max(rasid_source_{name}{{@source}})"


def _rate(name: str, by: str) -> dict[str, str]:
    return {"{{" + by + "}}": rate(f"rasid_source_{name}_total", by, "{@source}")}


def _condition() -> list[Panel]:
    states = {"0": ("warming up", "blue"), "1": ("normal", "green"), "2": ("changed", "orange"), "3": ("broken", "red")}
    state = (
        f"3 * max(rasid_source_incident{{@source, {BROKEN}}}) or 2 * max(rasid_source_incident{{@source, {CHANGE}}})"
        f" or {_gauge('warm')}"
    )
    return [
        number("State", "A source is scored once it has 50 articles.", state, "none").mappings(
            [ValueMap({value: ValueMappingResult(*look) for value, look in states.items()})]
        ),
        number(
            "Flags, times budget",
            "Near 1 is normal: the budget is the share of ordinary articles that may be flagged.",
            f"{_gauge('flag_ratio')} / {_gauge('false_alarm_budget_ratio')}",
            "none",
            {None: "green", 4: "orange"},
        ),
        number("Silent for", "Duplicates do not count as new articles.", silence("{@source}"), "s"),
        number("Usual pause", "The longest that is ordinary for it.", _gauge("usual_pause_seconds"), "s").no_value(
            "not yet known"
        ),
        number("Held aside", "Flagged articles that `rasid accept` would teach it.", _gauge("held_articles"), "none"),
        number("Records", "Since it was first seen or reset.", _gauge("records"), "short"),
    ]


def _history() -> list[Panel]:
    return [
        incidents("The console has a summary and examples of each.", "{{cause}}", "cause", "{@source", 5),
        lines(
            "Flag rate against its budget",
            "Among its recent scored articles. Junk is not scored.",
            "percentunit",
            {"flagged": _gauge("flag_ratio"), "budget": _gauge("false_alarm_budget_ratio")},
            6,
        ),
        lines("Score", "The mean anomaly score of its recent articles.", "none", {"score": _gauge("score")}, 6),
        stacked(lines("Verdicts by status", "What the crawler has sent.", "rps", _rate("verdicts", "status"), 6)),
        lines(
            "Volume",
            "New articles in the latest hours, and in the same hours of past weeks. It needs nine days or more.",
            "short",
            {"articles": _gauge("volume_articles"), "usual": _gauge("usual_volume_articles")},
            6,
        ),
    ]


def _causes() -> list[Panel]:
    return [
        stacked(
            lines(
                "Flags by reason", "The console quotes the offending text.", "rps", _rate("flag_reasons", "reason"), 12
            )
        ),
        lines(
            "Drifting features",
            "The five style features that have moved most, in standard deviations from the window's mean.",
            "none",
            {"{{feature}}": "max by (feature) (rasid_source_drift{@source})"},
            12,
        ).axis_centered_zero(True),
        stacked(lines("Label mix", "What it writes about.", "rps", _rate("labels", "label"), 12), shares=True),
        lines(
            "Warm-up",
            "The window fills as articles are learned.",
            "none",
            {"in the window": _gauge("window_articles"), "held aside": _gauge("held_articles")},
            12,
        ),
    ]
