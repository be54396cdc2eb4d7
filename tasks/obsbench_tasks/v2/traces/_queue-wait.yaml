# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
scenarios: [consumer-lag]
vars:
  noun: "{{ truth.vocabulary.transaction }}"
  payer: "{{ (truth.topology.values() | selectattr('payment_log') | first).name }}"
  worker: "{{ truth.faults[0].component }}"
  status: 200
  requests:
    traceql: >-
      { name = "POST {{ truth.key_route }}" && span.http.response.status_code = {{ status }} }
      >> { resource.service.name = "{{ payer }}" && kind = server } | select(span.{{ noun }}.id)
    from: "{{ truth.faults[0].start + (420 if status == 200 else -7200) }}"
    to: "{{ truth.faults[0].start + 900 if status == 200 else now }}"
    limit: 5000
    pick: 'map(select(.id | startswith("0") | not) | {id, transaction: .spans[0].attributes[$noun + ".id"]})'
  request: "{{ requests | one_of }}"
  id: "{{ request.id }}"
prompt: |
  A customer is chasing the {{ noun }} in trace {{ id }}. What is the {{ noun }} id? How long did its message sit
  in the queue before {{ worker }} began on it, and which trace shows it doing so? If it never got as far as the
  queue, tell me instead which service or third party was the first to refuse it.
answer:
  transaction: {type: label, about: "the {{ noun }} id"}
  queued_for: duration
  worker_trace: trace_id
  refused_by: {type: component, aliases: "{{ truth.aliases }}"}
checks:
  - same: {got: transaction, want: "{{ request.transaction }}", weight: 0.25}
solutions:
  by-transaction-id: {python: queue_wait.solve}
