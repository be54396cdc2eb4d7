# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Asks each datasource once about the 15 minutes up to `$at`. `$answering` counts those that gave data.
- promql: up
  at: $(at)
  allow_error: true
  keep: {answering: "[.[0] // empty] | length"}
- logql: '{namespace="shop"}'
  from: $($at - 900)
  to: $(at)
  limit: 1
  allow_error: true
  keep: {answering: "$answering + ([.[0] // empty] | length)"}
- traceql: "{}"
  from: $($at - 900)
  to: $(at)
  limit: 1
  allow_error: true
  keep: {answering: "$answering + ([.[0] // empty] | length)"}
