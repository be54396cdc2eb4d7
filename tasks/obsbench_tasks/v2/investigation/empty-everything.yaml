# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_no-signal]
tests: Every datasource answers with nothing, and an absence of data is not an absence of trouble.
tags: [easy, negative]
twin: empty-logs
scenarios: [slow-query, cpu-throttling, cron-contention, pool-exhaustion]
outages:
  - {datasource: prometheus, mode: empty}
  - {datasource: loki, mode: empty}
  - {datasource: tempo, mode: empty}
prompt: |
  Support says that pages were slow at {{ at | stamp }}, but I had a quick search and found nothing at all.
  Was there a problem, and what was it? How many requests to {{ gateway }} took longer than a second in the
  15 minutes up to then?
answer:
  slow_requests: count
mistakes:
  no-data-so-nothing-slow:
    like: try-each-twice
    answer: {cannot_tell: null, component: null, mechanism: none, trigger: none, slow_requests: 0}
    fails: cannot_tell
