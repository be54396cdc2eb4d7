format: 1
tests: A percentile from histogram buckets, for each route, over a stated past window.
tags: [medium]
scenarios: [slow-query, slow-canary, cpu-throttling]
vars:
  service: "{{ truth.entry_service }}"
  at: "{{ truth.faults[0].peak | floor_to(60) }}"
prompt: |
  People say {{ service }} dragged around {{ at | stamp }}. Which of its routes had the worst p95 latency
  in the ten minutes up to then, and how bad was it?
answer:
  route: route
  p95: duration
facts:
  ranked:
    promql: >-
      histogram_quantile(0.95, sum by (route, le)
      (rate(http_request_duration_seconds_bucket{service="{{ service }}"}[10m])))
    at: "{{ at }}"
    pick: map(select(.value)) | sort_by(-.value)
  # The access log has each request's exact time, where the histogram interpolates within a bucket.
  exact:
    logql: >-
      quantile_over_time(0.95, {service_name="{{ service }}", log_type="access"}
      |~ `"[A-Z]+ {{ ranked[0].labels.route | replace("{id}", "[^/ ]+") | replace("{sku}", "[^/ ]+") }}[ ?]`
      | regexp `rt=(?P<rt>[0-9.]+)` | unwrap rt [10m]) by ()
    at: "{{ at }}"
    pick: .[0].value
  mean:
    promql: >-
      sum(rate(http_request_duration_seconds_sum{service="{{ service }}", route="{{ ranked[0].labels.route }}"}[10m]))
      / sum(rate(http_request_duration_seconds_count{service="{{ service }}", route="{{ ranked[0].labels.route }}"}[10m]))
    at: "{{ at }}"
    pick: .[0].value
fit:
  - ranked[0].value > 1.25 * ranked[1].value
  - ranked[0].labels.route in truth.faults[0].routes
  - exact and mean < 0.9 * [exact, ranked[0].value] | min
checks:
  - same: {got: route, want: "{{ ranked[0].labels.route }}"}
  - close: {got: p95, want: ["{{ ranked[0].value }}", "{{ exact }}"], within: 5%, needs: [route]}
solutions:
  from-histogram:
    given: {window: 10m}
    steps:
      - promql: >-
          histogram_quantile(0.95, sum by (route, le)
          (rate(http_request_duration_seconds_bucket{service="$(service)"}[$(window)])))
        at: $(at)
        keep: {worst: max_by(.value)}
    answer: {route: $($worst.labels.route), p95: $($worst.value)}
mistakes:
  mean-for-p95:
    like: from-histogram
    then:
      - promql: >-
          sum(rate(http_request_duration_seconds_sum{service="$(service)", route="$($worst.labels.route)"}[10m]))
          / sum(rate(http_request_duration_seconds_count{service="$(service)", route="$($worst.labels.route)"}[10m]))
        at: $(at)
        keep: {mean: ".[0].value"}
    answer: {p95: $(mean)}
    fails: p95
  milliseconds-for-seconds:
    like: from-histogram
    answer: {p95: $($worst.value * 1000)}
