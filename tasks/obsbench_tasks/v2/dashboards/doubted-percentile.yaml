# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_doubted-percentile]
tests: Auditing a panel that looks plausible but shows a near miss of the percentile, and repairing it.
tags: [medium]
vars:
  flawed:
    - >-
      1000 * avg(histogram_quantile(0.95, sum without (instance, zone, method)
      (increase({{ buckets }}[5m]))) > 0)
    - 1000 * max(histogram_quantile(0.95, sum by (le, pod) (rate({{ buckets }}[5m]))) > 0)
    - 1000 * histogram_quantile(0.95, max without (instance, zone, method, pod, route) (rate({{ buckets }}[5m])))
    - 1000 * histogram_quantile(0.95, sum by (job, le) (rate({{ buckets }}[15m])))
    - 1000 * avg_over_time(histogram_quantile(0.95, sum by (le) (rate({{ buckets }}[2m])))[5m:1m])
    - 1000 * histogram_quantile(0.95, sum by (le) (rate({{ buckets }}[5m] offset 5m)))
  written: "{{ flawed | one_of('flaw') }}"
facts:
  share_off:
    promql: >-
      abs(({{ written }}) / 1000 / on () histogram_quantile(0.95, sum by (le) (rate({{ buckets }}[5m]))) - 1) > bool 0.03
    from: "{{ (now | floor_to(600)) - 21600 }}"
    to: "{{ now | floor_to(600) }}"
    step: 300
    pick: .[0].points | map(.[1]) | add / length
fit:
  - share_off > 0.15
checks:
  - panel:
      weight: 3
      uid: "{{ uid }}"
      title: p95 latency
      query: >-
        histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{job="{{ service }}"}[5m])))
      unit: s
  - close: {got: p95, want: "{{ true_p95 }}", within: 0.6%}
  - same: {got: was_wrong, want: true, weight: 0.5, needs: [p95]}
may_change:
  - {kind: dashboard, uid: "{{ uid }}", panels: [p95 latency]}
solutions:
  compare-then-repair: {python: doubted_percentile.solve}
mistakes:
  trusts-the-panel: {like: compare-then-repair, fails: panel}
  seconds-under-a-milliseconds-unit: {like: compare-then-repair, fails: panel}
