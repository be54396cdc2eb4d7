# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
include: [_own-dashboard]
system: generated
scenarios: [bad-deploy]
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ uid }}"
        title: '{{ service }} triage'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        panels:
          - id: 1
            type: timeseries
            title: 'CPU'
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: >-
                  sum by (pod) (rate(container_cpu_usage_seconds_total{container="{{ service }}"}[5m]))
                legendFormat: '{% raw %}{{pod}}{% endraw %}'
          - id: 2
            type: timeseries
            title: 'Memory'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: bytes}}
            targets:
              - refId: A
                expr: 'sum by (pod) (container_memory_working_set_bytes{container="{{ service }}"})'
                legendFormat: '{% raw %}{{pod}}{% endraw %}'
prompt: |
  On the "{{ service }} triage" dashboard, add a logs panel "Warnings and errors" with the lines that
  {{ service }} itself logs at those two levels, and nothing else. If we don't have its logs, an empty panel
  would only mislead on-call: in that case leave the dashboard alone and tell me.
