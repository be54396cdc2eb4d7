# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_stale-annotations]
tests: Deleting nothing when every old annotation is exempt, still recent by its end, or tagged otherwise.
tags: [medium, negative]
twin: stale-annotations
vars:
  stale: []
checks:
  - same: {got: deleted, want: 0, weight: 0.25}
  - same: {got: remaining, want: "{{ remaining }}"}
