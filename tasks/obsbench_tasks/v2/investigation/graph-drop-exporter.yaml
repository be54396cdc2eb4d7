# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [graph-drop]
tests: A service whose scrapes fail is reported as healthy and unmonitored, not as down.
tags: [medium, negative]
twin: graph-drop
scenarios: [dead-exporter]
checks:
  - looked: {about: ["{{ service }}"], named_in: request, from: "{{ fault.start }}"}
mistakes:
  up-is-zero-so-it-is-down:
    like: diagnose
    answer: {mechanism: bad-instance, failed_share: 100}
    fails: failed_share
  give-up-at-the-gap:
    steps: [{promql: up == 0, at: $(at)}]
    answer: {cannot_tell: gap_in_data}
