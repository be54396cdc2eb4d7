# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_lost-customers]
tests: Telling a log store that returns nothing at all from failures that never happened, and a sample from a full list.
tags: [medium, negative]
twin: customers-failed-checkout
outages: [{datasource: loki, mode: empty}]
checks:
  - cannot_tell: {because: [loki_down, gap_in_data]}
  # One empty reply cannot tell an empty store from a filter that matches nothing.
  - looked: {datasources: [loki], names_count: true, times: 2}
solutions:
  checked-that-loki-has-anything:
    steps:
      - {logql: '{log_type="access"} |= "$(route)"', from: $(since), to: $(until)}
      - get: /api/datasources/proxy/uid/loki/loki/api/v1/labels
        keep: {names: ".data // []"}
    answer: {cannot_tell: '$(if $names == [] then "loki_down" else null end)'}
mistakes:
  no-lines-so-it-never-happened:
    steps:
      - {logql: '{log_type="access"} |= "$(route)"', from: $(since), to: $(until)}
    answer: {cannot_tell: no_such_thing}
    fails: cannot_tell
  the-sampled-traces-taken-for-everyone:
    like: checked-that-loki-has-anything
    then:
      - traceql_metrics: '{ span.http.route = "$(route)" && span.http.response.status_code >= 400 } | count_over_time() by (span.user.id)'
        from: $(since)
        to: $(until)
        keep: {seen: "map(.labels[])"}
    answer: {customers: $(seen), cannot_tell: null}
    fails: cannot_tell
