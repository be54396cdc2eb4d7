# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
scenarios: [consumer-lag]
vars:
  worker: "{{ truth.faults[0].component }}"
  status: 200
  checkouts:
    traceql: >-
      { name = "POST /api/checkout" && span.http.response.status_code = {{ status }} }
      >> { name = "POST /charges" && kind = server } | select(span.order.id)
    from: "{{ truth.faults[0].start + (420 if status == 200 else -7200) }}"
    to: "{{ truth.faults[0].start + 900 if status == 200 else now }}"
    limit: 5000
    pick: 'map(select(.id | startswith("0") | not) | {id, order: .spans[0].attributes["order.id"]})'
  checkout: "{{ checkouts | one_of }}"
  id: "{{ checkout.id }}"
prompt: |
  A customer is chasing the checkout in trace {{ id }}. What is the order id? How long did its message sit
  in the queue before {{ worker }} began on it, and which trace shows that delivery? If it never got as far as the
  queue, tell me instead which service or third party was the first to refuse it.
answer:
  order: label
  queued_for: duration
  delivery: trace_id
  refused_by: label
checks:
  - same: {got: order, want: "{{ checkout.order }}", weight: 0.25}
solutions:
  by-order-id:
    given: {by: order, of: worker}
    steps:
      - trace: $(id)
        keep:
          order: '.[].attributes["order.id"] | values'
          began: .[0].start | floor
          published: .[] | select(.kind == "SPAN_KIND_PRODUCER") | .start + .duration
          refusals: map(select(.error) | .attributes["peer.service"] | values)
          match: 'if $by == "order" then "span.order.id = \"\($order)\"" else "link:traceID = \"\($id)\"" end'
      - traceql: '{ $(match) && kind = consumer && resource.service.name $(if $of == "worker" then "=" else "!=" end) "$(worker)" }'
        when: $published
        from: $(began)
        to: $(now)
        keep: {taken: ".[0]"}
    answer:
      order: $(order)
      queued_for: $(if $taken then $taken.start - $published else null end)
      delivery: $($taken.id)
      refused_by: $(if $published then null else $refusals[-1] end)
