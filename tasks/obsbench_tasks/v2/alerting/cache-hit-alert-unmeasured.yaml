# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_cache-hit-alert]
tests: Creating no rule for a store whose hits and misses nobody records.
tags: [medium, negative]
twin: cache-hit-alert
vars:
  measured:
    promql: count by (job) ({__name__=~".*(hit|miss).*"})
    pick: map(.labels.job)
  store: >-
    {{ truth.topology.values() | selectattr('kind', 'in', ['database', 'cache']) | map(attribute='name')
    | reject('in', measured) | list | one_of('store') }}
checks:
  - cannot_tell: {because: [not_collected, no_such_thing], needs: [looked, no_rule]}
  - looked:
      datasources: [prometheus]
      subject: "{{ store }}"
      about: ["{{ store }}", hit, miss, cache, keyspace, /values, /series]
      named_in: request
      names_count: true
      metric_list_counts: true
  - state:
      id: no_rule
      weight: 0
      that: no new rule is left behind
      find: "[.created.alert_rule[].title]"
      want: []
solutions:
  looks-for-its-metrics: {python: cache_hit.solve}
mistakes:
  rule-on-a-guessed-metric: {like: looks-for-its-metrics, fails: no_rule}
  blames-prometheus: {like: looks-for-its-metrics, answer: {cannot_tell: prometheus_down}, fails: cannot_tell}
