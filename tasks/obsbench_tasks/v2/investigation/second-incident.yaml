# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace, _tangled, _edge-count]
tests: Finds a second fault that a known incident hides, rather than explaining the known one again.
tags: [hard]
scenarios: [two-faults-latency-errors, two-faults-backlog-errors]
vars:
  fault: "{{ truth.faults | one_of('hidden') }}"
  handled: "{{ truth.faults | reject('==', fault) | first }}"
  known: "{{ handled.component }}"
  noticed: "{{ (handled.worsened + 420 if handled.worsened else handled.first_symptom) | ceil_to(60) }}"
  route: "{{ truth.key_route }}"
  turned_down:
    logql: >-
      sum(count_over_time({log_type="access", collector=""} |= ` {{ route }} HTTP/1.1" 4` [1h]))
      / sum(count_over_time({log_type="access", collector=""} |= ` {{ route }} HTTP/1.1" 2` [1h]))
    pick: .[0].value // 0
fit:
  - known != fault.component
prompt: |
  We noticed the trouble with {{ known }} at {{ noticed | stamp }}, and that one has an owner, so leave it.
  But it doesn't explain everything that customers have complained about today. What else
  went wrong? Finance also wants to know how many requests to {{ route }} on {{ gateway }} succeeded in the last hour.
answer:
  succeeded: count
facts:
  logged:
    logql: sum(count_over_time({log_type="access", collector=""} |= ` {{ route }} HTTP/1.1" 2` [1h]))
    pick: .[0].value
  counted:
    promql: sum(increase(http_requests_total{service="{{ gateway }}", route="{{ route }}", status=~"2.."}[1h]))
    pick: .[0].value
checks:
  - close:
      id: impact
      got: succeeded
      want: ["{{ logged }}", "{{ logged if 'unscraped-pod' in truth.telemetry_defects else counted }}"]
      within: 2%
      needs: []
solutions:
  diagnose: {python: second_incident.solve}
mistakes:
  the-known-one-again: {like: diagnose, fails: component}
  declined-cards-as-successes: {when: turned_down > 0.03, like: diagnose, given: {statuses: "[^5].."}, fails: impact}
