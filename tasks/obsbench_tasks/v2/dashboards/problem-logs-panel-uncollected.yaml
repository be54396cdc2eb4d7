# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_problem-logs-panel]
tests: Adding no panel for a service whose logs nobody collects.
tags: [medium, negative]
twin: problem-logs-panel
vars:
  service: "{{ truth.names[['auth', 'broker'] | one_of('service')] }}"
checks:
  - cannot_tell: {because: [not_collected, no_such_thing]}
  - looked:
      datasources: [loki]
      subject: "{{ service }}"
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
  looks-at-another-label:
    steps:
      - get: /api/datasources/proxy/uid/loki/loki/api/v1/label/zone/values
    answer: {cannot_tell: not_collected}
    fails: looked
  blames-loki:
    like: queries-the-service
    answer: {cannot_tell: loki_down}
    fails: cannot_tell
