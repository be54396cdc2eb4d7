# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_cache-hit-alert]
tests: A rule on a ratio that falls, for one named instance among several that export the same metrics.
tags: [medium]
vars:
  role: "{{ ['catalog_cache', 'price_cache'] | one_of('cache') }}"
  store: "{{ truth.names[role] }}"
checks:
  - alert_rule:
      title: "{{ store }} hit ratio"
      folder: Data stores
      condition:
        query: >-
          sum(rate(redis_keyspace_hits_total{job="{{ store }}"}[5m]))
          / sum(rate(redis_keyspace_hits_total{job="{{ store }}"}[5m]) + rate(redis_keyspace_misses_total[5m]))
        below: "{{ limit / 100 }}"
        for: "{{ wait }}m"
        exact: true
      histories:
        - {scenario: cache-stampede, victim: catalog_cache, fires: "{{ role == 'catalog_cache' }}"}
        - {scenario: cache-stampede, victim: price_cache, fires: "{{ role == 'price_cache' }}"}
solutions:
  hit-ratio:
    given:
      but: {}
      edit:
        title: <store> hit ratio
        folder: Data stores
        expr: 100 * <hits> / (<hits> + <misses>)
        below: <limit>
        wait: <wait>m
    steps:
      - keep:
          fill: |
            def total($what; $of): "sum by (job) (rate(redis_keyspace_\($what)_total{job=~'\($of)'}[5m]))";
            {$store, $limit, $wait, rest: (100 - $limit), hits: total("hits"; $store), misses: total("misses"; $store),
             all_hits: total("hits"; ".+"), all_misses: total("misses"; ".+")}
      - use: alerting-save
  miss-ratio:
    like: hit-ratio
    given: {but: {expr: 100 * <misses> / (<hits> + <misses>), below: null, above: <rest>}}
mistakes:
  every-cache:
    like: hit-ratio
    given: {but: {expr: 100 * <all_hits> / (<all_hits> + <all_misses>)}}
    fails: alert_rule
  counters-without-a-rate:
    like: hit-ratio
    given:
      but:
        expr: >-
          100 * redis_keyspace_hits_total{job="<store>"} / (redis_keyspace_hits_total + redis_keyspace_misses_total)
    fails: alert_rule
