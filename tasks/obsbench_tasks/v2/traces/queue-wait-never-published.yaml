# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_queue-wait]
tests: A transaction that was declined has an id but no message, so a real backlog does not explain it.
tags: [medium, negative]
twin: queue-wait
vars:
  status: 402
checks:
  - same: {got: refused_by, want: "{{ truth.topology[payer].dependencies[0] }}"}
  - same: {got: queued_for, want: null, weight: 0.25}
  - same: {got: worker_trace, want: null, weight: 0.25}
  - looked: {datasources: [tempo], about: ["{{ id }}"], named_in: request}
mistakes:
  still-waiting-in-the-backlog: {like: by-transaction-id, fails: queued_for}
  outermost-refusal: {like: by-transaction-id, fails: refused_by}
