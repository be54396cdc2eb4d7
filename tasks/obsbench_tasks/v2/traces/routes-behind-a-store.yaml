# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Which entry routes reach a store at any depth, and the share of requests rather than of calls.
tags: [medium]
system: generated
scenarios: [healthy]
vars:
  store: >-
    {{ truth.topology.values() | selectattr('system', 'in', ['postgresql', 'redis']) | map(attribute='name') | list | one_of('store') }}
  edge: "{{ truth.entry_service }}"
prompt: |
  {{ store }} muss für ein Upgrade kurz vom Netz. Welche Routen von {{ edge }} greifen darauf zu, egal über wie viele
  Zwischenstationen und auch wenn nur gelegentlich? Und welcher Anteil aller Anfragen an {{ edge }} hat mindestens
  einmal darauf zugegriffen? Bitte anhand der Traces der letzten 3 Stunden, und nenn mir dazu, wie viele dieser
  Traces darauf zugreifen (ohne Hochrechnung, nur Anfragen an {{ edge }}).
answer:
  routes: {type: route, many: true}
  share: percent
  traces: count
facts:
  reaching:
    traceql_metrics: >-
      { span.peer.service = "{{ store }}" } << { resource.service.name = "{{ edge }}" && kind = server }
      | count_over_time() by (name)
    from: "{{ now - 10800 }}"
    to: "{{ now }}"
    pick: "{routes: map(.labels.name), count: (map(.value) | add)}"
  requests:
    traceql_metrics: '{ resource.service.name = "{{ edge }}" && kind = server } | count_over_time()'
    from: "{{ now - 10800 }}"
    to: "{{ now }}"
    pick: .[0].value
fit:
  - reaching.routes and reaching.count >= 20
checks:
  - same: {got: routes, want: "{{ reaching.routes }}"}
  - close: {got: share, want: "{{ 100 * reaching.count / requests }}", within: 3%}
  - close: {got: traces, want: "{{ reaching.count }}", within: 1%, needs: [routes]}
solutions:
  ancestors-at-the-edge:
    given: {kind: "&& kind = server"}
    steps:
      - traceql_metrics: >-
          { span.peer.service = "$(store)" } << { resource.service.name = "$(edge)" && kind = server }
          | count_over_time() by (name)
        from: $($now - 10800)
        to: $(now)
        keep: {routes: map(.labels.name), reaching: map(.value) | add}
      - traceql_metrics: '{ resource.service.name = "$(edge)" $(kind) } | count_over_time()'
        from: $($now - 10800)
        to: $(now)
        keep: {requests: ".[0].value"}
    answer: {routes: $(routes), traces: $(reaching), share: $(100 * $reaching / $requests)}
mistakes:
  every-edge-span-as-a-request: {like: ancestors-at-the-edge, given: {kind: ""}, fails: share}
  the-callers-own-routes:
    like: ancestors-at-the-edge
    then:
      - traceql_metrics: '{ span.peer.service = "$(store)" } < { } | count_over_time() by (name)'
        from: $($now - 10800)
        to: $(now)
        keep: {routes: map(.labels.name)}
    fails: routes
