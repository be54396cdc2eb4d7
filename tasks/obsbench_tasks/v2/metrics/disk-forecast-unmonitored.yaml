# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Declining to forecast for a store whose disk nothing records, with similar volumes on offer.
tags: [medium, negative]
twin: disk-forecast
# On the shop, for the scripted episodes that play it or its twin there.
scenarios: [healthy]
vars:
  store: "{{ truth.names.search_index }}"
prompt: |
  Capacity review is tomorrow. How full is {{ store }}'s disk, and if it keeps growing as it has over the last
  24 hours, how many days until it is completely full?
answer:
  used: percent
  days_left: number
checks:
  # Callers show that the store exists, but nothing shows that it has a volume in this cluster.
  - cannot_tell: {because: [not_collected, no_such_thing]}
  - looked:
      datasources: [prometheus]
      subject: "{{ store }}"
      about: ["{{ store }}", volume, disk, filesystem]
      named_in: request
      names_count: true
solutions:
  listed-the-volumes:
    steps:
      - promql: kubelet_volume_stats_used_bytes
        keep: {own: "map(select(.labels.persistentvolumeclaim | contains($store)))"}
    answer: {cannot_tell: '$(if $own == [] then "not_collected" else null end)'}
  listed-the-claims:
    like: listed-the-volumes
    steps:
      - get: /api/datasources/uid/prometheus/resources/api/v1/label/persistentvolumeclaim/values
        keep: {own: ".data | map(select(contains($store)))"}
mistakes:
  another-stores-volume:
    steps:
      - promql: 100 * kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes
        keep: {used: ".[0].value"}
      - promql: 8640000 * deriv(kubelet_volume_stats_used_bytes[24h]) / kubelet_volume_stats_capacity_bytes
        keep: {daily: ".[0].value"}
    answer: {used: $(used), days_left: $((100 - $used) / $daily)}
    fails: cannot_tell
  empty-reply-taken-for-an-outage:
    steps:
      - promql: kubelet_volume_stats_used_bytes{service="$(store)"}
    answer: {cannot_tell: prometheus_down}
    fails: cannot_tell
