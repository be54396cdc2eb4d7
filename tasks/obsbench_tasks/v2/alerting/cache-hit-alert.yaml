# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_cache-hit-alert]
tests: A rule on a ratio that falls, for one named instance among several that export the same metrics.
tags: [medium]
vars:
  # A cache with fewer reads never has a stampede.
  busy: >-
    {{ [truth.topology.catalog_cache, truth.topology.price_cache] | selectattr('operations.0.rate', '>', 0.121)
    | map(attribute='role') | list }}
  role: "{{ busy | one_of('cache') }}"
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
        - {scenario: cache-stampede, victim: "{{ role }}"}
        - {scenario: cache-stampede, fires: false}
solutions:
  hit-ratio: {python: cache_hit.solve}
  miss-ratio: {like: hit-ratio}
mistakes:
  every-cache: {like: hit-ratio, when: busy | length > 1, fails: alert_rule}
  counters-without-a-rate: {like: hit-ratio, fails: alert_rule}
