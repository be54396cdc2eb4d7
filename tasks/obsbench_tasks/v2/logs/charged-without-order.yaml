# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Reconciling charges, fulfilment and refunds, where orders are lost in four ways and a refund that was asked for can still fail.
tags: [hard]
scenarios: [lapses]
vars:
  worker: "{{ truth.names.fulfilment }}"
  until: "{{ (now - 1800) | floor_to(300) }}"
  since: "{{ until - 10800 }}"
prompt: |
  A customer says that we took their money and nothing ever came of it, and I doubt they are the only one. An order
  ships once {{ worker }} has processed it. Of the orders charged from {{ since | stamp }} to {{ until | stamp }},
  which ones leave the customer out of pocket as things stand, with nothing on its way? I'll pay those back by hand.
answer:
  order_ids: {type: label, many: true}
facts:
  unshipped:
    logql: >-
      sum by (order) (count_over_time({service_name="{{ truth.names.payments }}"} |= "amount="
      | regexp `order_id=(?P<order>\S+)` [3h] offset {{ now - until }}s))
      unless sum by (order) (count_over_time({service_name="{{ worker }}"} |= "message processed"
      | regexp `order_id=(?P<order>\S+)` [4h]))
    pick: map(.labels.order)
  refunds:
    logql: '{service_name="charge-sweeper"}'
    from: "{{ since }}"
    to: "{{ now }}"
    limit: 1000
    pick: >-
      map(.line) | group_by(capture("refund_id=(?<id>\\w+)").id) | map(join(" ")
      | capture("order_id=(?<order>\\S+)") + {paid: contains("state=succeeded")} | select(.order | IN($unshipped[])))
  repaid: "{{ refunds | selectattr('paid') | map(attribute='order') | list }}"
  owed: "{{ unshipped | reject('in', repaid) | list }}"
fit:
  - repaid and refunds | rejectattr('paid') | list and unshipped | length > refunds | length
checks:
  - same: {got: order_ids, want: "{{ owed }}"}
solutions:
  three-ledgers:
    given: {shipped: message processed, given_back: state=succeeded}
    steps:
      # By an id's last digit, so that neither side has more series than Loki gives.
      - each: "[range(10)]"
        logql: >-
          sum by (order) (count_over_time({namespace="shop", log_type=""} |= "amount="
          | regexp `order_id=(?P<order>\S+$(item)) ` | order != "" [3h] offset $($now - $until)s))
          unless sum by (order) (count_over_time({service_name="$(worker)"} |= "$(shipped)"
          | regexp `order_id=(?P<order>\S+$(item)) ` | order != "" [$($now - $since + 60)s]))
        keep: {unshipped: add | map(.labels.order)}
      - logql: '{namespace="shop", log_type=""} |= "refund"'
        from: $(since)
        to: $(now)
        limit: 100
        keep:
          refunds: 'map(.line) | group_by(capture("refund_id=(?<id>\\w+)").id) | map(join(" "))'
          repaid: '[$refunds[] | select(contains($given_back)) | scan("ord-[0-9]+")]'
    answer: {order_ids: $($unshipped - $repaid)}
mistakes:
  refunds-overlooked: {like: three-ledgers, answer: {order_ids: $(unshipped)}, fails: order_ids}
  a-request-taken-for-a-refund: {like: three-ledgers, given: {given_back: refund requested}, fails: order_ids}
  only-failed-checkouts:
    like: three-ledgers
    answer: {order_ids: '$([$refunds[] | scan("ord-[0-9]+")] - $repaid)'}
    fails: order_ids
