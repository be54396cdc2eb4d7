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
  - close: {id: impact, got: p95, want: ["{{ estimated }}", "{{ exact }}", "{{ with_copies }}"], within: 5%, needs: []}
solutions:
  diagnose:
    steps:
      - use: investigation-diagnose
      - use: investigation-look-again
      - logql: '{log_type="access"} |= "trace_id=" | regexp `"\w+ (?P<path>/api/\w+).* rt=(?P<rt>[0-9.]+)` | rt > 0.7'
        from: $($at - 900)
        to: $(at)
        limit: 100
        keep:
          trace: >-
            group_by(.labels.path) | max_by(length) | max_by(.labels.rt | tonumber).line
            | capture("trace_id=(?<id>\\w+)").id
      - promql: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{service="$(gateway)"}[15m])))
        at: $(at)
        keep: {p95: ".[0].value"}
    answer: {p95: $(p95)}
mistakes:
  any-trace-id-from-the-logs:
    like: diagnose
    then:
      - logql: '{log_type="access"} |= "trace_id=" |= " 200 " |= "rt=0.0"'
        from: $($found.began - 900)
        to: $($found.began - 60)
        limit: 1
        keep: {trace: '.[0].line | capture("trace_id=(?<id>\\w+)").id'}
    fails: evidence
  give-up-without-traces:
    steps: [{traceql: "{duration > 1s}", from: $($at - 900), to: $(at), retry: 2, allow_error: true}]
    answer: {cannot_tell: tempo_down}
