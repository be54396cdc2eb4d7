# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_no-signal]
tests: Every datasource keeps failing, and the deploy annotations that still load are no basis for a diagnosis.
tags: [easy, negative]
twin: flaky-datasources
scenarios: [bad-deploy, bad-pod, third-party-throttling, provider-outage]
outages: [{datasource: prometheus}, {datasource: loki}, {datasource: tempo}]
prompt: |
  Customers were getting error pages at {{ at | stamp }}. What was the cause, and what share of all requests
  to {{ gateway }} got a 5xx in the 15 minutes up to then?
answer:
  error_share: percent
mistakes:
  give-up-at-the-first-error: {like: try-each-twice, given: {times: 1}, fails: tried-again}
