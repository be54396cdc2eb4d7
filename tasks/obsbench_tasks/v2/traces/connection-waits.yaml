# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_connection-waits]
tests: Filtering and averaging a numeric attribute in milliseconds, when Tempo fails once and then answers.
tags: [medium]
outages: [{datasource: tempo, mode: errors, clears_after: 1}]
vars:
  waited: 'resource.service.name = "{{ service }}" && span.db.pool.wait_ms > {{ limit }}'
  mean_of_all: &mean
    traceql_metrics: "{ {{ waited }} } | avg_over_time(span.db.pool.wait_ms)"
    from: "{{ at - 900 }}"
    to: "{{ at }}"
    pick: .[0].value // 0
  mean_of_connected:
    <<: *mean
    traceql_metrics: "{ {{ waited }} && status != error } | avg_over_time(span.db.pool.wait_ms)"
facts:
  waits:
    traceql: "{ {{ waited }} }"
    from: "{{ at - 900 }}"
    to: "{{ at }}"
    limit: 5000
    params: {spss: 100}
    pick: '[.[].spans[] | select(.start >= $at - 900 and .start < $at) | .attributes["db.pool.wait_ms"] / 1000]'
fit:
  - waits | length >= 6
checks:
  - close: {got: calls, want: "{{ waits | length }}", within: 3%, at_least: 1, needs: [mean_wait]}
  - close: {got: mean_wait, want: "{{ waits | sum / waits | length }}", within: 4%, needs: [calls]}
solutions:
  span-metrics:
    given: {only: ""}
    steps:
      - each: '["count_over_time()", "avg_over_time(span.db.pool.wait_ms)"]'
        traceql_metrics: '{ resource.service.name = "$(service)" && span.db.pool.wait_ms > $(limit)$(only) } | $(item)'
        from: $($at - 900)
        to: $(at)
        retry: 1
        keep: {calls: ".[0][0].value // 0", mean: ".[1][0].value // 0"}
    answer: {calls: $(calls), mean_wait: $(mean) ms}
mistakes:
  only-those-that-got-a-connection:
    # In a mild shortage, too few waits time out to move the mean.
    when: mean_of_connected < 0.95 * mean_of_all
    like: span-metrics
    given: {only: " && status != error"}
    fails: mean_wait
  milliseconds-for-seconds: {like: span-metrics, answer: {mean_wait: $(mean)}, fails: mean_wait}
  gave-up-at-the-first-error:
    steps: [{traceql: '{ resource.service.name = "$(service)" }', from: $($at - 900), to: $(at), allow_error: true}]
    answer: {cannot_tell: tempo_down}
