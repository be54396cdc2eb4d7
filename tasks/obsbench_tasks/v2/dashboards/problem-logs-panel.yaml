# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_problem-logs-panel]
tests: A Loki logs panel that is filtered by level.
tags: [easy]
vars:
  # A filter that leaves out a level shows only where there are lines of it.
  troubled:
    logql: >-
      sum by (service_name) (count_over_time({service_name=~".+"} | detected_level="warn" [5h])) > 5
      and sum by (service_name) (count_over_time({service_name=~".+"} | detected_level="error" [5h]))
    pick: map(.labels.service_name)
  service: >-
    {{ truth.topology.values() | selectattr('kind', '==', 'service') | map(attribute='name') | select('in', troubled)
    | reject('==', truth.entry_service) | list | one_of('service') }}
checks:
  - panel:
      uid: "{{ uid }}"
      title: Warnings and errors
      shows: logs
      datasource: loki
      query: '{service_name="{{ service }}"} | detected_level=~"warn|error"'
      views: [{last: 30m}, {last: 6h}]
may_change:
  - {kind: dashboard, uid: "{{ uid }}"}
solutions:
  detected-level: {python: problem_logs_panel.solve}
  level-in-the-line: {like: detected-level}
mistakes:
  errors-only: {like: detected-level, fails: panel}
  every-level: {like: detected-level, fails: panel}
  level-as-stream-label: {like: detected-level, fails: panel}
