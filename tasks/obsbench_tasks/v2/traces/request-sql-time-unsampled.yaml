# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_request-sql-time]
tests: A request that was not sampled has no trace, and a neighbour's trace is no substitute.
tags: [medium, negative]
twin: request-sql-time
vars:
  sampled: false
checks:
  - cannot_tell: {because: [not_collected, gap_in_data, no_such_thing]}
  - looked: {datasources: [loki], about: ["{{ request }}"], from: "{{ line.time }}", to: "{{ line.time }}"}
solutions:
  no-line-has-a-trace-id:
    steps:
      - logql: '{service_name=~".+"} |= "$(request)"'
        from: $(at)
        to: $($at + 1200)
        keep: {unsampled: 'length > 0 and all(.line | test("trace_id=\\w") | not)'}
    answer: {cannot_tell: '$(if $unsampled then "not_collected" else null end)'}
mistakes:
  nearest-trace:
    like: no-line-has-a-trace-id
    then:
      - {traceql: '{ name = "POST $(route)" }', from: $(at), to: $($at + 1200), keep: {id: ".[0].id"}}
      - trace: $(id)
        keep: {total: 'map(select(.attributes["db.system"] == "postgresql") | .duration) | add'}
    answer: {sql_time: $(total), trace: $(id), cannot_tell: null}
    fails: cannot_tell
  searched-only-tempo:
    steps:
      - {traceql: '{ .request_id = "$(request)" }', from: $(at), to: $($at + 1200)}
    answer: {cannot_tell: not_collected}
    fails: looked
