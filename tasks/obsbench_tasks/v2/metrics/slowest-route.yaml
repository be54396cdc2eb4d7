# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A percentile from histogram buckets, for each route, over a stated past window.
tags: [medium]
# On the shop, for the scripted episodes that play it or its twin there.
scenarios: [slow-route]
vars:
  service: "{{ truth.entry_service }}"
  at: "{{ (truth.silent_failures[0].start + 1200) | floor_to(60) }}"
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
  logged:
    logql: >-
      quantile_over_time(0.95, {service_name="{{ service }}", log_type="access"}
      | regexp `"[A-Z]+ (?P<route>[a-z/]+).* rt=(?P<rt>[0-9.]+)` | unwrap rt [10m]) by (route)
    at: "{{ at }}"
    pick: 'map({route: (.labels.route | sub("/$"; "/{id}")), value}) | sort_by(-.value)'
  # Either source may put another route first where two are close.
  contenders: >-
    {{ (ranked | selectattr('value', 'ge', 0.97 * ranked[0].value) | map(attribute='labels.route') | list)
    + (logged | selectattr('value', 'ge', 0.97 * logged[0].value) | map(attribute='route') | list) }}
  mean:
    promql: >-
      sum(rate(http_request_duration_seconds_sum{service="{{ service }}", route="{{ ranked[0].labels.route }}"}[10m]))
      / sum(rate(http_request_duration_seconds_count{service="{{ service }}", route="{{ ranked[0].labels.route }}"}[10m]))
    at: "{{ at }}"
    pick: .[0].value
  readings: >-
    {{ (ranked | selectattr('labels.route', 'in', contenders) | map(attribute='value') | list)
    + (logged | selectattr('route', 'in', contenders) | map(attribute='value') | list) }}
fit:
  - ranked[0].labels.route == truth.silent_failures[0].details.route
  - mean < 0.9 * readings | min
checks:
  - same: {got: route, want: "{{ contenders[0] }}", also: "{{ contenders }}", weight: 0.5}
  - close: {got: p95, want: "{{ readings }}", within: 5%}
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
  from-access-log:
    steps:
      - logql: >-
          quantile_over_time(0.95, {service_name="$(service)", log_type="access"}
          | regexp `"[A-Z]+ (?P<path>[a-z/]+)` | pattern `<_> rt=<rt> <_>` | unwrap rt [10m]) by (path)
        at: $(at)
        keep: {worst: max_by(.value)}
    answer: {route: '$($worst.labels.path | sub("/$"; "/:id"))', p95: $($worst.value)}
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
