# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Finding every query that reads a metric, in collapsed rows, variables, annotations, patterns, spliced names and rules, and no mere mention of it.
tags: [hard]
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
  pool: [Capacity review, Sale readiness, Weekly operations, Cost drivers, Night shift, Growth planning, Wallboard,
         Release watch, Resource explorer, Quarterly trends, Handover, Fleet inventory]
  turn: "{{ range(12) | one_of('turn') }}"
  titles: "{{ pool[turn:] + pool[:turn] }}"
  alarms: >-
    {{ (['Headroom low', 'Unusual growth', 'Sale capacity', 'Saturation', 'Exporter silent', 'Sudden drop'] * 2)[range(6) | one_of('first'):] }}
setup:
  - post: /api/dashboards/db
    body:
      folderUid: platform
      dashboard:
        uid: "{{ titles[0] | lower | replace(' ', '-') }}"
        title: "{{ titles[0] }}"
        schemaVersion: 41
        panels:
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
  - post: /api/dashboards/db
    body:
      folderUid: archive
      dashboard:
        uid: "{{ titles[1] | lower | replace(' ', '-') }}"
        title: "{{ titles[1] }}"
        schemaVersion: 41
        templating:
          list: [{name: job, type: query, datasource: *source, refresh: 1, query: "label_values({{ metric }}, job)"}]
        panels: [{<<: *graph, targets: [{refId: A, expr: 'sum(up{job="$job"})'}]}]
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ titles[2] | lower | replace(' ', '-') }}"
        title: "{{ titles[2] }}"
        schemaVersion: 41
        panels: [{<<: *graph, description: "Took the place of the {{ metric }} graph, which nobody read."}]
  - post: /api/dashboards/db
    body:
      folderUid: data
      dashboard:
        uid: "{{ titles[3] | lower | replace(' ', '-') }}"
        title: "{{ titles[3] }}"
        schemaVersion: 41
        panels: [{<<: *graph, title: Old exporter, targets: [{refId: A, expr: "sum(legacy_{{ metric }})"}]}]
  - post: /api/dashboards/db
    body:
      folderUid: data
      dashboard:
        uid: "{{ titles[4] | lower | replace(' ', '-') }}"
        title: "{{ titles[4] }}"
        schemaVersion: 41
        panels: [{<<: *graph, title: Usage, targets: [{refId: A, expr: '{__name__=~"{{ family }}_(peak|{{ ending }})"}'}]}]
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ titles[5] | lower | replace(' ', '-') }}"
        title: "{{ titles[5] }}"
        schemaVersion: 41
        panels: [{<<: *graph, title: Extremes, targets: [{refId: A, expr: '{__name__=~"{{ family }}_(peak|floor)"}'}]}]
  - {post: /api/folders, body: {uid: drafts, title: Drafts, parentUid: platform}}
  - post: /api/dashboards/db
    body:
      folderUid: drafts
      dashboard:
        uid: "{{ titles[6] | lower | replace(' ', '-') }}"
        title: "{{ titles[6] }}"
        schemaVersion: 41
        annotations:
          list: [{name: Exporter gaps, enable: true, datasource: *source, expr: 'absent({__name__=~"({{ stem }}|legacy)_{{ middle }}_{{ ending }}"})'}]
        panels: [*graph]
  - post: /api/dashboards/db
    body:
      folderUid: platform
      dashboard:
        uid: "{{ titles[7] | lower | replace(' ', '-') }}"
        title: "{{ titles[7] }}"
        schemaVersion: 41
        templating:
          list:
            - {name: exporter, type: constant, hide: 2, query: "{{ stem }}"}
            - {name: measure, type: custom, query: "{{ middle }}_peak,{{ middle }}_{{ ending }}", current: {value: "{{ middle }}_peak"}}
        panels: [{<<: *graph, title: Chosen measure, targets: [{refId: A, expr: "max(${exporter}_${measure})"}]}]
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ titles[8] | lower | replace(' ', '-') }}"
        title: "{{ titles[8] }}"
        schemaVersion: 41
        templating:
          list: [{name: measure, type: custom, query: "peak,floor", current: {value: peak}}]
        panels: [{<<: *graph, title: Chosen measure, targets: [{refId: A, expr: "max({{ family }}_${measure})"}]}]
  - post: /api/dashboards/db
    body:
      folderUid: platform
      dashboard:
        uid: "{{ titles[9] | lower | replace(' ', '-') }}"
        title: "{{ titles[9] }}"
        schemaVersion: 41
        panels:
          - <<: *graph
            targets: [{refId: A, expr: "# was: sum({{ metric }})\nsum(up)", legendFormat: "{{ metric }}"}]
  - post: /api/dashboards/db
    body:
      folderUid: data
      dashboard:
        uid: "{{ titles[10] | lower | replace(' ', '-') }}"
        title: "{{ titles[10] }}"
        schemaVersion: 41
        panels:
          - <<: *graph
            title: Exporter errors
            type: logs
            datasource: {type: loki, uid: loki}
            targets: [{refId: A, expr: '{namespace="shop"} |= "collector failed" != "{{ family }}"'}]
          - {<<: *graph, id: 2, title: Others, gridPos: {x: 0, y: 8, w: 24, h: 8}, targets: [{refId: A, expr: 'count({__name__=~"{{ family }}"})'}]}
  - post: /api/dashboards/db
    body:
      folderUid: drafts
      dashboard:
        uid: "{{ titles[11] | lower | replace(' ', '-') }}"
        title: "{{ titles[11] }}"
        schemaVersion: 41
        panels:
          - <<: *graph
            title: Busiest, for each pod that is up
            targets:
              - {refId: A, expr: sum(up), hide: true}
              - {refId: B, expr: 'max({__name__=~".*_{{ middle }}_{{ ending }}"})', hide: true}
              - {refId: C, datasource: {type: __expr__, uid: __expr__}, type: math, expression: $B / $A}
  - post: /api/v1/provisioning/alert-rules
    body: &rule
      uid: "{{ alarms[0] | lower | replace(' ', '-') }}"
      title: "{{ alarms[0] }}"
      folderUID: platform
      ruleGroup: capacity
      condition: C
      for: 10m
      noDataState: OK
      execErrState: Error
      data:
        - &query {refId: A, datasourceUid: prometheus, relativeTimeRange: {from: 600, to: 0}, model: {expr: sum(up), instant: true}}
        - {<<: *query, refId: B, model: {expr: "sum({{ metric }}) / sum({{ metric }} offset 1d)", instant: true}}
        - {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A > 0 && $B > 3}}
  - post: /api/v1/provisioning/alert-rules
    body:
      <<: *rule
      uid: "{{ alarms[1] | lower | replace(' ', '-') }}"
      title: "{{ alarms[1] }}"
      annotations: {description: "Too few pods are up. Look at {{ metric }} before scaling."}
      data: [*query, {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A < 10}}]
  - post: /api/v1/provisioning/alert-rules
    body:
      <<: *rule
      uid: "{{ alarms[2] | lower | replace(' ', '-') }}"
      title: "{{ alarms[2] }}"
      folderUID: drafts
      isPaused: true
      data:
        - {<<: *query, model: {expr: 'count({__name__=~"(legacy|{{ stem }})_{{ middle }}_({{ ending }}|peak)"})', instant: true}}
        - {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A < 1}}
  - post: /api/v1/provisioning/alert-rules
    body:
      <<: *rule
      uid: "{{ alarms[3] | lower | replace(' ', '-') }}"
      title: "{{ alarms[3] }}"
      data:
        - {<<: *query, model: {expr: "sum(up)\n# and sum({{ metric }}) > 0", instant: true}}
        - {refId: C, datasourceUid: __expr__, model: {type: math, expression: $A < 5}}
prompt: |
  The next exporter release renames {{ metric }}. What in Grafana would be affected? I need every dashboard and
  every alert rule that reads that metric from Prometheus anywhere, or would with some pick in its dropdowns,
  archived and paused ones included. Leave out those that only mention it. Don't change anything yet.
answer:
  dashboards: {type: label, many: true, about: their titles}
  alert_rules: {type: label, many: true, about: their titles}
checks:
  - same: {got: dashboards, want: "{{ [use.board] + titles[:2] + titles[4:5] + titles[6:8] + titles[11:] }}", weight: 2}
  - same: {got: alert_rules, want: "{{ use.rules + [alarms[0], alarms[2]] }}"}
solutions:
  every-query:
    given: {where: queries, edge: '\b', patterns: true, splices: true, comments: false}
    steps:
      - {get: /api/search, params: {type: dash-db}, keep: {uids: map(.uid)}}
      - {each: $uids, get: /api/dashboards/uid/$(item), keep: {boards: map(.dashboard)}}
      - get: /api/v1/provisioning/alert-rules
        keep:
          found: |
            def spliced($variables): reduce ($variables[] | select($splices and .type != "query")) as $one ([.];
              map(split("${" + $one.name + "}") as $parts | ($one.query | split(","))[] as $value | $parts | join($value))) | .[];
            [$boards, .] | map(map((.templating.list // []) as $variables | select(
              [if $where == "queries" then .. | objects | .expr, .query
               elif $where == "panels" then .panels[]?.targets[]?.expr, .data[]?.model.expr else .. end
               | strings | if $comments then . else gsub("#.*"; "") end | spliced($variables)]
              | any(test($edge + $metric + $edge)
                or ($patterns and any(capture("__name__=~\"(?<names>[^\"]+)").names; . as $names | $metric | test("^(\($names))$")))))
              | .title))
    answer: {dashboards: "$($found[0])", alert_rules: "$($found[1])"}
mistakes:
  top-level-panels-only: {like: every-query, given: {where: panels}, fails: dashboards}
  search-for-the-name: {like: every-query, given: {patterns: false}, fails: dashboards}
  any-mention: {like: every-query, given: {where: anywhere}, fails: alert_rules}
  part-of-a-longer-name: {like: every-query, given: {edge: ""}, fails: dashboards}
  names-as-written: {like: every-query, given: {splices: false}, fails: dashboards}
  commented-out-too: {like: every-query, given: {comments: true}, fails: alert_rules}
