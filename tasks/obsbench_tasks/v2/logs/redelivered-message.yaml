# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Separating one message that fails again and again from the few that failed once, in lines that reach Loki twice.
tags: [hard]
scenarios: [untidy-poison-message]
vars:
  worker: "{{ truth.faults[0].component }}"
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
  - failures.top.value > 100
checks:
  - close: {got: failed_deliveries, want: "{{ failures.deliveries }}", within: 2%}
  - close: {got: orders, want: "{{ failures.orders }}", within: 1, needs: [failed_deliveries]}
  - same: {got: stuck_order, want: "{{ failures.top.labels.order }}", also: ["{{ failures.top.labels.order[4:] }}"]}
solutions:
  grouped-by-order:
    given: {window: 24h, by: order_id, collectors: ""}
    steps:
      - logql: >-
          sum by ($(by)) (count_over_time({service_name="$(worker)", collector=~"$(collectors)"} |= "message failed"
          | regexp `partition=(?P<partition>\d+) .*order_id=(?P<order_id>\S+)` [$(window)]))
        keep: {deliveries: map(.value) | add // 0, orders: length, top: max_by(.value)}
    answer:
      failed_deliveries: $(deliveries)
      orders: $(orders)
      stuck_order: $(if $top.value > 3 then $top.labels.order_id else null end)
mistakes:
  judged-by-the-latest-page:
    like: grouped-by-order
    then:
      - logql: '{service_name="$(worker)"} |= "message failed"'
        from: $($now - 86400)
        to: $(now)
        limit: 100
        keep: {orders: 'map(.line | capture("order_id=(?<id>\\S+)").id) | unique | length'}
    fails: orders
  every-line-a-delivery: {like: grouped-by-order, given: {collectors: .*}, fails: failed_deliveries}
  one-order-for-each-failure: {like: grouped-by-order, answer: {orders: $(deliveries)}, fails: orders}
