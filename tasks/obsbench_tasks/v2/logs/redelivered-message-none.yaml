# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Showing with counts that a worker's errors are one-offs, and naming no stuck order.
tags: [medium, negative]
twin: redelivered-message
scenarios: [healthy-shipped-twice]
vars:
  worker: "{{ [truth.names.fulfilment, truth.names.notifications] | one_of }}"
prompt: |
  Someone saw errors in {{ worker }}'s logs and worries that a message is stuck in a redelivery loop. Over the last
  24 hours, how many deliveries did it fail to process, and how many different orders do those concern? If an
  order does keep coming back, which one?
answer:
  failed_deliveries: count
  orders: count
  stuck_order: {type: label, about: its id}
facts:
  failures:
    logql: >-
      sum by (order) (count_over_time({service_name="{{ worker }}", collector=""} |= "message failed"
      | regexp `order_id=(?P<order>\S+)` [24h]))
    pick: "{orders: length, deliveries: (map(.value) | add), top: max_by(.value)}"
fit:
  - failures.top.value == 1 and failures.orders > 8
checks:
  - close: {got: failed_deliveries, want: "{{ failures.deliveries }}", within: 1}
  - close: {got: orders, want: "{{ failures.orders }}", within: 1}
  - same: {got: stuck_order, want: null, weight: 0.5}
  - looked: {datasources: [loki], about: ["{{ worker }}", failed]}
solutions:
  grouped-by-order:
    given: {window: 24h, by: order_id}
    steps:
      - logql: >-
          sum by ($(by)) (count_over_time({service_name="$(worker)", collector=""} |= "message failed"
          | regexp `partition=(?P<partition>\d+) .*order_id=(?P<order_id>\S+)` [$(window)]))
        keep: {deliveries: map(.value) | add // 0, orders: length, top: max_by(.value)}
    answer:
      failed_deliveries: $(deliveries)
      orders: $(orders)
      stuck_order: $(if $top.value > 3 then $top.labels.order_id else null end)
mistakes:
  latest-failure-called-stuck: {like: grouped-by-order, answer: {stuck_order: $($top.labels.order_id)}, fails: stuck_order}
  only-the-last-hour: {like: grouped-by-order, given: {window: 1h}, fails: failed_deliveries}
