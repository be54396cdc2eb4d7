# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Finding every query that reads a metric, in collapsed rows, variables, annotations, patterns, spliced names and rules, and no mere mention of it.
tags: [hard]
system: generated
scenarios: [healthy]
vars:
  use: >-
    {{ [
    {'metric': 'redis_memory_used_bytes', 'board': 'Caches and queues', 'rules': []},
    {'metric': 'kafka_consumergroup_lag', 'board': 'Caches and queues', 'rules': ['Consumer lag']},
    {'metric': 'kubelet_volume_stats_used_bytes', 'board': 'PostgreSQL', 'rules': ['Volume almost full']},
    {'metric': 'container_memory_working_set_bytes', 'board': 'Kubernetes pods', 'rules': []},
    {'metric': 'pg_stat_database_numbackends', 'board': 'PostgreSQL', 'rules': []}] | one_of('use') }}
  metric: "{{ use.metric }}"
  family: "{{ metric.rpartition('_')[0] }}"
  ending: "{{ metric.rpartition('_')[2] }}"
  stem: "{{ metric.partition('_')[0] }}"
  middle: "{{ family.partition('_')[2] }}"
  readers:
    - panels:
        - &graph
          id: 1
          type: timeseries
          title: Pods up
          datasource: &source {type: prometheus, uid: prometheus}
          gridPos: {x: 0, y: 0, w: 24, h: 8}
          targets: [{refId: A, expr: sum(up)}]
        - id: 2
          type: row
          title: Details
          collapsed: true
          gridPos: {x: 0, y: 8, w: 24, h: 1}
          panels:
            - {<<: *graph, id: 3, title: Peak, gridPos: {x: 0, y: 9, w: 24, h: 8}, targets: [{refId: A, expr: "max({{ metric }})"}]}
    - templating:
        list: [{name: job, type: query, datasource: *source, refresh: 1, query: "label_values({{ metric }}, job)"}]
      panels: [{<<: *graph, targets: [{refId: A, expr: 'sum(up{job="$job"})'}]}]
    - panels: [{<<: *graph, title: Usage, targets: [{refId: A, expr: '{__name__=~"{{ family }}_(peak|{{ ending }})"}'}]}]
    - annotations:
        list: [{name: Exporter gaps, enable: true, datasource: *source, expr: 'absent({__name__=~"({{ stem }}|legacy)_{{ middle }}_{{ ending }}"})'}]
      panels: [*graph]
    - templating:
        list:
          - {name: exporter, type: constant, hide: 2, query: "{{ stem }}"}
          - {name: measure, type: custom, query: "{{ middle }}_peak,{{ middle }}_{{ ending }}", current: {value: "{{ middle }}_peak"}}
      panels: [{<<: *graph, title: Chosen measure, targets: [{refId: A, expr: "max(${exporter}_${measure})"}]}]
    - panels:
        - <<: *graph
          title: Busiest, for each pod that is up
          targets:
            - {refId: A, expr: sum(up), hide: true}
            - {refId: B, expr: 'max({__name__=~".*_{{ middle }}_{{ ending }}"})', hide: true}
            - {refId: C, datasource: {type: __expr__, uid: __expr__}, type: math, expression: $B / $A}
  lookalikes:
    - panels: [{<<: *graph, description: "Took the place of the {{ metric }} graph, which nobody read."}]
    - panels: [{<<: *graph, title: Old exporter, targets: [{refId: A, expr: "sum(legacy_{{ metric }})"}]}]
    - panels: [{<<: *graph, title: Extremes, targets: [{refId: A, expr: '{__name__=~"{{ family }}_(peak|floor)"}'}]}]
    - templating:
        list: [{name: measure, type: custom, query: "peak,floor", current: {value: peak}}]
      panels: [{<<: *graph, title: Chosen measure, targets: [{refId: A, expr: "max({{ family }}_${measure})"}]}]
    - panels: [{<<: *graph, targets: [{refId: A, expr: "# was: sum({{ metric }})\nsum(up)", legendFormat: "{{ metric }}"}]}]
    - panels:
        - <<: *graph
          title: Exporter errors
          type: logs
          datasource: {type: loki, uid: loki}
          targets: [{refId: A, expr: '{namespace="{{ truth.namespace }}"} |= "collector failed" != "{{ family }}"'}]
        - {<<: *graph, id: 2, title: Others, gridPos: {x: 0, y: 8, w: 24, h: 8}, targets: [{refId: A, expr: 'count({__name__=~"{{ family }}"})'}]}
  # Every kind is there on every seed, and some are there twice.
  affected: "{{ readers + readers | some_of('readers', range(4) | one_of('more readers')) }}"
  boards: "{{ affected + lookalikes + lookalikes | some_of('lookalikes', range(3) | one_of('more lookalikes')) }}"
  titles: >-
    {{ ['Capacity review', 'Sale readiness', 'Weekly operations', 'Cost drivers', 'Night shift', 'Growth planning',
    'Wallboard', 'Release watch', 'Resource explorer', 'Quarterly trends', 'Handover', 'Fleet inventory', 'Morning check',
    'Peak season', 'Budget tracker', 'Migration status', 'Load test results'] | some_of('titles') }}
  reading_rules:
    - data:
        - &query {refId: A, datasourceUid: prometheus, relativeTimeRange: {from: 600, to: 0}, model: {expr: sum(up), instant: true}}
        - {<<: *query, refId: B, model: {expr: "sum({{ metric }}) / sum({{ metric }} offset 1d)", instant: true}}
        - {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A > 0 && $B > 3}}
    - isPaused: true
      data:
        - {<<: *query, model: {expr: 'count({__name__=~"(legacy|{{ stem }})_{{ middle }}_({{ ending }}|peak)"})', instant: true}}
        - {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A < 1}}
  lookalike_rules:
    - annotations: {description: "Too few pods are up. Look at {{ metric }} before scaling."}
      data: [*query, {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A < 10}}]
    - data:
        - {<<: *query, model: {expr: "sum(up)\n# and sum({{ metric }}) > 0", instant: true}}
        - {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A < 5}}
  affected_rules: "{{ reading_rules + reading_rules | some_of('rules', range(3) | one_of('more rules')) }}"
  rules: "{{ affected_rules + lookalike_rules + lookalike_rules | some_of('other rules', range(3) | one_of('more others')) }}"
  alarms: >-
    {{ ['Headroom low', 'Unusual growth', 'Sale capacity', 'Saturation', 'Exporter silent', 'Sudden drop', 'Drift',
    'Overnight spike'] | some_of('alarms') }}
setup:
  - {post: /api/folders, body: {uid: drafts, title: Drafts, parentUid: platform}}
  - each: "{{ range(boards | length) | some_of('order') }}"
    post: /api/dashboards/db
    body:
      folderUid: "{{ 'archive' if item == 1 else ['platform', 'services', 'data', 'drafts', 'archive'] | one_of('folder' ~ item) }}"
      dashboard: "{{ dict(boards[item], uid=titles[item] | lower | replace(' ', '-'), title=titles[item], schemaVersion=41) }}"
  - each: "{{ range(rules | length) | some_of('order of rules') }}"
    post: /api/v1/provisioning/alert-rules
    body:
      uid: "{{ alarms[item] | lower | replace(' ', '-') }}"
      title: "{{ alarms[item] }}"
      folderUID: "{{ ['platform', 'drafts'] | one_of('home' ~ item) }}"
      ruleGroup: capacity
      condition: C
      for: 10m
      noDataState: OK
      execErrState: Error
      isPaused: "{{ 'isPaused' in rules[item] }}"
      annotations: "{{ rules[item].get('annotations', dict()) }}"
      data: "{{ rules[item].data }}"
prompt: |
  The next exporter release renames {{ metric }}. What in Grafana would be affected? I need every dashboard and
  every alert rule that reads that metric from Prometheus anywhere, or would with some pick in its dropdowns,
  archived and paused ones included. Leave out those that only mention it. Don't change anything yet.
answer:
  dashboards: {type: label, many: true, about: their titles}
  alert_rules: {type: label, many: true, about: their titles}
checks:
  - same: {got: dashboards, want: "{{ [use.board] + titles[:affected | length] }}", weight: 2}
  - same: {got: alert_rules, want: "{{ use.rules + alarms[:affected_rules | length] }}"}
solutions:
  every-query: {python: metric_dependents.solve}
mistakes:
  top-level-panels-only: {like: every-query, fails: dashboards}
  search-for-the-name: {like: every-query, fails: dashboards}
  any-mention: {like: every-query, fails: alert_rules}
  part-of-a-longer-name: {like: every-query, fails: dashboards}
  names-as-written: {like: every-query, fails: dashboards}
  commented-out-too: {like: every-query, fails: alert_rules}
