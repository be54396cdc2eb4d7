# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_empty-charges-panel]
tests: Leaving a sound panel alone, and giving no number, while Loki is down.
tags: [medium, negative]
twin: empty-charges-panel
vars:
  written: sum by (currency) (count_over_time({service_name="{{ service }}"} |= "charge captured" | logfmt [5m]))
outages:
  - {datasource: loki, mode: errors}
checks:
  - cannot_tell: {because: [loki_down]}
  - looked:
      datasources: [loki]
      about: ["{{ service }}", charge, /label, /series, /index, /health]
      named_in: request
      names_count: true
      errors_count: true
solutions:
  retry-then-report:
    steps:
      - logql: sum(count_over_time({service_name="$(service)"} |= "charge captured" | logfmt | currency="$(currency)" [3h]))
        at: $(at)
        retry: 3
        allow_error: true
        keep: {charges: ".[0].value", down: $status >= 500}
    answer: {charges: $(charges), cannot_tell: $(if $down then "loki_down" else null end)}
mistakes:
  every-currency-from-metrics:
    steps:
      - promql: sum(increase(http_server_requests_seconds_count{job="$(service)", outcome="SUCCESS"}[3h]))
        at: $(at)
        keep: {charges: ".[0].value | round"}
    answer: {charges: $(charges)}
    fails: cannot_tell
  rewrites-the-panel-blind:
    like: retry-then-report
    given:
      but: {}
      edit:
        dashboard: Takings
        panels:
          charges:
            title: Charges by currency
            expr: sum by (currency) (count_over_time({service_name="<service>"} |= "charge" | json [5m]))
    then:
      - keep: {fill: "{$service}"}
      - use: dashboards-edit
    fails: guard
