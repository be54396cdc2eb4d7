# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
vars:
  listings:
    traceql_metrics: >-
      { span.db.system = "postgresql" } << { resource.service.name = "{{ truth.entry_service }}" && kind = server
      && span.http.request.method = "GET" } | count_over_time() by (span.http.route)
    from: "{{ now - 10800 }}"
    to: "{{ now }}"
    pick: sort_by(-.value) | map(.labels[] | select(test("(}|/lookup)$") | not))[:2]
  route: "GET {{ truth.faults[0].routes[0] if truth.faults else listings | one_of }}"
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
      slowest: ([.[].spans[].duration] | max), commonest: ([.[].spans[].name] | group_by(.) | max_by(length))}
fit:
  - requests >= 4 and requests == calls.traces
checks:
  - close: {got: statements, want: "{{ calls.count / requests }}", within: 5%, weight: 0.5}
  - close: {got: sql_time, want: "{{ calls.time / requests }}", within: 5%}
  - close: {got: slowest_statement, want: "{{ calls.slowest }}", within: 1%, at_least: 0.0006}
solutions:
  from-span-metrics: {python: queries_per_request.solve}
mistakes:
  total-for-average: {like: from-span-metrics, fails: sql_time}
