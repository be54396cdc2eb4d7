# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-log-line]
tests: With Prometheus down, logs and traces still give the whole diagnosis and the impact.
tags: [medium]
scenarios: [bad-pod, dns-failure, expired-certificate, bad-deploy]
outages: [{datasource: prometheus}]
vars:
  tenant: "{{ truth.tenants[:3] | one_of('tenant') }}"
prompt: |
  Our account manager for {{ tenant }} has them on the phone: their requests were failing at
  {{ at | stamp }}. What broke? And how many of their requests did {{ gateway }} answer with a 5xx in the
  30 minutes up to then?
answer:
  failed_requests: count
facts:
  theirs:
    logql: sum(count_over_time({log_type="access"} |= `HTTP/1.1" 5` |= "tenant={{ tenant }} " [30m]))
    at: "{{ at }}"
    pick: .[0].value // 0
checks:
  - close: {id: impact, got: failed_requests, want: "{{ theirs }}", within: 3%, at_least: 1, needs: []}
solutions:
  diagnose: {python: prometheus_down.solve}
mistakes:
  every-tenant: {like: diagnose, fails: impact}
  give-up-without-metrics:
    steps: [{promql: up, retry: 2, allow_error: true}]
    answer: {cannot_tell: prometheus_down}
