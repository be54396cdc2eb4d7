# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Keeps a number of requests at the edge as `$count`. `$wanted` has them as a filter on the access log
# (`lines`) and as a counter (`series`), with `span` and `until`. `$source` is the reading to trust.
- logql: sum by (pod, collector) (count_over_time({log_type="access"} $($wanted.lines) [$($wanted.span)]))
  at: $($wanted.until)
  keep:
    count: |
      if $source == "lines" then . else group_by(.labels.pod) | map(max_by(.value)) end | map(.value) | add // 0
- when: $source == "counters"
  promql: sum(increase($($wanted.series)[$($wanted.span)]))
  at: $($wanted.until)
  keep: {count: ".[0].value // 0 | round"}
