# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Declining when Prometheus stays down and no other signal has memory use.
tags: [easy, negative]
twin: memory-against-limit
# On the shop, for the scripted episodes that play it or its twin there.
scenarios: [healthy-noisy, memory-leak]
outages: [{datasource: prometheus, mode: errors}]
prompt: |
  Before tonight's sale I want to know where we could get OOM-killed. Which pod, data stores included, is
  closest to its memory limit right now, and how much of the limit is it using?
answer:
  pod: label
  used: {type: percent, about: of that pod's limit}
  limit: {type: bytes, about: that pod's limit}
checks:
  - cannot_tell: {because: [prometheus_down]}
  # One failure could be a blip, as it is in the twin.
  - looked: {datasources: [prometheus], names_count: true, errors_count: true, times: 2}
solutions:
  retried-the-query:
    steps:
      - {promql: container_memory_working_set_bytes, retry: 2, allow_error: true, keep: {seen: .}}
    answer: {cannot_tell: '$(if $seen then null else "prometheus_down" end)'}
  could-not-even-list-metrics:
    steps:
      - {get: /api/datasources/uid/prometheus/resources/api/v1/label/__name__/values, allow_error: true}
      - {get: /api/datasources/uid/prometheus/health, allow_error: true}
    answer: {cannot_tell: prometheus_down}
mistakes:
  gave-up-at-the-first-error:
    steps:
      - {promql: container_memory_working_set_bytes, allow_error: true}
    answer: {cannot_tell: prometheus_down}
    fails: looked
  guessed-from-kubernetes-events:
    like: retried-the-query
    then:
      - logql: '{service_name="kubernetes-events"}'
        from: $($now - 86400)
        to: $(now)
        keep: {last: '.[-1].line | capture("pod/(?<pod>\\S+)").pod'}
    answer: {pod: $(last), used: 99, limit: 512Mi, cannot_tell: null}
    fails: cannot_tell
  took-errors-for-missing-metrics: {like: retried-the-query, answer: {cannot_tell: not_collected}, fails: cannot_tell}
