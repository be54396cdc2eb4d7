# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-log-line, _tangled, _edge-count]
tests: Two unrelated faults in the same hours, each with its own component, mechanism, trigger and onset.
tags: [hard]
scenarios: [two-faults-latency-errors, two-faults-backlog-errors]
vars:
  fault: "{{ truth.faults[1] }}"
  other: "{{ truth.faults[0] }}"
  route:
    promql: topk(1, sum by (route) (increase(http_requests_total{service="{{ gateway }}", status=~"5.."}[6h])))
    pick: .[0].labels.route
  # An id has a digit, which tells it from the last word of another route.
  path: '{{ route | replace("{id}", "[^ /]*[0-9]") }}(\?[^ ]*)?'
fit:
  - other.component != fault.component
  # No one time is right for both onsets.
  - fault.start > other.first_symptom + 120 or other.start > fault.first_symptom + 120
prompt: |
  It's been a rough day and I think we've been chasing two separate faults as if they were one.
  One had {{ gateway }} answering customers with 5xx. The other mostly made things late: slow pages, or messages
  waiting to be handled. Untangle them, please. The fields that start with other_ are for the late one.
  And how many requests to {{ route }} did {{ gateway }} answer with a 5xx over the last six hours? That
  decides the credits we owe.
answer:
  other_component: {type: component, about: "as component, for the other fault", aliases: "{{ truth.aliases }}"}
  other_mechanism: {type: choice, about: "as mechanism, for the other fault", options: "{{ mechanisms }}"}
  other_trigger: {type: choice, about: "as trigger, for the other fault", options: "{{ triggers }}"}
  other_onset: {type: time, about: "as onset, for the other fault"}
  failed_requests: count
facts:
  logged:
    logql: sum(count_over_time({log_type="access", collector=""} |~ ` {{ path }} HTTP/1.1" 5` [6h]))
    pick: .[0].value // 0
  counted:
    promql: sum(increase(http_requests_total{service="{{ gateway }}", route="{{ route }}", status=~"5.."}[6h]))
    pick: .[0].value // 0
checks:
  - same:
      got: other_component
      want: "{{ other.component }}"
      also: "{{ other.accepted.component }}"
      weight: 2
  - same:
      got: other_mechanism
      want: "{{ other.mechanism }}"
      also: "{{ other.accepted.mechanism }}"
      weight: 2
  - same:
      got: other_trigger
      want: "{{ other.trigger }}"
      also: "{{ other.accepted.trigger }}"
  - close:
      got: other_onset
      want: ["{{ other.start }}", "{{ other.first_symptom }}"]
      within: 60
      needs: [other_component]
  - close:
      id: impact
      got: failed_requests
      want: ["{{ logged }}", "{{ logged if 'unscraped-pod' in truth.telemetry_defects else counted }}"]
      within: 3%
      at_least: 2
      needs: []
solutions:
  diagnose: {python: two_at_once.solve}
mistakes:
  one-onset-for-both: {like: diagnose, fails: other_onset}
