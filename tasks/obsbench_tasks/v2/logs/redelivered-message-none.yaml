# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_redelivered-message]
tests: Showing with counts that a worker's errors are one-offs, and naming no stuck message.
tags: [medium, negative]
twin: redelivered-message
scenarios: [healthy-shipped-twice]
vars:
  worker: "{{ truth.topology.values() | selectattr('kind', '==', 'worker') | map(attribute='name') | list | one_of }}"
fit:
  - failures.top.value == 1 and failures.transactions > 8
checks:
  - close: {got: failed_deliveries, want: "{{ failures.deliveries }}", within: 1}
  - close: {got: transactions, want: "{{ failures.transactions }}", within: 1}
  - same: {got: stuck, want: null, weight: 0.5}
  - looked: {datasources: [loki], about: ["{{ worker }}", failed]}
mistakes:
  commonest-failure-called-stuck: {like: grouped-by-id, fails: stuck}
  only-the-last-hour: {like: grouped-by-id, given: {hours: 1}, fails: failed_deliveries}
