# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Keeps the id of a trace that shows `$found` as `$trace`.
- keep: {trace: "null"}
- traceql: $($found.spans)
  when: $found.spans
  from: $($found.first)
  to: $([$found.last - 300, $found.first + 3600] | min)
  limit: 3
  retry: 2
  keep: {trace: ".[0].id"}
