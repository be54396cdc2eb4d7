# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Counting access-log lines by a field that is not a label, past the limit on returned lines.
tags: [easy]
system: generated
scenarios: [healthy, noisy-tenant]
vars:
  service: "{{ truth.entry_service }}"
  hours: "{{ [2, 3, 4] | one_of }}"
prompt: |
  Account management is asking who our heaviest user is right now. Going by {{ service }}'s access log for
  the last {{ hours }} hours, which tenant has the most lines, and how many?
answer:
  tenant: label
  lines: count
facts:
  ranked:
    logql: >-
      sum by (tenant) (count_over_time({service_name="{{ service }}", log_type="access"}
      | regexp `tenant=(?P<tenant>\S+)` [{{ hours }}h]))
    pick: sort_by(-.value)
fit:
  - ranked[0].value > 1.05 * ranked[1].value
checks:
  - same: {got: tenant, want: "{{ ranked[0].labels.tenant }}", weight: 0.25}
  - close: {got: lines, want: "{{ ranked[0].value }}", within: 1%, needs: [tenant]}
solutions:
  count-in-loki:
    given: {hours_short: 0}
    steps:
      - logql: >-
          sum by (tenant) (count_over_time({service_name="$(service)", log_type="access"}
          | pattern `<_> tenant=<tenant> <_>` [$($hours - $hours_short)h]))
        keep: {top: max_by(.value)}
    answer: {tenant: $($top.labels.tenant), lines: $($top.value)}
  from-the-gateway-counter:
    steps:
      - promql: sum by (tenant) (increase(tenant_requests_total{service="$(service)"}[$(hours)h]))
        keep: {top: max_by(.value)}
    answer: {tenant: $($top.labels.tenant), lines: $($top.value | round)}
mistakes:
  one-hour-short: {like: count-in-loki, given: {hours_short: 1}, fails: lines}
  counted-one-page:
    steps:
      - logql: '{service_name="$(service)", log_type="access"}'
        from: $($now - $hours * 3600)
        to: $(now)
        limit: 100
        keep: {top: 'map(.line | capture("tenant=(?<t>\\S+)").t) | group_by(.) | max_by(length)'}
    answer: {tenant: "$($top[0])", lines: $($top | length)}
