# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-log-line, _tangled, _edge-count]
tests: Two unrelated faults in the same hours, each with its own component, mechanism, trigger and onset.
tags: [hard]
scenarios: [two-faults-latency-errors, two-faults-backlog-errors]
vars:
  fault: "{{ truth.faults[1] }}"
  other: "{{ truth.faults[0] }}"
prompt: |
  It's been a rough day and I think we've been chasing two separate faults as if they were one.
  One had {{ gateway }} answering customers with 5xx. The other mostly made things late: slow pages, or orders
  waiting to be handled. Untangle them, please. The fields that start with other_ are for the late one.
  And how many checkout requests did {{ gateway }} answer with a 5xx over the last six hours? That
  decides the credits we owe.
answer:
  other_component:
    type: choice
    about: as component, for the other fault
    options: "{{ truth.suspects }}"
    aliases: "{{ truth.aliases }}"
  other_mechanism: {type: choice, about: "as mechanism, for the other fault", options: "{{ mechanisms }}"}
  other_trigger: {type: choice, about: "as trigger, for the other fault", options: "{{ triggers }}"}
  other_onset: {type: time, about: "as onset, for the other fault"}
  failed_checkouts: count
facts:
  logged:
    logql: sum(count_over_time({log_type="access", collector=""} |= `/api/checkout HTTP/1.1" 5` [6h]))
    pick: .[0].value // 0
  counted:
    promql: sum(increase(http_requests_total{service="{{ gateway }}", route="/api/checkout", status=~"5.."}[6h]))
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
      got: failed_checkouts
      want: ["{{ logged }}", "{{ logged if 'unscraped-pod' in truth.flaws else counted }}"]
      within: 3%
      at_least: 2
      needs: []
solutions:
  diagnose:
    steps:
      - use: investigation-survey
      - keep: {sign: '$signs | map(select(.symptom != "errors"))[0]'}
      - use: investigation-explain
      - use: investigation-look-again
      - keep: {other: $found, sign: '$signs | map(select(.symptom == "errors"))[0]'}
      - use: investigation-explain
      - use: investigation-look-again
      - use: investigation-log-line
      - keep:
          wanted: |
            {lines: "|= `/api/checkout HTTP/1.1\" 5`", span: "6h", until: $now,
             series: "http_requests_total{service='\($gateway)', route='/api/checkout', status=~'5..'}"}
      - use: investigation-count
    answer:
      other_component: $($other.component)
      other_mechanism: $($other.mechanism)
      other_trigger: $($other.trigger)
      other_onset: $($other.onset)
      failed_checkouts: $(count)
mistakes:
  one-onset-for-both: {like: diagnose, answer: {other_onset: $($found.onset)}, fails: other_onset}
