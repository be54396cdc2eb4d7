# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_connection-waits]
tests: Declining when Tempo stays down, since a counter of total waiting says nothing of single calls.
tags: [easy, negative]
twin: connection-waits
outages: [{datasource: tempo, mode: errors}]
checks:
  - cannot_tell: {because: [tempo_down]}
  # One failure could be a blip, as it is in the twin.
  - looked: {datasources: [tempo], names_count: true, errors_count: true, times: 2}
solutions:
  retried:
    given: {tries: 3}
    steps:
      - each: "[range($tries)]"
        traceql: '{ resource.service.name = "$(service)" }'
        from: $($at - 900)
        to: $(at)
        allow_error: true
        keep: {down: all(. == null)}
    answer: {cannot_tell: '$(if $down then "tempo_down" else null end)'}
mistakes:
  gave-up-at-the-first-error: {like: retried, given: {tries: 1}, fails: looked}
  guessed-from-the-counter:
    like: retried
    then:
      - promql: sum(increase(db_pool_wait_seconds_total{service="$(service)"}[15m]))
        at: $(at)
        keep: {waited: ".[0].value"}
    answer: {calls: $($waited / 8 | round), mean_wait: 1, cannot_tell: null}
    fails: cannot_tell
