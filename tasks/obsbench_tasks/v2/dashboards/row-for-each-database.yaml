# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A row that repeats over a multi-value variable, whose value is under another label in each panel, with a top two over the whole range.
tags: [hard]
system: generated
scenarios: [slow-query]
vars:
  title: >-
    {{ ['Database', 'Postgres', 'SQL server', 'DB fleet', 'Primary', 'Storage tier'] | one_of('subject') }}
    {{ ['capacity', 'headroom', 'wallboard', 'limits', 'pressure', 'saturation', 'load', 'review'] | one_of('title') }}
  warn: "{{ [60, 65, 70, 75] | one_of('warn') }}"
  page: "{{ [80, 85, 90] | one_of('page') }}"
  databases: "{{ truth.topology.values() | selectattr('system', '==', 'postgresql') | map(attribute='name') | list }}"
  example: "{{ databases[1] }}"
  # Whether some server's top two change along the way.
  overtaken:
    promql: topk by (job) (2, sum by (job, query) (rate(pg_stat_statements_seconds_total[5m])))
    from: "{{ (now | floor_to(600)) - 21600 }}"
    to: "{{ now | floor_to(600) }}"
    step: 300
    pick: group_by(.labels.job) | any(length > 2)
prompt: |
  Please build "{{ title }}" in the Data stores folder. It has a dropdown "database" of our PostgreSQL servers
  ({{ example }} and the others, looked up so that new ones appear), where I can pick several or All. Each
  picked server gets a row of its own, titled "Server" followed by its name, with four panels:

  - "Disk", a gauge of how full its volume is now, in percent: green, orange from {{ warn }}%, red from {{ page }}%
  - "Connections", a graph of its open connections as a percentage of the most that it allows
  - "Client pools", a graph with a line for each service or worker that connects to it, named after that client:
    how full its connection pool to this server is, in percent, on whichever of its pods is fullest
  - "Heaviest statements", a graph of the mean time that a call takes, for just the two statements that took the
    most time in total over the time range picked at the top: two lines, named after the statements (or one, if
    the server runs no more)
checks:
  - panel: &disk
      id: disk
      dashboard: "{{ title }}"
      folder: Data stores
      title: Disk
      shows: number
      types: [gauge, bargauge]
      query: >-
        100 * sum(kubelet_volume_stats_used_bytes{persistentvolumeclaim=~"data-$database-0"})
        / sum(kubelet_volume_stats_capacity_bytes{persistentvolumeclaim=~"data-$database-0"})
      unit: percent
      within: 0.005
      row: Server
      repeat: database
      views:
        - {last: 30m, pick: {database: $__all}}
        - {last: 6h, until: "{{ now - 43200 }}", pick: {database: "{{ databases[1:] }}"}}
  - panel: {<<: *disk, id: colours, weight: 0.5, thresholds: [green, "{{ warn }}", amber, "{{ page }}", red]}
  - panel:
      <<: *disk
      id: connections
      title: Connections
      shows: graph
      types: []
      query: 100 * sum(pg_stat_database_numbackends{job=~"$database"}) / sum(pg_settings_max_connections{job=~"$database"})
  - panel: &graph
      <<: *disk
      id: pools
      title: Client pools
      shows: graph
      types: []
      query: 100 * max by (job) (db_pool_connections_in_use{pool=~"$database"} / db_pool_connections_max)
  - panel:
      <<: *graph
      id: statements
      title: Heaviest statements
      query: >-
        sum by (query) (rate(pg_stat_statements_seconds_total{job=~"$database"}[$window]))
        / sum by (query) (rate(pg_stat_statements_calls_total{job=~"$database"}[$window]))
        and topk(2, sum by (query) (increase(pg_stat_statements_seconds_total{job=~"$database"}[$__range] @ end())))
      unit: s
      within: 0.02
      views: [{last: 30m, pick: {database: "{{ databases[:2] }}"}}, {last: 6h, pick: {database: $__all}}]
  - variable:
      weight: 0.5
      dashboard: "{{ title }}"
      folder: Data stores
      name: database
      views: [{options: "{{ databases }}"}]
      multi: true
      all: true
      exclusions: false
      needs: [connections]
solutions:
  percent: {python: row_for_each_database.solve}
  ratio-with-relative-thresholds: {like: percent}
mistakes:
  row-does-not-repeat: {like: percent, fails: disk}
  percent-thresholds-on-a-ratio: {like: percent, fails: colours}
  labels-do-not-match: {like: percent, fails: connections}
  top-two-of-each-step: {like: percent, when: overtaken, fails: statements}
