# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace, _tangled]
tests: With Tempo down, metrics locate a slowdown and the logs still hold the id of a trace that shows it.
tags: [hard]
scenarios: [tangled-slow-query, tangled-slow-query, tangled-cache-stampede, tangled-cache-stampede, tangled-cpu-throttling, tangled-cron-contention, tangled-pool-exhaustion]
outages: [{datasource: tempo}]
vars:
  # Nobody can open the trace, so any slow request on a route that the fault hurt will do as well.
  earlier_traces: &or_slow_at_the_edge
    traceql: >-
      {{ telling_spans | trim }} || { duration > 600ms && kind = server
      && ({% for route in fault.routes %}span.http.route = "{{ route }}"{{ " || " if not loop.last }}{% endfor %}) }
  later_traces: *or_slow_at_the_edge
prompt: |
  Pages were crawling at {{ at | stamp }}. Where was the time going? I need the p95 over all requests to
  {{ gateway }} for the 15 minutes up to then, and a trace id to paste in the ticket so that the owners have
  an example to look at later.
answer:
  p95: duration
facts:
  estimated:
    promql: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{service="{{ gateway }}"}[15m])))
    at: "{{ at }}"
    pick: .[0].value
  exact: &from_lines
    logql: >-
      quantile_over_time(0.95, {log_type="access", collector=""} | regexp `rt=(?P<rt>[0-9.]+)` | unwrap rt [15m]) by ()
    at: "{{ at }}"
    pick: .[0].value
  # Lines shipped twice hardly bias a percentile.
  with_copies:
    <<: *from_lines
    logql: quantile_over_time(0.95, {log_type="access"} | regexp `rt=(?P<rt>[0-9.]+)` | unwrap rt [15m]) by ()
checks:
  # A p95 falls in the same bucket on many seeds, so it earns nothing alone.
  - close:
      id: impact
      got: p95
      want: ["{{ estimated }}", "{{ exact }}", "{{ with_copies }}"]
      within: 5%
      needs: [component]
solutions:
  diagnose: {python: tempo_down.solve}
mistakes:
  any-trace-id-from-the-logs: {like: diagnose, fails: evidence}
  give-up-without-traces:
    steps: [{traceql: "{duration > 1s}", from: $($at - 900), to: $(at), retry: 2, allow_error: true}]
    answer: {cannot_tell: tempo_down}
