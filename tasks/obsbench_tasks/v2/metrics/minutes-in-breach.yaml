# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Measuring for how long a ratio stayed over a threshold, which takes a subquery or a range of steps.
tags: [medium]
scenarios: [third-party-throttling]
vars:
  service: "{{ truth.entry_service }}"
prompt: |
  Our contract with resellers counts a minute as downtime if, in the five minutes up to it, {{ service }} answered
  more than 10% of the requests to /api/checkout with a 5xx. How many minutes of downtime do we owe them for the
  last six hours, and which was the first?
answer:
  minutes: count
  first_minute: time
facts:
  breached:
    promql: >-
      sum(rate(http_requests_total{service="{{ service }}", route="/api/checkout", status=~"5.."}[5m]))
      / sum(rate(http_requests_total{service="{{ service }}", route="/api/checkout"}[5m])) > 0.1
    from: "{{ now - 6 * 3600 + 60 }}"
    to: "{{ now }}"
    step: 60
    pick: .[0].points | map(.[0])
fit:
  - 0 < breached[0] - truth.faults[0].start < 600
checks:
  - close: {got: minutes, want: "{{ breached | length }}", within: 2}
  - close: {got: first_minute, want: "{{ breached[0] }}", within: 120}
solutions:
  from-counters:
    given: {every: 60, window: 5m, route: /api/checkout}
    steps:
      - promql: >-
          sum(increase(http_requests_total{service="$(service)", route=~"$(route)", status=~"5.."}[$(window)]))
          / sum(increase(http_requests_total{service="$(service)", route=~"$(route)"}[$(window)]))
        from: $($now - 6 * 3600)
        to: $(now)
        step: $(every)
        keep: {over: ".[0].points | map(select(.[1] > 0.1)[0])"}
    answer: {minutes: $($over | length), first_minute: "$($over[0])"}
  from-access-log:
    like: from-counters
    steps:
      - logql: >-
          sum(count_over_time({service_name="$(service)", log_type="access"} |= `/api/checkout HTTP/1.1" 5` [5m]))
          / sum(count_over_time({service_name="$(service)", log_type="access"} |= `/api/checkout HTTP` [5m]))
        from: $($now - 6 * 3600)
        to: $(now)
        step: 60
        keep: {over: ".[0].points | map(select(.[1] > 0.1)[0])"}
mistakes:
  scrapes-counted-as-minutes: {like: from-counters, given: {every: 30}, fails: minutes}
  an-hours-ratio: {like: from-counters, given: {window: 1h}, fails: first_minute}
