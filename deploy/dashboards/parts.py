"""What both dashboards are made of.

In a query, `{@}` stands for the chosen release's series and `{@source}` for the chosen source's.
"""

from collections.abc import Mapping, Sequence
from itertools import count
from string import ascii_uppercase
from typing import NamedTuple, get_args

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from rasid.records import DamageCode

Panel = stat.Panel | statetimeline.Panel | table.Panel | timeseries.Panel

_DATA = options.DataSourceRef("prometheus", "${datasource}")
_RELEASE = 'namespace="$namespace", job="$job"'
# A source's name is untrusted. Grafana's default format lets a double quote end the string, so it goes in as an
# escaped pattern between backticks, which the worker keeps out of the label.
_SOURCE = _RELEASE + ", source=~`${source:regex}`"
SOURCE_UID = "rasid-source"
_SCRAPE_SECONDS = 60  # Prometheus's default interval
_SOURCE_URL = (
    f"/d/{SOURCE_UID}?${{__url_time_range}}&${{datasource:queryparam}}&${{namespace:queryparam}}&${{job:queryparam}}"
    "&var-source=${__data.fields.source:percentencode}"
)

# The chart replaces this with its `console.url`.
CONSOLE = "http://localhost:6067"
_ROW_IN_CONSOLE = f"{CONSOLE}/incident?source=${{__data.fields.source:percentencode}}"

BROKEN = 'cause!~"shift|style|vocabulary|boilerplate"'
CHANGE = 'cause=~"shift|style|vocabulary"'
DAMAGE = f'reason=~"{"|".join(get_args(DamageCode))}"'


class Column(NamedTuple):
    """A table's column of numbers."""

    name: str
    query: str
    unit: str


def rate(metric: str, by: str = "", selector: str = "{@}") -> str:
    """A counter's rate over all workers."""
    return f"sum{f' by ({by}) ' if by else ''}(rate({metric}{selector}[$__rate_interval]))"


def silence(selector: str) -> str:
    """Each source's time without a new article, up to where the slowest partition has got to."""
    return (
        "clamp_min(scalar(min(rasid_caught_up_timestamp_seconds{@}))"
        f" - max by (source) (rasid_source_last_article_timestamp_seconds{selector}), 0)"
    )


def number(
    title: str, about: str, query: str, unit: str, steps: Mapping[float | None, str] | None = None
) -> stat.Panel:
    """One value, at the end of the time range. `steps` gives the colour from each value upwards."""
    colours = [model.Threshold(value, colour) for value, colour in (steps or {None: "text"}).items()]
    return (
        _panel(stat.Panel(), title, about, 4, 4)
        .with_target(_query(query).instant())
        .unit(unit)
        .graph_mode(options.BigValueGraphMode.NONE)
        .color_mode(options.BigValueColorMode.VALUE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(colours))
    )


def lines(title: str, about: str, unit: str, queries: Mapping[str, str], width: int = 8) -> timeseries.Panel:
    """A graph. `queries` maps each legend to its query."""
    panel = _panel(timeseries.Panel(), title, about, width, 8).unit(unit).axis_soft_min(0)
    for letter, (legend, query) in zip(ascii_uppercase, queries.items(), strict=False):
        panel.with_target(_query(query, letter).range().legend_format(legend))
    return panel.legend(_legend()).tooltip(
        common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI).sort(options.SortOrder.DESCENDING)
    )


def stacked(panel: timeseries.Panel, *, shares: bool = False) -> timeseries.Panel:
    """The graph with its series on top of one another, as they are or as shares of their sum."""
    mode = options.StackingMode.PERCENT if shares else options.StackingMode.NORMAL
    return panel.stacking(common.StackingConfig().mode(mode)).fill_opacity(60).line_width(0)


def incidents(about: str, legend: str, by: str, selector: str, height: int) -> statetimeline.Panel:
    """A bar for as long as each incident was open, however briefly. `selector` lacks its closing brace."""
    levels = {1: 'cause="boilerplate"', 2: CHANGE, 3: BROKEN}
    query = " or ".join(
        f"max by ({by}) (max_over_time(rasid_source_incident{selector}, {causes}}}[$__rate_interval])"
        f" or group by ({by}) (rasid_source_incident_opened_timestamp_seconds{selector}, {causes}}}"
        f" > time() - $__interval_ms / 1000 - {_SCRAPE_SECONDS})) * {level}"
        for level, causes in levels.items()
    )
    looks = {"1": ("boilerplate", "blue"), "2": ("changed", "orange"), "3": ("broken", "red")}
    kinds = {level: model.ValueMappingResult(*look) for level, look in looks.items()}
    return (
        _panel(statetimeline.Panel(), "Incidents", about, 24, height)
        .with_target(_query(query).range().legend_format(legend))
        .mappings([model.ValueMap(kinds)])
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC))
        .merge_values(True)
        .per_page(12)
        .fill_opacity(80)
        .legend(_legend())
        .no_value("None in this time")
    )


def sources(title: str, about: str, columns: Sequence[Column], empty: str) -> table.Panel:
    """A table, largest first by its first column, in which each source links to its dashboard and the console."""
    panel = _panel(table.Panel(), title, about, 8, 9).no_value(empty)
    names = {}
    for letter, column in zip(ascii_uppercase, columns, strict=False):
        panel.with_target(_query(column.query, letter).instant().format(PromQueryFormat.TABLE))
        panel.override_by_name(column.name, [model.DynamicConfigValue("unit", column.unit)])
        names[f"Value #{letter}"] = column.name
    tidy = {"excludeByName": {"Time": True}, "renameByName": names}
    targets = {"Its dashboard": _SOURCE_URL, "Its articles, in the console": _ROW_IN_CONSOLE}
    link = model.DynamicConfigValue("links", [{"title": title, "url": url} for title, url in targets.items()])
    return (
        panel.with_transformation(model.DataTransformerConfig("merge", options={}))
        .with_transformation(model.DataTransformerConfig("organize", options=tidy))
        .override_by_name("source", [link])
        .sort_by([common.TableSortByFieldState().display_name(columns[0].name).desc(True)])
    )


def choice(name: str, label: str, series: str) -> dashboard.QueryVariable:
    """A variable that takes one value of the label `name`."""
    query = f"label_values({_select(series)}, {name})"
    return (
        dashboard.QueryVariable(name)
        .label(label)
        .datasource(_DATA)
        .query(query)
        .definition(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def board(
    uid: str, title: str, console_page: str, rows: Mapping[str, Sequence[Panel]], *variables: dashboard.QueryVariable
) -> model.Dashboard:
    """A dashboard with a choice of release and links to the other one and to a page of the console."""
    other = dashboard.DashboardLink("Rasid").type(model.DashboardLinkType.DASHBOARDS).tags(["rasid"])
    built = (
        dashboard.Dashboard(title)
        .uid(uid)
        .tags(["rasid"])
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(other.include_vars(True).keep_time(True))
        .link(dashboard.DashboardLink("Console").type(model.DashboardLinkType.LINK).url(CONSOLE + console_page))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(choice("namespace", "Namespace", "rasid_build_info"))
        .with_variable(choice("job", "Release", 'rasid_build_info{namespace="$namespace"}'))
    )
    for variable in variables:
        built.with_variable(variable)
    ids = count(1)
    for question, panels in rows.items():
        built.with_row(dashboard.Row(question).id(next(ids)))
        for panel in panels:
            built.with_panel(panel.id(next(ids)))
    return built.build()


def _panel[P: (stat.Panel, statetimeline.Panel, table.Panel, timeseries.Panel)](
    panel: P, title: str, about: str, width: int, height: int
) -> P:
    return panel.title(title).description(about).datasource(_DATA).span(width).height(height)


def _query(query: str, letter: str = "A") -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id(letter).datasource(_DATA).expr(_select(query))


def _select(query: str) -> str:
    return query.replace("{@source", "{" + _SOURCE).replace("{@", "{" + _RELEASE)


def _legend() -> common.VizLegendOptions:
    legend = common.VizLegendOptions().show_legend(True).display_mode(options.LegendDisplayMode.LIST)
    return legend.placement(options.LegendPlacement.BOTTOM)
