# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
include: [_own-dashboard]
system: generated
scenarios: [bad-deploy]
vars:
  run: >-
    {{ truth.changes | selectattr('kind', '==', 'scheduled-job') | selectattr('end') | selectattr('end', '<', now - 5400)
    | selectattr('end', '>', now - 79200) | one_of('job') }}
  opening: "{{ (truth.topology.values() | selectattr('metric_convention', '==', 'legacy') | first).name }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: platform
      dashboard:
        uid: "{{ uid }}"
        title: 'Ops scrapbook'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-1h, to: now}
        templating:
          list:
            - name: service
              type: query
              datasource: {type: prometheus, uid: prometheus}
              query: 'label_values(app_build_info, job)'
              refresh: 2
              current: {text: "{{ opening }}", value: "{{ opening }}"}
        panels:
          - id: 1
            type: timeseries
            title: 'Throttled periods'
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: ops}}
            targets:
              - refId: A
                expr: >-
                  sum(rate(container_cpu_cfs_throttled_periods_total{ {{- 'container_name' if 'Throttled
                  periods' in dead else 'container' }}="$service"}[5m]))
          - id: 2
            type: timeseries
            title: 'Dependency calls'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: reqps}}
            targets:
              - refId: A
                expr: >-
                  sum(rate({{ 'dependency_requests_total' if 'Dependency calls' in dead else
                  'dependency_request_duration_seconds_count' }}{job="$service"}[5m]))
          - id: 3
            type: timeseries
            title: 'Open connections'
            gridPos: {x: 0, y: 8, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: >-
                  sum({{ 'db_pool_connections_active' if 'Open connections' in dead else
                  'db_pool_connections_in_use' }}{job="$service"})
          - id: 4
            type: timeseries
            title: 'Spring requests'
            gridPos: {x: 12, y: 8, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: reqps}}
            targets:
              - refId: A
                expr: 'sum(rate(http_server_requests_seconds_count{job="$service"}[5m]))'
          - id: 5
            type: timeseries
            title: 'Batch job running'
            gridPos: {x: 0, y: 16, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: 'sum(kube_cronjob_status_active{cronjob="{{ run.value }}"}) > 0'
          - id: 6
            type: timeseries
            title: 'Cache evictions'
            gridPos: {x: 12, y: 16, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: ops}}
            targets:
              - refId: A
                expr: 'sum(rate(redis_evicted_keys_total[5m]))'
          - &graph
            id: 10
            type: timeseries
            title: 'Pool wait per request'
            gridPos: {x: 0, y: 24, w: 6, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            targets:
              - refId: A
                expr: >-
                  sum(rate(db_pool_wait_seconds_total{job="$service"}[5m])) / sum(rate({{ 'tenant' if 'Pool wait per request'
                  in dead else 'http' }}_requests_total{job="$service"}[5m]))
          - <<: *graph
            id: 11
            title: 'Database load'
            gridPos: {x: 6, y: 24, w: 6, h: 8}
            targets:
              - refId: A
                expr: >-
                  sum({{ 'pg_stat_database_numbackends' if 'Database load' in dead else 'db_pool_connections_max' }}{job="$service"})
          - <<: *graph
            id: 12
            title: 'Messages handled'
            gridPos: {x: 12, y: 24, w: 6, h: 8}
            targets:
              - {refId: A, expr: 'sum(rate(messages_processed_total{job="$service"}[5m]))', hide: "{{ 'Messages handled' in dead }}"}
              - {refId: B, expr: 'sum(rate(messages_retried_total{job="$service"}[5m]))'}
          - <<: *graph
            id: 13
            title: 'Restarts'
            gridPos: {x: 18, y: 24, w: 6, h: 8}
            targets:
              - {refId: A, expr: 'sum(increase(kube_pod_container_status_restarts{container="$service"}[1h]))'}
              - {refId: B, expr: 'sum(increase(kube_pod_container_status_restarts_total{container="$service"}[1h]))'}
          - id: 7
            type: row
            title: 'More'
            gridPos: {x: 0, y: 32, w: 24, h: 1}
            collapsed: true
            panels:
              - id: 8
                type: timeseries
                title: 'Cache keys'
                gridPos: {x: 0, y: 33, w: 12, h: 8}
                datasource: {type: prometheus, uid: prometheus}
                fieldConfig: {defaults: {unit: short}}
                targets:
                  - refId: A
                    expr: >-
                      sum(redis_db_keys{{ '{env="prod"}' if 'Cache keys' in dead else '{namespace="%s"}' % truth.namespace }})
              - id: 9
                type: timeseries
                title: 'Retransmits'
                gridPos: {x: 12, y: 33, w: 12, h: 8}
                datasource: {type: prometheus, uid: prometheus}
                fieldConfig: {defaults: {unit: ops}}
                targets:
                  - refId: A
                    expr: >-
                      sum(rate(node_netstat_Tcp_RetransSegs{job="{{ 'node' if 'Retransmits' in dead else
                      'node-exporter' }}"}[5m]))
prompt: |
  Half of "Ops scrapbook" says "No data" whenever I open it. Delete the panels that are really dead, meaning
  that as they stand they show no data at any time in the last 24 hours, whatever is picked in the dropdown (a
  flat zero is data). Don't repair or change anything else. Also, when did "Batch job running" last show
  anything, to within five minutes?
answer:
  deleted: {type: label, many: true, about: "the titles of the panels that you deleted, if any"}
  last_shown: time
facts:
  last:
    promql: sum(kube_cronjob_status_active{cronjob="{{ run.value }}"}) > 0
    from: "{{ now - 86400 }}"
    to: "{{ now }}"
    step: 30
    pick: .[0].points[-1][0]
