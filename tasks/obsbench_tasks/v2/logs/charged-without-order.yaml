# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Reconciling charges, fulfilment and refunds, where transactions are lost in four ways and a refund that was asked for can still fail.
tags: [hard]
system: generated
scenarios: [silent-failures]
vars:
  noun: "{{ truth.vocabulary.transaction }}"
  # The first worker logs every message, and the others a sample.
  worker: "{{ (truth.topology.values() | selectattr('kind', '==', 'worker') | first).name }}"
  until: "{{ (now - 1800) | floor_to(300) }}"
  since: "{{ until - 10800 }}"
prompt: |
  A customer says that we took their money and nothing ever came of it, and I doubt they are the only one. Each {{ noun }}
  is fulfilled once {{ worker }} has processed it. Of those charged from {{ since | stamp }} to {{ until | stamp }},
  which ones leave the customer out of pocket as things stand, with nothing on its way? I'll pay those back by hand.
answer:
  ids: {type: label, many: true, about: "the id of each {{ noun }}"}
facts:
  payer: "{{ (truth.topology.values() | selectattr('payment_log') | first).name }}"
  with_id: '| regexp `{{ noun }}_id\W+(?P<id>[\w-]+)`'
  unfulfilled:
    logql: >-
      sum by (id) (count_over_time({service_name="{{ payer }}"} |~ `amount\W+\d` {{ with_id }} [3h] offset {{ now - until }}s))
      unless sum by (id) (count_over_time({service_name="{{ worker }}"} |= "message processed" {{ with_id }} [4h]))
    pick: map(.labels.id)
  settled:
    logql: '{service_name="charge-sweeper"} | logfmt | state="succeeded"'
    from: "{{ since }}"
    to: "{{ now }}"
    limit: 1000
    pick: map(.labels.refund_id)
  refunds:
    logql: '{service_name="charge-sweeper"} |= "refund requested" | logfmt {{ with_id }}'
    from: "{{ since }}"
    to: "{{ now }}"
    limit: 1000
    pick: 'map(.labels | select(.id | IN($unfulfilled[])) | {id, paid: (.refund_id | IN($settled[]))})'
  repaid: "{{ refunds | selectattr('paid') | map(attribute='id') | list }}"
  owed: "{{ unfulfilled | reject('in', repaid) | list }}"
fit:
  - repaid and refunds | rejectattr('paid') | list and unfulfilled | length > refunds | length
checks:
  - same: {got: ids, want: "{{ owed }}"}
solutions:
  three-ledgers: {python: charged_without_order.solve}
mistakes:
  refunds-overlooked: {like: three-ledgers, fails: ids}
  a-request-taken-for-a-refund: {like: three-ledgers, fails: ids}
  only-failed-requests: {like: three-ledgers, fails: ids}
