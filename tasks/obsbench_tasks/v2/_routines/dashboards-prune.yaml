# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Deletes the panels of "Ops scrapbook" that had no data in the last `$hours`, with its dropdown on `$pick`:
# `each` option, the `saved` one, or a pattern. Gives `$deleted` and `$last_shown`.
- get: /api/search
  params: {query: Ops scrapbook}
  keep: {found: ".[0]"}
- promql: count by (job) (app_build_info)
  keep: {options: map(.labels.job)}
- get: /api/dashboards/uid/$($found.uid)
  keep:
    board: .dashboard
    picks: '{each: $options, saved: [$board.templating.list[0].current.value]}[$pick] // [$pick]'
    panels: "[$board.panels[] | ., (select($opens_rows) | .panels[]?) | select(.targets)]"
    queries: |
      $panels | map([.targets[] | select(.hide | not) | .expr | split("=\"$service\"")
        | $picks[] as $picked | "(" + join("=~\"" + $picked + "\"") + ")"] | unique | join(" or "))
- each: $queries
  promql: $(item)
  from: $($now - $hours * 3600)
  to: $(now)
  step: 120
  keep:
    deleted: "[to_entries[] | select(.value == []) | $panels[.key].title]"
    last_shown: .[$panels | map(.title) | index("Batch job running")][0].points[-1][0]
    pruned: $board | del((.panels[], .panels[].panels[]?) | select([.title] - $deleted == []))
- post: /api/dashboards/db
  when: $deleted != []
  body: {dashboard: $(pruned), folderUid: $($found.folderUid)}
