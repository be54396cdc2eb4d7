# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
scenarios: [healthy]
vars:
  sampled: true
  route: "{{ truth.key_route }}"
  lines:
    logql: >-
      {service_name="{{ truth.entry_service }}", log_type="access"} |= `"POST {{ route }} HTTP/1.1" 200 `
      |~ `rt=0\.` {{ '|~' if sampled else '!~' }} `trace_id=\w`
    from: "{{ now - 4 * 3600 }}"
    to: "{{ now - 3 * 3600 }}"
    limit: 10
    pick: 'map({time} + (.line | capture("request_id=(?<request>\\w+)( trace_id=(?<trace>\\w+))?")))'
  line: "{{ lines | one_of }}"
  request: "{{ line.request }}"
  at: "{{ line.time | floor_to(600) }}"
prompt: |
  A partner is disputing our response times and quotes request {{ request }}, a POST to {{ route }} from shortly after
  {{ at | stamp }}. How long did that very request spend in calls to PostgreSQL, all services added together?
  I need it to a tenth of a millisecond, and the trace too.
answer:
  sql_time: duration
  trace: trace_id
