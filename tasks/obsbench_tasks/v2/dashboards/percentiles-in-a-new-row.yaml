# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_own-dashboard]
tests: Three percentiles in one panel under a new row, after a collapsed one, from whichever histogram the service has; in German.
tags: [medium]
# On the shop, where the acceptance tests play it with work of their own.
scenarios: [bad-deploy]
vars:
  role: "{{ ['payments', 'pricing', 'inventory', 'search'] | one_of('service') }}"
  service: "{{ truth.names[role] }}"
  row: "{{ ['Latenz', 'Antwortzeiten', 'Performance'] | one_of('row') }}"
  buckets: >-
    sum by (le) (rate({{ {'payments': 'http_server_requests_seconds', 'search': 'api_request_latency_milliseconds'}.get(role,
    'grpc_server_handling_seconds') }}_bucket{job="{{ service }}"}[$window]))
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ uid }}"
        title: '{{ service }} Betrieb'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        panels:
          - id: 1
            type: row
            title: 'Ressourcen'
            gridPos: {x: 0, y: 0, w: 24, h: 1}
          - id: 2
            type: timeseries
            title: 'CPU'
            gridPos: {x: 0, y: 1, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: >-
                  sum by (pod) (rate(container_cpu_usage_seconds_total{container="{{ service }}"}[5m]))
                legendFormat: '{% raw %}{{pod}}{% endraw %}'
          - id: 3
            type: timeseries
            title: 'Speicher'
            gridPos: {x: 12, y: 1, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: bytes}}
            targets:
              - refId: A
                expr: 'sum by (pod) (container_memory_working_set_bytes{container="{{ service }}"})'
                legendFormat: '{% raw %}{{pod}}{% endraw %}'
          - id: 4
            type: row
            title: 'Rollout'
            gridPos: {x: 0, y: 9, w: 24, h: 1}
            collapsed: true
            panels:
              - id: 5
                type: timeseries
                title: 'Pods je Version'
                gridPos: {x: 0, y: 10, w: 12, h: 8}
                datasource: {type: prometheus, uid: prometheus}
                fieldConfig: {defaults: {unit: short}}
                targets:
                  - refId: A
                    expr: 'count by (version) (app_build_info{job="{{ service }}"})'
                    legendFormat: '{% raw %}{{version}}{% endraw %}'
prompt: |
  Hallo! Kannst du im Dashboard "{{ service }} Betrieb" eine neue Zeile (Row) "{{ row }}" anlegen und darin
  einen Graphen "Perzentile"? Er soll aus den Metriken zeigen, wie lange {{ service }} für seine Anfragen
  braucht, über alle Pods und Endpunkte zusammen: drei Linien, in der Legende p50, p95 und p99, mit
  passender Zeiteinheit. Alles andere bitte so lassen, wie es ist.
checks:
  - panel: &percentiles
      id: percentiles
      weight: 3
      uid: "{{ uid }}"
      title: Perzentile
      lines:
        p50: histogram_quantile(0.5, {{ buckets }})
        p95: histogram_quantile(0.95, {{ buckets }})
        p99: histogram_quantile(0.99, {{ buckets }})
      unit: "{{ 'ms' if role == 'search' else 's' }}"
  - panel: {<<: *percentiles, id: row, weight: 1, row: "{{ row }}"}
may_change:
  - {kind: dashboard, uid: "{{ uid }}"}
solutions:
  open-row: {python: percentiles_in_a_new_row.solve}
  collapsed-row: {like: open-row}
mistakes:
  no-row: {like: open-row, fails: row}
  mean-of-the-pods: {like: open-row, fails: percentiles}
  copied-without-changing-the-quantile: {like: open-row, fails: percentiles}
