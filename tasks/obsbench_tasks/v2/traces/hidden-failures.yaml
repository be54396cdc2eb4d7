# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Finding the work that is missing below a 200, where a call that was never made leaves no failed span.
tags: [hard]
system: generated
scenarios: [silent-failures]
vars:
  edge: "{{ truth.entry_service }}"
  ok: 'resource.service.name = "{{ edge }}" && kind = server && span.http.response.status_code = 200'
prompt: |
  I'd like to know how much trouble we hide from customers. In the last 24 hours, how many traced requests did
  {{ edge }} answer with a 200 although some of the work that we normally do before answering such a request didn't
  get done, and on which of its routes? Leave out what we made good, by trying again or by getting the same data
  elsewhere. Count what is in the traces, no scaling up.
answer:
  requests: count
  routes: {type: route, many: true}
facts:
  extra: "{{ truth.silent_failures | selectattr('details.route', 'defined') | rejectattr('kind', '==', 'skipped-write') | first }}"
  without_extra: &over_the_day
    traceql_metrics: '{ status = error && span.peer.service = "{{ extra.component }}" } << { {{ ok }} } | count_over_time()'
    from: "{{ now - 86400 }}"
    to: "{{ now }}"
    pick: .[0].value // 0
  written:
    <<: *over_the_day
    traceql_metrics: '{ name = "HSET" || kind = producer } << { {{ ok }} } | count_over_time() by (span.http.route)'
    pick: 'map({key: .labels[], value}) | from_entries'
  unwritten:
    <<: *over_the_day
    traceql_metrics: "{ {{ ok }} } | count_over_time() by (span.http.route)"
    pick: 'map({route: .labels[], count: (.value - ($written[.labels[]] // .value))} | select(.count > 0))'
fit:
  - without_extra > 4 and unwritten | sum(attribute='count') > 4
checks:
  - close: {got: requests, want: "{{ without_extra + unwritten | sum(attribute='count') }}", within: 2}
  # One or two could be requests that the window's end cut short.
  - same:
      got: routes
      want: "{{ [extra.details.route] + unwritten | map(attribute='route') | list }}"
      optional: "{{ unwritten | selectattr('count', 'le', 2) | map(attribute='route') | list }}"
      weight: 0.5
solutions:
  each-routes-usual-calls: {python: hidden_failures.solve}
mistakes:
  only-calls-that-failed: {like: each-routes-usual-calls, fails: requests}
  only-the-worst-route: {like: each-routes-usual-calls, fails: requests}
