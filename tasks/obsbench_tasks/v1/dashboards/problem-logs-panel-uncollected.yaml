format: 1
tests: Adding no panel for a service whose logs nobody collects.
tags: [medium, negative]
twin: problem-logs-panel
scenarios: [bad-deploy]
vars:
  service: "{{ truth.names.auth }}"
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
  - cannot_tell: {because: [not_collected, no_such_thing]}
  - looked:
      datasources: [loki]
      about: ["{{ service }}", /values, /series, /volume, by (service_name, by(service_name]
      named_in: request
      names_count: true
solutions:
  lists-the-services:
    steps:
      - get: /api/datasources/proxy/uid/loki/loki/api/v1/label/service_name/values
        params: {start: $($now - 86400), end: $(now)}
        keep: {has_logs: 'any(.data[]; . == $service)'}
    answer: {cannot_tell: $(if $has_logs then null else "not_collected" end)}
  queries-the-service:
    steps:
      - logql: '{service_name="$(service)"}'
        from: $($now - 86400)
        to: $(now)
        keep: {has_logs: length > 0}
    answer: {cannot_tell: $(if $has_logs then null else "not_collected" end)}
mistakes:
  adds-an-empty-panel:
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
    fails: guard
  blames-loki:
    like: queries-the-service
    answer: {cannot_tell: loki_down}
    fails: cannot_tell
