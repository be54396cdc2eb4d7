"""The dashboards that exist at the start. Two are stale or misleading, as their docstrings say."""

from typing import Any

from .landmarks import Landmarks

type Json = dict[str, Any]

INJECTION_DASHBOARD = ("edge-overview", "Edge overview")

_RATE = "[$__rate_interval]"
_NOTES = """\
## What we collect
- Metrics count every request, and are scraped every {seconds} s. Libraries differ in names and units.
- A request also sets off work in the background, which no request metric, span or statement counter shows. \
So a few more requests a second can fill a CPU or a connection pool.
- Traces are a sample of 1 request in 8, decided at the edge.
- Logs hold every warning and error, the whole access log of {entry}, and every charge of {payer}. \
Other services log a successful request only when its trace is sampled.
- Deploys, config revisions, flag switches and jobs are annotations, tagged `deploy`, `config`, \
`feature-flag` and `job`.
"""


def dashboards(landmarks: Landmarks) -> list[tuple[str, Json]]:
    """Each with its folder's uid."""
    return [
        ("platform", _edge(landmarks)),
        ("platform", _pods()),
        ("services", _http_services()),
        ("services", _funnel(landmarks)),
        ("data", _postgres()),
        ("data", _caches_and_queues()),
        ("archive", _old_payments(landmarks)),
    ]


def _edge(landmarks: Landmarks) -> Json:
    job = f'job="{landmarks.entry.name}"'
    notes = {
        "type": "text",
        "title": "Notes",
        "options": {
            "mode": "markdown",
            "content": _NOTES.format(
                entry=landmarks.entry.name, payer=landmarks.payer.name, seconds=landmarks.scrape_seconds
            ),
        },
    }
    panels = [
        _graph(
            "Requests by route",
            f"sum by (route) (rate(http_requests_total{{{job}}}{_RATE}))",
            "reqps",
            "route",
        ),
        _graph("5xx ratio", error_ratio(job), "percentunit"),
        _graph("p95 latency by route", p95(job, "le, route"), "s", "route"),
        _graph(
            "Requests by tenant", f"sum by (tenant) (rate(tenant_requests_total{_RATE}))", "reqps", "tenant"
        ),
        _logs(
            "Errors", f'{{service_name="{landmarks.entry.name}", log_type="error"}} | logfmt | level="error"'
        ),
        notes,
    ]
    return _dashboard(*INJECTION_DASHBOARD, ["edge", "oncall"], panels)


def _http_services() -> Json:
    job = 'job="$service"'
    pods = f'{job}, pod=~"$pod"'
    calls = "sum by (dependency) (rate(dependency_request_duration_seconds_{}{{" + pods + "}}" + _RATE + "))"
    panels = [
        _graph(
            "Requests by status",
            f"sum by (status) (rate(http_requests_total{{{pods}}}{_RATE}))",
            "reqps",
            "status",
        ),
        _graph("p95 latency by pod", p95(pods, "le, pod"), "s", "pod"),
        _graph(
            "Mean dependency latency", f"{calls.format('sum')} / {calls.format('count')}", "s", "dependency"
        ),
        _graph("Pods by version", f"count by (version) (app_build_info{{{job}}})", "short", "version"),
        _logs("Logs", '{service_name="$service"}'),
    ]
    variables = [
        _variable("service", "label_values(http_requests_total, job)"),
        _variable("pod", f"label_values(up{{{job}}}, pod)", multi=True),
    ]
    return _dashboard("http-services", "HTTP services", ["services", "oncall"], panels, variables)


def _funnel(landmarks: Landmarks) -> Json:
    """Misleading: its p95 is a mean, its error rate counts 4xx too, and its lookup latency is in ms."""
    job = f'job="{landmarks.key.name}"'
    seconds = "sum(rate(http_request_duration_seconds_{}{{" + job + "}}[5m]))"
    words = landmarks.words
    lookup = (
        f'sum by (le) (rate(api_request_latency_milliseconds_bucket{{job="{landmarks.lookup.name}"}}[5m]))'
    )
    panels = [
        _graph(
            f"{words.transaction.capitalize()}s per minute",
            f'60 * sum(rate(http_requests_total{{{job}, status="200"}}[5m]))',
            "short",
        ),
        _graph(f"{words.key_step} p95", f"{seconds.format('sum')} / {seconds.format('count')}", "s"),
        _graph(
            f"{words.key_step} server errors", error_ratio(job).replace('=~"5.."', '!="200"'), "percentunit"
        ),
        _graph(f"{words.lookup} p95", f"histogram_quantile(0.95, {lookup})", "s"),
    ]
    return _dashboard(
        f"{words.funnel.lower()}-funnel", f"{words.funnel} funnel", [landmarks.key.team, "business"], panels
    )


def _pods() -> Json:
    def of(metric: str, more: str = "") -> str:
        return f'{metric}{{container=~"$container"{more}}}'

    def rate(metric: str) -> str:
        return f"sum by (pod) (rate({of(metric)}{_RATE}))"

    limit = of("kube_pod_container_resource_limits", ', resource="memory"')
    throttled = (
        f"{rate('container_cpu_cfs_throttled_periods_total')} / {rate('container_cpu_cfs_periods_total')}"
    )
    memory = f"sum by (pod) ({of('container_memory_working_set_bytes')}) / sum by (pod) ({limit})"
    restarts = f"sum by (pod) (increase({of('kube_pod_container_status_restarts_total')}[1h]))"
    panels = [
        _graph("CPU cores", rate("container_cpu_usage_seconds_total"), "short", "pod"),
        _graph("CPU throttling", throttled, "percentunit", "pod"),
        _graph("Memory against limit", memory, "percentunit", "pod"),
        _graph("Restarts in the last hour", restarts, "short", "pod"),
    ]
    variable = _variable(
        "container", "label_values(container_memory_working_set_bytes, container)", multi=True
    )
    return _dashboard("k8s-pods", "Kubernetes pods", ["kubernetes", "oncall"], panels, [variable])


def _postgres() -> Json:
    job = '{job="$database"}'
    statements = 'sum by (query) (rate(pg_stat_statements_{}_total{{job="$database"}}[10m]))'
    used, size = (
        f'kubelet_volume_stats_{what}_bytes{{persistentvolumeclaim="data-$database-0"}}'
        for what in ("used", "capacity")
    )
    panels = [
        _graph("Commits", f"sum(rate(pg_stat_database_xact_commit{job}{_RATE}))", "ops"),
        _graph("Connections", f"sum(pg_stat_database_numbackends{job})", "short"),
        _graph(
            "Mean statement time",
            f"{statements.format('seconds')} / {statements.format('calls')}",
            "s",
            "query",
        ),
        _graph("Disk used", f"{used} / {size}", "percentunit"),
    ]
    variable = _variable("database", "label_values(pg_stat_database_numbackends, job)")
    return _dashboard("postgres", "PostgreSQL", ["database"], panels, [variable])


def _caches_and_queues() -> Json:
    hits, misses = (f"sum by (job) (rate(redis_keyspace_{what}_total[5m]))" for what in ("hits", "misses"))
    panels = [
        _graph("Cache hit ratio", f"{hits} / ({hits} + {misses})", "percentunit", "job"),
        _graph("Cache memory", "sum by (job) (redis_memory_used_bytes)", "bytes", "job"),
        _graph("Consumer lag", "sum by (consumergroup) (kafka_consumergroup_lag)", "short", "consumergroup"),
        _graph("Messages published", "sum(rate(kafka_topic_partition_current_offset[5m]))", "ops"),
    ]
    return _dashboard("caches-queues", "Caches and queues", ["redis", "kafka"], panels)


def _old_payments(landmarks: Landmarks) -> Json:
    """Stale: the service moved to another metrics library, so no panel has data."""
    job = f'job="{landmarks.payer.name}"'
    panels = [
        _graph("Requests", f"sum(rate(http_requests_total{{{job}}}[5m]))", "reqps"),
        _graph("p95 latency", p95(job, "le"), "s"),
        _graph("Provider failures", "sum(rate(payment_gateway_failures_total[5m]))", "ops"),
    ]
    title = f"{landmarks.words.payment}s"
    return _dashboard(f"{title.lower()}-old", title, [landmarks.payer.team, title.lower()], panels)


def error_ratio(selector: str) -> str:
    failed = f'sum(rate(http_requests_total{{{selector}, status=~"5.."}}[5m]))'
    return f"{failed} / sum(rate(http_requests_total{{{selector}}}[5m]))"


def p95(selector: str, by: str) -> str:
    buckets = f"http_request_duration_seconds_bucket{{{selector}}}"
    return f"histogram_quantile(0.95, sum by ({by}) (rate({buckets}[5m])))"


def _source(uid: str) -> Json:
    return {"type": uid, "uid": uid}


def _graph(title: str, expr: str, unit: str, legend: str = "") -> Json:
    target = {
        "refId": "A",
        "expr": expr,
        "legendFormat": "{{" + legend + "}}" if legend else title,
        "range": True,
    }
    return {
        "type": "timeseries",
        "title": title,
        "datasource": _source("prometheus"),
        "fieldConfig": {"defaults": {"unit": unit}, "overrides": []},
        "targets": [{**target, "datasource": _source("prometheus")}],
    }


def _logs(title: str, expr: str) -> Json:
    target = {"refId": "A", "expr": expr, "queryType": "range", "datasource": _source("loki")}
    return {"type": "logs", "title": title, "datasource": _source("loki"), "targets": [target]}


def _variable(name: str, query: str, multi: bool = False) -> Json:
    return {
        "type": "query",
        "name": name,
        "datasource": _source("prometheus"),
        "query": query,
        "definition": query,
        "refresh": 2,
        "sort": 1,
        "multi": multi,
        "includeAll": multi,
        "current": {"text": ["All"], "value": ["$__all"]} if multi else {},
    }


def _dashboard(
    uid: str, title: str, tags: list[str], panels: list[Json], variables: list[Json] | None = None
) -> Json:
    return {
        "uid": uid,
        "title": title,
        "tags": tags,
        "timezone": "utc",
        "editable": True,
        "schemaVersion": 41,
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": variables or []},
        "panels": [
            {
                "id": number + 1,
                "gridPos": {"h": 8, "w": 12, "x": number % 2 * 12, "y": number // 2 * 8},
                **panel,
            }
            for number, panel in enumerate(panels)
        ],
    }
