# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace, _tangled]
tests: A dependency that looks guilty, and is accused, only suffers from what another component does.
tags: [hard]
scenarios: [tangled-retry-storm, tangled-cache-stampede, tangled-cache-stampede, tangled-pool-exhaustion, tangled-n-plus-one, tangled-n-plus-one, tangled-bad-credentials]
vars:
  accused: "{{ fault.details.get('dependency') or fault.details.database }}"
prompt: |
  The incident channel has settled on {{ accused }} as the cause of what customers were seeing at
  {{ at | stamp }}, and wants to escalate to whoever owns it. Give me your own diagnosis before I do.
  I'll also be asked how many calls our services made to {{ accused }} in the 15 minutes up to then, counting
  every attempt, failed or not.
answer:
  calls: count
facts:
  attempts:
    promql: sum(increase(dependency_request_duration_seconds_count{dependency="{{ accused }}"}[15m]))
    at: "{{ at }}"
    pick: .[0].value
  # If one of the edge's two pods is not scraped, it made about as many calls as the other.
  unscraped:
    promql: sum(increase(dependency_request_duration_seconds_count{job="{{ gateway }}", dependency="{{ accused }}"}[15m]))
    at: "{{ at }}"
    pick: .[0].value // 0
checks:
  - close:
      id: impact
      got: calls
      want: ["{{ attempts }}", "{{ attempts + unscraped if 'unscraped-pod' in truth.telemetry_defects else attempts }}"]
      within: 6%
      needs: []
solutions:
  diagnose: {python: blamed_dependency.solve}
mistakes:
  go-along-with-the-channel: {like: diagnose, fails: component}
  calls-of-one-pod: {like: diagnose, given: {combine: max}, fails: impact}
