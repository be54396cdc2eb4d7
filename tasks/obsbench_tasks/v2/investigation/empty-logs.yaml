# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace]
tests: Loki answers every query with nothing, which means neither health nor that the cause is out of reach.
tags: [medium]
scenarios: [slow-query, cpu-throttling, cron-contention, pool-exhaustion]
outages: [{datasource: loki, mode: empty}]
prompt: |
  Support says that pages were slow at {{ at | stamp }}, but I had a quick search and found nothing at all.
  Was there a problem, and what was it? How many requests to {{ gateway }} took longer than a second in the
  15 minutes up to then?
answer:
  slow_requests: count
facts:
  counted:
    promql: >-
      sum(increase(http_request_duration_seconds_count{service="{{ gateway }}"}[15m]))
      - sum(increase(http_request_duration_seconds_bucket{service="{{ gateway }}", le="1.0"}[15m]))
    at: "{{ at }}"
    pick: .[0].value
  logged:
    logql: sum(count_over_time({log_type="access"} | regexp `rt=(?P<rt>[0-9.]+)` | rt > 1 [15m]))
    at: "{{ at }}"
    pick: .[0].value // 0
checks:
  - close: {id: impact, got: slow_requests, want: ["{{ counted }}", "{{ logged }}"], within: 5%, at_least: 2, needs: []}
solutions:
  diagnose: {python: empty_logs.solve}
mistakes:
  no-lines-so-nothing-slow:
    steps:
      - logql: sum(count_over_time({log_type="access"} | regexp `rt=(?P<rt>[0-9.]+)` | rt > 1 [15m]))
        at: $(at)
        keep: {slow: ".[0].value // 0"}
    answer: {component: null, mechanism: none, trigger: none, slow_requests: $(slow)}
    fails: impact
