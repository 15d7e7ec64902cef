"""Prints the dashboard: python deploy/grafana/dashboard.py > deploy/grafana/inspector.json"""

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import (
    BigValueColorMode,
    BigValueGraphMode,
    BigValueTextMode,
    DataSourceRef,
)
from grafana_foundation_sdk.models.dashboard import Threshold, ThresholdsMode, VariableRefresh

SOURCE = DataSourceRef("prometheus", "${datasource}")
STATIONS = 'job="inspector", instance=~"$station"'
PER_STATION, PER_CAMERA = "{{instance}}", "{{instance}} {{camera}}"
JUDGED = 'verdict!="not_inspected"'


def series(name: str, *matchers: str) -> str:
    return f"{name}{{{', '.join((STATIONS, *matchers))}}}"


def rate(name: str, *matchers: str, by: str = "camera") -> str:
    return f"sum by (instance, {by}) (rate({series(name, *matchers)}[$__rate_interval]))"


def total(name: str, *matchers: str) -> str:
    """Per camera, over the dashboard's time range."""
    return f"sum by (instance, camera) (increase({series(name, *matchers)}[$__range]))"


def ratio(part: str, whole: str) -> str:
    """No value while the whole is zero: an idle line has no yield, good or bad."""
    return f"{part} / (({whole}) > 0)"


def query(expression: str, legend: str, ref: str = "A") -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(expression).legend_format(legend).ref_id(ref)


def figure(
    title: str, expression: str, legend: str, unit: str = "none", colours: tuple[str, ...] = ()
) -> stat.Panel:
    """`colours` are for below 1 and from 1 on."""
    steps = [Threshold(*step) for step in zip((None, 1), colours or ("text",), strict=False)]
    return (
        stat.Panel()
        .title(title)
        .datasource(SOURCE)
        .with_target(query(expression, legend).instant())
        .unit(unit)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
        .color_mode(BigValueColorMode.BACKGROUND if colours else BigValueColorMode.NONE)
        .graph_mode(BigValueGraphMode.NONE)
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .span(6)
        .height(4)
    )


def light(title: str, expression: str, legend: str = PER_STATION) -> stat.Panel:
    return figure(title, expression, legend, "bool_yes_no", ("red", "green"))


def graph(title: str, unit: str, lines: dict[str, str]) -> timeseries.Panel:
    """`lines` holds each query by its legend."""
    panel = timeseries.Panel().title(title).datasource(SOURCE).unit(unit).min(0).span(8).height(8)
    for number, (legend, expression) in enumerate(lines.items()):
        panel.with_target(query(expression, legend, chr(ord("A") + number)).range())
    return panel.legend(common.VizLegendOptions().show_legend(True))


def health() -> list[stat.Panel]:
    return [
        light("Daemon answers", series("up")),
        light("Camera delivers", series("inspector_camera_up"), PER_CAMERA),
        light("Broker connected", series("inspector_mqtt_connected")),
        light("Records are stored", f"1 - {series('inspector_store_failing')}"),
    ]


def quality() -> list[stat.Panel | timeseries.Panel]:
    frames, metres = "inspector_frames_total", "inspector_inspected_meters_total"
    inspected, missed = total(metres), total("inspector_missed_meters_total")
    passed = ratio(total(frames, 'verdict="pass"'), total(frames, JUDGED))
    per_km = "1000 * " + ratio(total("inspector_defects_total"), inspected)
    coverage = ratio(inspected, f"{inspected} + {missed}")
    shares = {
        f"{PER_CAMERA} {verdict}": ratio(rate(frames, f'verdict="{verdict}"'), rate(frames))
        for verdict in ("defect", "not_inspected")
    }
    return [
        figure("Yield of inspected frames", passed, PER_CAMERA, "percentunit"),
        figure("Defects per km", per_km, PER_CAMERA).description("Needs [line]."),
        figure("Coverage", coverage, PER_CAMERA, "percentunit").description(
            "Needs [line]. A gap of unknown length is not counted: see Open gaps."
        ),
        figure("Length inspected", inspected, PER_CAMERA, "lengthm").description("Needs [line]."),
        graph("Frames that did not pass", "percentunit", shares),
        graph("Alerts per minute", "none", {PER_CAMERA: f"60 * {rate('inspector_defects_total')}"}),
        graph("Open gaps", "none", {PER_CAMERA: series("inspector_gaps_open")}),
    ]


def speed() -> list[timeseries.Panel]:
    throughput = {
        PER_CAMERA: rate("inspector_frames_total"),
        f"{PER_CAMERA} dropped": rate("inspector_frames_dropped_total"),
    }
    buckets = rate("inspector_frame_latency_seconds_bucket", by="le")
    percentiles = {
        f"{PER_STATION} p{percent}": f"histogram_quantile({percent / 100}, {buckets})"
        for percent in (50, 95, 99)
    }
    stages = ratio(
        *(rate(f"inspector_stage_seconds_{end}", by="stage") for end in ("sum", "count"))
    )
    return [
        graph("Frames per second", "none", throughput),
        graph("Latency", "s", percentiles),
        graph("Mean time per stage", "s", {"{{instance}} {{stage}}": stages}),
    ]


def resources() -> list[timeseries.Panel]:
    space = {
        f"{PER_STATION} free disk": series("inspector_disk_free_bytes"),
        f"{PER_STATION} pictures": series("inspector_archive_bytes"),
        f"{PER_STATION} memory": series("process_resident_memory_bytes"),
    }
    return [
        graph(
            "Alerts awaiting the broker", "none", {PER_STATION: series("inspector_outbox_pending")}
        ),
        graph("Cores in use", "none", {PER_STATION: rate("process_cpu_seconds_total", by="job")}),
        graph("Disk and memory", "decbytes", space),
    ]


def build() -> str:
    stations = (
        dashboard.QueryVariable("station")
        .label("Station")
        .datasource(SOURCE)
        .query('label_values(up{job="inspector"}, instance)')
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .multi(True)
        .include_all(True)
        .all_value(".*")
    )
    board = (
        dashboard.Dashboard("Surface inspection")
        .uid("inspector")
        .time("now-1h", "now")
        .refresh("30s")
        .with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
        .with_variable(stations)
    )
    rows = {
        "Health": health,
        "Quality": quality,
        "Speed": speed,
        "Backlog and resources": resources,
    }
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels():
            board.with_panel(panel)
    built = board.build()
    for number, panel in enumerate(built.panels, 1):
        panel.id_val = number
    return JSONEncoder(sort_keys=True, indent=2).encode(built)


if __name__ == "__main__":
    print(build())
