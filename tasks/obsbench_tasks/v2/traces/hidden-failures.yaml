# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Finding the work that is missing below a 200, where a call that was never made leaves no failed span.
tags: [hard]
scenarios: [lapses]
vars:
  edge: "{{ truth.entry_service }}"
  ok: 'resource.service.name = "{{ edge }}" && kind = server && span.http.response.status_code = 200'
  skipped: "{{ truth.lapses | selectattr('kind', '==', 'skipped-write') | map(attribute='details') | list }}"
  writes: '({% for one in skipped %}span.http.route = "{{ one.route }}"{{ " || " if not loop.last }}{% endfor %})'
prompt: |
  I'd like to know how much trouble we hide from customers. In the last 24 hours, how many traced requests did
  {{ edge }} answer with a 200 although some of the work that we normally do before answering such a request didn't
  get done, and on which of its routes? Leave out what we made good, by trying again or by getting the same data
  elsewhere. Count what is in the traces, no scaling up.
answer:
  requests: count
  routes: {type: route, many: true}
facts:
  unrecommended: &over_the_day
    traceql_metrics: >-
      { status = error && span.peer.service = "{{ truth.names.recommendations }}" } << { {{ ok }} } | count_over_time()
    from: "{{ now - 86400 }}"
    to: "{{ now }}"
    pick: .[0].value // 0
  acknowledged:
    <<: *over_the_day
    traceql_metrics: "{ {{ ok }} && {{ writes }} } | count_over_time()"
  written:
    <<: *over_the_day
    traceql_metrics: '{ name = "HSET" || kind = producer } << { {{ ok }} && {{ writes }} } | count_over_time()'
fit:
  - unrecommended > 10 and acknowledged - written > 8
checks:
  - close: {got: requests, want: "{{ unrecommended + acknowledged - written }}", within: 2}
  - same:
      got: routes
      want: "{{ truth.lapses | map(attribute='details') | selectattr('route', 'defined') | map(attribute='route') | list }}"
      weight: 0.5
solutions:
  # A call that nearly every request to a route makes is part of its work. A cache has a database behind it.
  each-routes-usual-calls:
    given: {made_good: '["GET"]'}
    steps:
      - keep: {ok: '"resource.service.name = \"\($edge)\" && kind = server && span.http.response.status_code = 200"'}
      - traceql_metrics: "{ $(ok) } | count_over_time() by (span.http.route)"
        from: $($now - 86400)
        to: $(now)
        keep: {served: "map({route: .labels[], value})"}
      - each: $served
        traceql_metrics: >-
          { $(ok) && span.http.route = "$($item.route)" } >> { (kind = client || kind = producer) && status != error }
          | count_over_time() by (name)
        from: $($now - 86400)
        to: $(now)
        keep:
          short: >-
            [$served, .] | transpose | map(.[0] as $route | {route: $route.route, by: ([.[1][]
            | select((.labels[] | IN($made_good | fromjson[]) | not) and .value > 0.9 * $route.value)
            | $route.value - .value] | max)} | select(.by > 1))
    answer: {requests: $($short | map(.by) | add), routes: $($short | map(.route))}
mistakes:
  only-calls-that-failed:
    like: each-routes-usual-calls
    then:
      - traceql_metrics: '{ status = error && name = "GET /recommendations" } << { $(ok) } | count_over_time()'
        from: $($now - 86400)
        to: $(now)
        keep: {failed: ".[0].value"}
    answer: {requests: $(failed)}
    fails: requests
  only-the-worst-route:
    like: each-routes-usual-calls
    answer: {requests: $($short | map(.by) | max)}
    fails: requests
