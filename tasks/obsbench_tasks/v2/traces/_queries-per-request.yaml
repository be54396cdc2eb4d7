# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
vars:
  route: "GET {{ truth.faults[0].routes[0] if truth.faults else ['/api/orders', '/api/products'] | one_of }}"
  at: "{{ (truth.faults[0].peak if truth.faults else now - 7200) | floor_to(60) }}"
prompt: |
  Our DBA suspects that {{ route }} queries in a loop. Take its traced requests that got a 200 in the ten minutes up
  to {{ at | stamp }}. On average, how many SQL statements did one request run, and how long did it spend in them
  altogether? How long did the slowest single statement take? If any statement runs more than three times a request, which table does it read?
answer:
  statements: {type: number, about: per request}
  sql_time: {type: duration, about: per request}
  slowest_statement: duration
  looped_table: label
facts:
  requests:
    traceql_metrics: '{ name = "{{ route }}" && span.http.response.status_code = 200 } | count_over_time()'
    from: "{{ at - 600 }}"
    to: "{{ at }}"
    pick: .[0].value // 0
  # Whole traces, where a metric would cut the ones that straddle an end of the window.
  calls:
    traceql: >-
      { name = "{{ route }}" && span.http.response.status_code = 200 } >> { span.db.system = "postgresql" } | select(name)
    from: "{{ at - 600 }}"
    to: "{{ at }}"
    limit: 5000
    params: {spss: 100}
    pick: >-
      {traces: length, count: (map(.matched) | add), time: ([.[].spans[].duration] | add),
      slowest: ([.[].spans[].duration] | max), commonest: ([.[].spans[].name] | group_by(.) | max_by(length)[0])}
fit:
  - requests >= 4 and requests == calls.traces
checks:
  - close: {got: statements, want: "{{ calls.count / requests }}", within: 5%, weight: 0.5}
  - close: {got: sql_time, want: "{{ calls.time / requests }}", within: 5%}
  - close: {got: slowest_statement, want: "{{ calls.slowest }}", within: 1%, at_least: 0.0006}
solutions:
  from-span-metrics:
    given: {sql: ' >> { span.db.system = "postgresql" }'}
    steps:
      - keep: {root: '"{ name = \"\($route)\" && span.http.response.status_code = 200 }"'}
      - each: >-
          [" | count_over_time()", $sql + " | count_over_time() by (name)", $sql + " | sum_over_time(duration)",
          $sql + " | max_over_time(duration)"]
        traceql_metrics: $(root)$(item)
        from: $($at - 600)
        to: $(at)
        keep: {requests: ".[0][0].value", counts: ".[1]", time: ".[2][0].value", slowest: ".[3][0].value", top: ".[1] | max_by(.value)"}
    answer:
      statements: $(($counts | map(.value) | add) / $requests)
      sql_time: $($time / $requests)
      slowest_statement: $(slowest)
      looped_table: $(if $top.value > 3 * $requests then $top.labels.name | ltrimstr("SELECT ") else null end)
mistakes:
  total-for-average: {like: from-span-metrics, answer: {sql_time: $(time)}, fails: sql_time}
