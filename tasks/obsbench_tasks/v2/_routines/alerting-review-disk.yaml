# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Reads the rule "Disk headroom" and tries its query at `$at`. Gives `$broken`, and the `$fullness` of
# the volume of `$store` then.
- get: /api/v1/provisioning/alert-rules
  keep: {found: '.[] | select(.title == "Disk headroom")', query: "$found.data[0].model"}
- promql: 100 * kubelet_volume_stats_used_bytes{persistentvolumeclaim="data-$(store)-0"} / kubelet_volume_stats_capacity_bytes
  at: $(at)
  keep: {fullness: ".[0].value"}
- promql: $($query.expr)
  at: $(at)
  keep: {broken: '$found.for != "5m" or $query.range or all(.[]; (.value - $fullness) | . * . > 0.01)'}
