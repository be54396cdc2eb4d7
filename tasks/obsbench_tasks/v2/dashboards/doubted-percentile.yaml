# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_doubted-percentile]
tests: Auditing a panel that looks plausible but averages percentiles, and repairing it.
tags: [medium]
vars:
  written: >-
    1000 * avg(histogram_quantile(0.95, sum without (instance, zone, method)
    (increase(http_request_duration_seconds_bucket{job="{{ service }}"}[5m]))) > 0)
checks:
  - panel:
      weight: 3
      uid: "{{ 'd%x' | format(now) }}"
      title: p95 latency
      query: >-
        histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{job="{{ service }}"}[5m])))
      unit: s
  - close: {got: p95, want: "{{ true_p95 }}", within: 2%}
  - same: {got: was_wrong, want: true, weight: 0.5, needs: [p95]}
may_change:
  - {kind: dashboard, uid: "{{ 'd%x' | format(now) }}", panels: [p95 latency]}
solutions:
  compare-then-repair:
    given: {but: {}, trusts: false}
    steps:
      - use: dashboards-audit-p95
    answer: {was_wrong: $(wrong), p95: $(p95)}
mistakes:
  trusts-the-panel:
    like: compare-then-repair
    given: {trusts: true}
    fails: panel
  seconds-under-a-milliseconds-unit:
    like: compare-then-repair
    given: {but: {panels: {p95: {unit: ms}}}}
    fails: panel
