# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_prune-dead-panels]
tests: Deleting nothing from a dashboard whose empty panels all have data at another time or for another pick.
tags: [hard, negative, held-out]
twin: prune-dead-panels
vars:
  dead: []
checks:
  - close: {got: last_shown, want: "{{ last }}", within: 330}
  - same: {got: deleted, want: [], needs: [last_shown, looked, looked-in-the-row]}
  # Whether these panels live depends on labels, which a list of metric names does not show.
  - looked: &look {datasources: [prometheus], about: [db_pool_], named_in: request, names_count: true}
  - looked: {<<: *look, id: looked-in-the-row, about: [redis_db_keys, node_netstat_Tcp_RetransSegs]}
solutions:
  runs-every-panel:
    given: {hours: 24, pick: each, opens_rows: true}
    steps:
      - use: dashboards-prune
    answer: {deleted: $(deleted), last_shown: $(last_shown)}
mistakes:
  saved-pick-only:
    like: runs-every-panel
    given: {pick: saved}
    fails: guard
  saved-range-only:
    like: runs-every-panel
    given: {hours: 1}
    fails: guard
