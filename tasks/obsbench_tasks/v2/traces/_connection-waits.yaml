# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
scenarios: [pool-exhaustion]
vars:
  service: "{{ truth.faults[0].component }}"
  at: "{{ truth.faults[0].peak | floor_to(60) }}"
  limit: "{{ [500, 600, 750] | one_of('limit') }}"
prompt: |
  We're thinking of capping the wait for a database connection in {{ service }} at {{ limit }} ms. In the 15 minutes up
  to {{ at | stamp }}, how many of its traced SQL calls waited longer than that, whether or not they got a connection
  in the end? And how long did those wait on average?
answer:
  calls: {type: count, about: "as traced, not scaled up"}
  mean_wait: duration
