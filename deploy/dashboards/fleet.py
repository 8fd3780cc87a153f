"""The dashboard of all sources and workers, in the order in which an operator asks."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from deploy.dashboards.parts import (
    BROKEN,
    CHANGE,
    DAMAGE,
    Column,
    Panel,
    board,
    incidents,
    lines,
    number,
    rate,
    silence,
    sources,
    stacked,
)

_BEHIND = "timestamp(rasid_caught_up_timestamp_seconds{@}) - (rasid_caught_up_timestamp_seconds{@} > 0)"
_ROWS = 15


def fleet() -> Dashboard:
    """Is it us or the crawler, which sources, since when, and why; then the workers' insides."""
    rows: dict[str, list[Panel]] = {
        "Is it us or the crawler?": [*_vital_signs(), *_flow()],
        "Which sources?": _worst_sources(),
        "Since when?": [
            incidents(
                "Red is junk or damage, orange a readable change, and blue new boilerplate.",
                "{{source}}: {{cause}}",
                "source, cause",
                "{@",
                8,
            )
        ],
        "Why?": _causes(),
        "What about?": _subjects(),
        "Workers": _workers(),
    }
    return board("rasid-fleet", "Rasid: fleet", "/", rows)


def _sources_with(causes: str) -> str:
    """A source counts once, however many incidents it has. One without series of its own counts once for each."""
    named = f"rasid_source_incident{{@, {causes}}}"
    return (
        f"sum(rasid_open_incidents{{@, {causes}}}) - (count({named}) or vector(0))"
        f" + (count(count by (source) ({named})) or vector(0))"
    )


def _vital_signs() -> list[Panel]:
    return [
        number(
            "Us: workers ready",
            "Those that are handling records now.",
            "sum(rasid_ready{@}) or vector(0)",
            "none",
            {None: "red", 1: "green"},
        ),
        number(
            "Us: behind",
            "How far the slowest partition is behind. Up to a few seconds is no lag.",
            f"max({_BEHIND})",
            "s",
            {None: "green", 60: "orange", 300: "red"},
        ),
        number(
            "Crawler: records in",
            "If this falls while the workers are not behind, the crawler has slowed.",
            rate("rasid_input_records_total"),
            "rps",
        ),
        number(
            "Crawler: dead letters",
            "Records in this time range that could not be read.",
            "round(sum(increase(rasid_dead_letters_total{@}[$__range])))",
            "short",
            {None: "green", 1: "orange"},
        ),
        number(
            "Sources broken",
            "Those with an open incident whose cause is junk or damage.",
            _sources_with(BROKEN),
            "none",
            {None: "green", 1: "red"},
        ),
        number(
            "Sources changed",
            "Those with an open incident whose articles are whole, but unlike the past ones.",
            _sources_with(CHANGE),
            "none",
            {None: "green", 1: "orange"},
        ),
    ]


def _flow() -> list[Panel]:
    buckets = rate("rasid_latency_seconds_bucket", "le")
    return [
        lines(
            "Throughput",
            "Records read from each topic, and verdicts written.",
            "rps",
            {"in: {{topic}}": rate("rasid_input_records_total", "topic"), "verdicts": rate("rasid_verdicts_total")},
        ),
        lines(
            "Lag",
            "Records waiting. In an input they wait to be measured; in the internal topic, to be judged.",
            "short",
            {"{{topic}}": "sum by (topic) (max by (topic, partition) (rasid_lag_records{@}))"},
        ),
        lines(
            "Latency",
            "From a record's Kafka timestamp to its verdict.",
            "s",
            {"median": f"histogram_quantile(0.5, {buckets})", "99%": f"histogram_quantile(0.99, {buckets})"},
        ),
    ]


def _worst_sources() -> list[Panel]:
    def per_source(metric: str) -> str:
        return f"max by (source) ({metric}{{@}})"

    def total(status: str) -> str:
        return f"sum by (source) (increase(rasid_source_verdicts_total{{@{status}}}[$__range]))"

    def worst(name: str, measure: str, unit: str, beside: Column) -> list[Column]:
        top = f"topk({_ROWS}, {measure})"
        return [Column(name, top, unit), beside._replace(query=f"{beside.query} and on (source) {top}")]

    unusable, flags = total(', status="unusable"'), per_source("rasid_source_flag_ratio")
    pause = per_source("rasid_source_usual_pause_seconds")
    over_budget = f"({flags} > 0) / {per_source('rasid_source_false_alarm_budget_ratio')}"
    damaged = f"sum by (source) (increase(rasid_source_flag_reasons_total{{@, {DAMAGE}}}[$__range]))"
    volume, usual = per_source("rasid_source_volume_articles"), per_source("rasid_source_usual_volume_articles")
    return [
        sources(
            "Open incidents",
            "A source can have one for each cause. The console quotes the offending text.",
            [Column("open", "max by (source, cause) (rasid_source_incident{@})", "none")],
            "None",
        ),
        sources(
            "Most damage",
            "Flags for damage in this time range, such as a cut-off text or a wrong title, against all records.",
            worst(
                "share", f"({damaged} > 0) / {total('')}", "percentunit", Column("flags", f"round({damaged})", "short")
            ),
            "None",
        ),
        sources(
            "Most junk",
            "Unusable records in this time range, and their share of the source's records.",
            worst(
                "share",
                f"({unusable} > 0) / {total('')}",
                "percentunit",
                Column("records", f"round({unusable})", "short"),
            ),
            "None",
        ),
        sources(
            "Most flags",
            "The share of each source's recent scored articles that were flagged. Near 1 times its budget is normal.",
            worst("times budget", over_budget, "none", Column("flagged", flags, "percentunit")),
            "None",
        ),
        sources(
            "Longest silent",
            "Time without a new article, and that in the source's usual pauses, each counted as 20 minutes at least.",
            worst(
                "pauses", f"{silence('{@}')} / clamp_min({pause}, 1200)", "none", Column("silent", silence("{@}"), "s")
            ),
            "No rhythm is known yet",
        ),
        sources(
            "Largest drop in volume",
            "The share of its usual articles that a source has not sent, against the same hours of past weeks.",
            worst("missing", f"1 - {volume} / {usual} > 0", "percentunit", Column("usual", usual, "short")),
            "None",
        ),
    ]


def _causes() -> list[Panel]:
    return [
        stacked(
            lines(
                "Flags by reason",
                "A verdict can give several reasons.",
                "rps",
                {"{{reason}}": rate("rasid_flag_reasons_total", "reason")},
                12,
            )
        ),
        stacked(
            lines(
                "Verdicts by status",
                "Many duplicates mean a crawler that repeats itself; much warming, many new sources.",
                "rps",
                {"{{status}}": rate("rasid_verdicts_total", "status")},
                12,
            )
        ),
        lines(
            "Dead letters and losses",
            "Records that could not be read, and those that retention deleted first.",
            "rps",
            {
                "{{reason}}": rate("rasid_dead_letters_total", "reason"),
                "lost to retention": rate("rasid_lost_records_total"),
            },
            12,
        ),
        lines(
            "Incidents opened",
            "By cause. New boilerplate is only for your information.",
            "short",
            {"{{cause}}": 'sum by (cause) (increase(rasid_incidents_total{@, event="opened"}[$__rate_interval]))'},
            12,
        ),
    ]


def _subjects() -> list[Panel]:
    mixes = {
        "Topics": ("IPTC's Media Topics. Big news moves the mix in many sources at once.", "media_topic"),
        "Genres": ("A rise in lists or adverts can mean that a crawler has strayed.", "genre"),
        "Labels": ("The category model's labels.", "label"),
    }
    return [
        stacked(lines(title, about, "rps", {"{{" + label + "}}": rate(f"rasid_{label}s_total", label)}), shares=True)
        for title, (about, label) in mixes.items()
    ]


def _workers() -> list[Panel]:
    def events(metric: str) -> str:
        return f"sum(increase({metric}{{@}}[$__rate_interval]))"

    return [
        lines(
            "CPU",
            "A worker that stays near one core is full: add another.",
            "percentunit",
            {"{{instance}}": rate("process_cpu_seconds_total", "instance")},
            6,
        ),
        lines(
            "Memory",
            "It grows with the sources, until their windows are full.",
            "bytes",
            {"{{instance}}": "max by (instance) (process_resident_memory_bytes{@})"},
            6,
        ),
        lines(
            "Sources",
            "Past max_source_series, a source is counted under (other). Past max_sources, one is evicted.",
            "short",
            {
                "judged": "sum(rasid_sources{@})",
                "without series": "sum(rasid_sources_without_series{@})",
                "evicted": events("rasid_evicted_sources_total"),
            },
            6,
        ),
        lines(
            "Trouble with Kafka",
            "A rebalance is normal when a worker starts or stops.",
            "short",
            {
                "rebalances": events("rasid_rebalances_total"),
                "writes retried": events("rasid_write_retries_total"),
                "inputs missing": "sum(max by (topic) (rasid_missing_input{@}))",
                "logs truncated": events("rasid_log_truncations_total"),
                "workers stuck": "sum(1 - rasid_healthy{@})",
            },
            6,
        ),
    ]
