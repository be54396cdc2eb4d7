# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace]
tests: A service's graph falls because its calls really fail, some before they ever reach it.
tags: [medium]
scenarios: [expired-certificate, dns-failure, bad-credentials, bad-deploy]
vars:
  service: "{{ fault.component if culprit.kind == 'service' else culprit.callers[0] }}"
  # Not its name, which would often be the answer.
  endpoint: "{{ truth.topology[service].routes[0] }}"
prompt: |
  At {{ at | stamp }} the graph of successful requests for our internal service with the {{ endpoint }} endpoint
  was well down, or blank. What's behind it, and were its callers affected? For the 15 minutes up to then, tell
  me how many calls the other services made to that service, on any endpoint, and what share of those failed.
  Count every attempt, and leave users' own mistakes (4xx and the like) out of the failures.
answer:
  calls: count
  failed_share: percent
facts:
  attempts:
    promql: sum(increase(dependency_request_duration_seconds_count{dependency="{{ service }}"}[15m]))
    at: "{{ at }}"
    pick: .[0].value
  failures:
    promql: sum(increase(dependency_request_errors_total{dependency="{{ service }}"}[15m]))
    at: "{{ at }}"
    pick: .[0].value
fit:
  - truth.topology.values() | map(attribute='routes') | map('select', '==', endpoint) | map('list') | select | list | length == 1
checks:
  - close: {id: impact, got: calls, want: "{{ attempts }}", within: 6%, needs: []}
  - close: {got: failed_share, want: "{{ 100 * failures / attempts }}", within: 6%, at_least: 0.6, needs: [impact]}
solutions:
  diagnose: {python: graph_drop.solve}
mistakes:
  only-the-monitoring:
    when: fault.mechanism != "telemetry-loss"
    like: diagnose
    answer: {mechanism: telemetry-loss, failed_share: 0}
    fails: failed_share
