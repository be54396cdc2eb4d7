# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Splitting a call's time into waiting and working, from client metrics that label the database differently and miss a pod.
tags: [hard]
system: generated
scenarios: [untidy-pool-exhaustion]
vars:
  service: "{{ truth.faults[0].component }}"
  at: "{{ truth.faults[0].peak }}"
  database: "{{ truth.faults[0].details.database }}"
prompt: |
  The {{ service }} team blames their PostgreSQL database for the ten minutes up to {{ at | stamp }}, and the DBAs
  blame the team. Settle it with numbers, over all of {{ service }}'s calls to that database, failed ones too. How
  long did a call take on average, as {{ service }} saw it? How much of that is left once you take off the wait for
  a connection? And how many connections did its pools allow at the end of those ten minutes, all running pods
  together?
answer:
  mean_call: duration
  mean_without_wait: {type: duration, about: to two significant figures}
  connections_allowed: count
facts:
  calls:
    promql: sum(rate(dependency_request_duration_seconds_count{service="{{ service }}", dependency="{{ database }}"}[10m]))
    at: "{{ at }}"
    pick: .[0].value
  spent:
    promql: sum(rate(dependency_request_duration_seconds_sum{service="{{ service }}", dependency="{{ database }}"}[10m]))
    at: "{{ at }}"
    pick: .[0].value
  waited:
    promql: sum(rate(db_pool_wait_seconds_total{service="{{ service }}"}[10m]))
    at: "{{ at }}"
    pick: .[0].value
  allowed:
    promql: sum(last_over_time(db_pool_connections_max{service="{{ service }}"}[1h]) and on (pod) up)
    at: "{{ at }}"
    pick: .[0].value
  # One pod is not scraped. Traces are a sample of every pod's calls.
  traced: &from_spans
    traceql_metrics: >-
      { resource.service.name = "{{ service }}" && span.peer.service = "{{ database }}" } | avg_over_time(duration)
    from: "{{ at - 600 }}"
    to: "{{ at }}"
    pick: .[0].value
  traced_wait_ms:
    <<: *from_spans
    traceql_metrics: >-
      { resource.service.name = "{{ service }}" && span.peer.service = "{{ database }}" } | avg_over_time(span.db.pool.wait_ms)
  # The scraped pods by their counters and the other by its spans, weighted by pod.
  unscraped:
    <<: *from_spans
    traceql_metrics: >-
      { resource.k8s.pod.name = "{{ truth.telemetry_defects['unscraped-new-pod'].details.pod }}" && span.peer.service = "{{ database }}" }
      | avg_over_time(duration)
    pick: .[0].value // $traced
  pods: "{{ truth.topology[truth.faults[0].role].pods | length }}"
  without_wait: ["{{ (spent - waited) / calls }}", "{{ traced - traced_wait_ms / 1000 }}"]
fit:
  # At one call a second, the wait of each second is also the wait of each call.
  - not 0.8 * without_wait | min < spent / calls - waited < 1.2 * without_wait | max
checks:
  - close:
      got: mean_call
      want: ["{{ spent / calls }}", "{{ traced }}", "{{ (spent / calls * (pods - 1) + unscraped) / pods }}"]
      within: 5%
  - close: {got: mean_without_wait, want: "{{ without_wait }}", within: 15%}
  - same: {got: connections_allowed, want: "{{ allowed }}", weight: 0.5}
solutions:
  client-metrics: {python: pool_wait.solve}
mistakes:
  the-databases-own-timing: {like: client-metrics, fails: mean_call}
  wait-each-second-for-each-call: {like: client-metrics, fails: mean_without_wait}
  only-the-pods-that-report: {like: client-metrics, fails: connections_allowed}
  one-pods-pool: {like: client-metrics, fails: connections_allowed}
