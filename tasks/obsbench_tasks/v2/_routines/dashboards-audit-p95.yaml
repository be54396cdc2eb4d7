# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Compares the first panel of "`$service` objectives" with the true p95 around `$at`, and repairs it if
# they differ, unless it `$trusts` it. Gives `$wrong` and `$p95`, and takes `$but` as dashboards-edit does.
- get: /api/search
  params: {query: $(service) objectives}
  keep:
    found: .[0]
    right: |
      "histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{job=\"\($service)\"}[5m])))"
- get: /api/dashboards/uid/$($found.uid)
  keep: {board: .dashboard}
- promql: $(right)
  at: $(at)
  keep: {p95: ".[0].value"}
- promql: abs(($($board.panels[0].targets[0].expr)) / 1000 / on () $(right) - 1) > 0.01
  from: $($now - 21600)
  to: $(now)
  step: 300
  keep:
    wrong: length > 0 and ($trusts | not)
    fill: "{}"
    edit: '{dashboard: $found.title, panels: {p95: {title: "p95 latency", expr: $right, unit: "s"}}}'
    repair: ($edit * $but).panels.p95
    repaired: |
      $board | .panels[0] |= (.targets[0].expr = $repair.expr | .fieldConfig.defaults.unit = $repair.unit)
- post: /api/dashboards/db
  when: $wrong
  body: {dashboard: $(repaired), folderUid: $($found.folderUid)}
