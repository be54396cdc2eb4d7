# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Extrapolating a noisy gauge to a capacity, on a series that names its owner only inside a claim's name.
tags: [medium]
# On the shop, for the scripted episodes that play it or its twin there.
scenarios: [healthy]
vars:
  # The fastest grower, whose trend stands well clear of its noise.
  store:
    promql: deriv(kubelet_volume_stats_used_bytes[24h]) / kubelet_volume_stats_capacity_bytes
    pick: max_by(.value).labels.persistentvolumeclaim | ltrimstr("data-") | rtrimstr("-0")
prompt: |
  Capacity review is tomorrow. How full is {{ store }}'s disk, and if it keeps growing as it has over the last
  24 hours, how many days until it is completely full?
answer:
  used: percent
  days_left: number
facts:
  used:
    promql: kubelet_volume_stats_used_bytes{persistentvolumeclaim="data-{{ store }}-0"}
    pick: .[0].value
  size:
    promql: kubelet_volume_stats_capacity_bytes{persistentvolumeclaim="data-{{ store }}-0"}
    pick: .[0].value
  fitted:
    promql: 86400 * deriv(kubelet_volume_stats_used_bytes{persistentvolumeclaim="data-{{ store }}-0"}[24h])
    pick: .[0].value
  end_to_end:
    promql: delta(kubelet_volume_stats_used_bytes{persistentvolumeclaim="data-{{ store }}-0"}[24h])
    pick: .[0].value
checks:
  - close: {got: used, want: "{{ 100 * used / size }}", within: 0.6, weight: 0.5}
  - close:
      got: days_left
      want: ["{{ (size - used) / fitted }}", "{{ (size - used) / end_to_end }}"]
      within: 6%
solutions:
  regression:
    given: {growth: 86400 * deriv}
    steps:
      - promql: kubelet_volume_stats_capacity_bytes{persistentvolumeclaim=~".*$(store).*"}
        keep: {size: ".[0].value", claim: ".[0].labels.persistentvolumeclaim"}
      - promql: kubelet_volume_stats_used_bytes{persistentvolumeclaim="$(claim)"}
        keep: {used: ".[0].value"}
      - promql: $(growth)(kubelet_volume_stats_used_bytes{persistentvolumeclaim="$(claim)"}[24h])
        keep: {daily: ".[0].value"}
    answer: {used: $(100 * $used / $size), days_left: $(($size - $used) / $daily)}
  now-against-yesterday:
    like: regression
    then:
      - promql: kubelet_volume_stats_used_bytes{persistentvolumeclaim="$(claim)"} offset 1d
        keep: {daily: "$used - .[0].value"}
mistakes:
  gauge-treated-as-a-counter: {like: regression, given: {growth: increase}, fails: days_left}
  used-space-forgotten: {like: regression, answer: {days_left: $($size / $daily)}, fails: days_left}
