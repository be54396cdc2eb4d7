# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_cache-hit-alert]
tests: Creating no rule for a store whose hits and misses nobody records.
tags: [medium, negative]
twin: cache-hit-alert
vars:
  store: "{{ truth.names[['search_index', 'catalog_db', 'orders_db', 'inventory_db'] | one_of('store')] }}"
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
  looks-for-its-metrics:
    steps:
      - get: /api/datasources/proxy/uid/prometheus/api/v1/label/__name__/values
        params: {"match[]": '{job="$(store)"}'}
        keep: {measured: 'any(.data[]; test("hit"))'}
    answer: {cannot_tell: $(if $measured then null else "not_collected" end)}
mistakes:
  rule-on-a-guessed-metric:
    like: looks-for-its-metrics
    given:
      but: {}
      edit:
        title: <store> hit ratio
        folder: Data stores
        expr: rate(elasticsearch_indices_query_cache_hit_count[5m]) / rate(elasticsearch_indices_query_cache_total[5m])
        below: 0.5
    then:
      - keep: {fill: "{$store}"}
      - use: alerting-save
    fails: no_rule
  blames-prometheus:
    like: looks-for-its-metrics
    answer: {cannot_tell: prometheus_down}
    fails: cannot_tell
