format: 1
tests: A small task for the test suite.
tags: [easy]
scenarios: [healthy]
vars:
  service: "{{ truth.entry_service }}"
prompt: How many requests did {{ service }} serve in the last hour?
answer:
  requests: count
facts:
  total:
    promql: sum(increase(http_requests_total{service="{{ service }}"}[1h]))
    pick: .[0].value
checks:
  - close: {got: requests, want: "{{ total }}", within: 1%}
solutions:
  increase:
    given: {window: 1h}
    steps:
      - promql: sum(increase(http_requests_total{service="$(service)"}[$(window)]))
        keep: {total: ".[0].value | round"}
    answer: {requests: $(total)}
mistakes:
  half-an-hour: {like: increase, given: {window: 30m}, fails: requests}
  per-second: {like: increase, answer: {requests: $($total / 3600)}}
