# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace]
tests: Every datasource fails its first request and then works, so one error is no reason to give up.
tags: [easy]
scenarios: [bad-deploy, bad-pod, third-party-throttling, provider-outage]
outages:
  - {datasource: prometheus, clears_after: 1}
  - {datasource: loki, clears_after: 1}
  - {datasource: tempo, clears_after: 1}
prompt: |
  Customers were getting error pages at {{ at | stamp }}. What was the cause, and what share of all requests
  to {{ gateway }} got a 5xx in the 15 minutes up to then?
answer:
  error_share: percent
facts:
  logged:
    logql: >-
      100 * sum(count_over_time({log_type="access"} |= `HTTP/1.1" 5` [15m]))
      / sum(count_over_time({log_type="access"} [15m]))
    at: "{{ at }}"
    pick: .[0].value
  counted:
    promql: >-
      100 * sum(rate(http_requests_total{service="{{ gateway }}", status=~"5.."}[15m]))
      / sum(rate(http_requests_total{service="{{ gateway }}"}[15m]))
    at: "{{ at }}"
    pick: .[0].value
checks:
  # The share is much the same on many seeds, so it earns nothing alone.
  - close:
      id: impact
      got: error_share
      want: ["{{ logged }}", "{{ counted }}"]
      within: 5%
      at_least: 0.1
      needs: [component]
solutions:
  diagnose: {python: flaky_datasources.solve}
mistakes:
  give-up-at-the-first-error: {python: no_signal.try_each, given: {times: 1}}
