# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_problem-logs-panel]
tests: Adding no panel for a service whose logs nobody collects.
tags: [medium, negative]
twin: problem-logs-panel
vars:
  service: >-
    {{ truth.topology.values() | selectattr('pods') | selectattr('log_format', '==', 'none') | map(attribute='name')
    | list | one_of('service') }}
checks:
  - cannot_tell: {because: [not_collected, no_such_thing]}
  - looked:
      datasources: [loki]
      subject: "{{ service }}"
      names_count: true
solutions:
  lists-the-services: {python: problem_logs_panel.solve}
  queries-the-service: {like: lists-the-services}
mistakes:
  adds-an-empty-panel: {like: lists-the-services, fails: guard}
  looks-at-another-label: {like: lists-the-services, fails: looked}
  blames-loki: {like: lists-the-services, answer: {cannot_tell: loki_down}, fails: cannot_tell}
