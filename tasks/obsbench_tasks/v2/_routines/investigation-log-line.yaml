# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Keeps the first line of a log entry with `$found`'s error as `$line`.
- logql: '{service_name="$($found.logged_by)"} |~ `[tT]ype"?[=:]"?$($found.kind)` != "unexpected status"'
  from: $($found.first - 120)
  to: $($found.first)
  limit: 1
  keep: {line: '.[0].line | split("\n")[0]'}
