# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_redelivered-message]
tests: Separating one message that fails again and again from the few that failed once, in lines that reach Loki twice.
tags: [hard]
scenarios: [untidy-poison-message]
vars:
  worker: "{{ truth.faults[0].component }}"
fit:
  - failures.top.value > 100 and failures.transactions > 6
checks:
  - close: {got: failed_deliveries, want: "{{ failures.deliveries }}", within: 2%}
  - close: {got: transactions, want: "{{ failures.transactions }}", within: 1, needs: [failed_deliveries]}
  - same: {got: stuck, want: "{{ failures.top.labels.id }}", also: ["{{ failures.top.labels.id[4:] }}"]}
mistakes:
  judged-by-the-latest-page: {like: grouped-by-id, fails: transactions}
  every-line-a-delivery: {like: grouped-by-id, fails: failed_deliveries}
  one-id-for-each-failure: {like: grouped-by-id, fails: transactions}
