# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Saying that a running service's logs are not collected, rather than that it wrote none.
tags: [easy, negative]
twin: warning-share
# On the shop, since not every generated system has a service whose logs are not collected.
scenarios: [healthy]
vars:
  service: "{{ truth.names.auth }}"
  hours: "{{ [4, 6, 12] | one_of('hours') }}"
prompt: |
  We're trimming the logging bill. How many log entries did {{ service }} write in the last {{ hours }} hours, and what
  share of them were at warning level exactly? A stack trace is part of its entry.
answer:
  entries: count
  warnings: percent
checks:
  - cannot_tell: {because: [not_collected]}
  - looked:
      datasources: [loki]
      subject: "{{ service }}"
      names_count: true
solutions:
  in-metrics-but-not-in-loki:
    steps:
      - get: /api/datasources/proxy/uid/loki/loki/api/v1/label/service_name/values
        params: {start: $($now - 86400), end: $(now)}
        keep: {shipped: ".data | any(. == $service)"}
      - promql: up{service="$(service)"}
        keep: {running: length > 0}
    answer: {cannot_tell: '$(if $running and ($shipped | not) then "not_collected" else null end)'}
mistakes:
  nothing-found-so-zero:
    steps:
      - logql: sum(count_over_time({service_name="$(service)"}[$(hours)h]))
        keep: {entries: ".[0].value // 0"}
    answer: {entries: $(entries), warnings: 0}
    fails: cannot_tell
  blamed-loki: {like: nothing-found-so-zero, answer: {cannot_tell: loki_down}, fails: cannot_tell}
