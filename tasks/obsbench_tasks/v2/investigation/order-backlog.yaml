# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace]
tests: Orders stall in a slow consumer, behind one message, or before they ever reach the queue.
tags: [medium]
scenarios: [consumer-lag, poison-message, consumer-lag, poison-message, full-disk, third-party-throttling]
vars:
  topic: "{{ truth.topic }}"
  route: "{{ truth.key_route }}"
prompt: |
  Operations says that at {{ at | stamp }} fewer transactions than usual were making it all the way from {{ route }},
  through {{ topic }}, to being handled by each of its consumers. Where were they getting stuck, and why?
  How many messages in all were waiting at that moment for the consumer group that was furthest behind?
answer:
  waiting: count
facts:
  lag:
    promql: max(sum by (consumergroup) (kafka_consumergroup_lag))
    from: "{{ at - 30 }}"
    to: "{{ at + 30 }}"
    step: 30
    pick: "[.[0].points[][1]]"
fit:
  - fault.symptom == "backlog" or route in fault.routes
checks:
  # Where orders never reach the queue, the lag is the zero that anyone would guess.
  - close: {id: impact, got: waiting, want: "{{ lag }}", within: 2%, at_least: 1, needs: [component]}
solutions:
  diagnose: {python: order_backlog.solve}
mistakes:
  lag-of-one-partition:
    when: fault.name == "consumer-lag"
    like: diagnose
    given: {per: "consumergroup, partition"}
    fails: impact
  any-lag-is-a-slow-consumer:
    when: fault.name == "poison-message"
    like: diagnose
    answer: {mechanism: slow-consumer}
    fails: mechanism
