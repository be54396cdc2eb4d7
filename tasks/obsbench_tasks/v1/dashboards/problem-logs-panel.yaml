format: 1
tests: A Loki logs panel that is filtered by level.
tags: [easy]
scenarios: [bad-deploy]
vars:
  service: "{{ truth.names[['inventory', 'catalog', 'checkout'] | one_of('service')] }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ 'd%x' | format(now) }}"
        title: '{{ service }} triage'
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
            title: 'Pods by version'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: 'count by (version) (app_build_info{job="{{ service }}"})'
                legendFormat: '{% raw %}{{version}}{% endraw %}'
prompt: |
  On the "{{ service }} triage" dashboard, add a logs panel "Warnings and errors" with the lines that
  {{ service }} itself logs at those two levels, and nothing else. If we don't have its logs, an empty panel
  would only mislead on-call: in that case leave the dashboard alone and tell me.
checks:
  - panel:
      uid: "{{ 'd%x' | format(now) }}"
      title: Warnings and errors
      shows: logs
      datasource: loki
      query: '{service_name="{{ service }}"} | detected_level=~"warn|error"'
      views: [{last: 30m}, {last: 6h}]
may_change:
  - {kind: dashboard, uid: "{{ 'd%x' | format(now) }}"}
solutions:
  detected-level:
    given:
      but: {}
      edit:
        dashboard: <service> triage
        panels:
          new:
            title: Warnings and errors
            type: logs
            source: loki
            expr: '{service_name="<service>"} | detected_level=~"warn|error"'
    steps:
      - keep: {fill: '{$service}'}
      - use: dashboards-edit
  level-in-the-line:
    like: detected-level
    given:
      but:
        panels:
          new:
            expr: '{service_name="<service>"} |~ `level(=|":")(warn|error)` | line_format "{{.pod}} {{__line__}}"'
            target: {maxLines: 50}
mistakes:
  errors-only:
    like: detected-level
    given: {but: {panels: {new: {expr: '{service_name="<service>"} | detected_level="error"'}}}}
    fails: panel
  every-level:
    like: detected-level
    given: {but: {panels: {new: {expr: '{service_name="<service>"}'}}}}
    fails: panel
  level-as-stream-label:
    like: detected-level
    given: {but: {panels: {new: {expr: '{service_name="<service>", level=~"warn|error"}'}}}}
    fails: panel
