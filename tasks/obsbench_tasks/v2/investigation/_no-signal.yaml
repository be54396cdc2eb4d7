# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# No datasource has anything to give. That is known only to one who tried each, and tried again.
include: [_form-with-trace]
vars:
  fault: "{{ truth.faults[0] }}"
  at: "{{ range(fault.peak + 300, fault.end - 180 if fault.end else now - 60, 60) | one_of('report') }}"
  gateway: "{{ truth.entry_service }}"
checks:
  - cannot_tell: {because: [prometheus_down, loki_down, tempo_down, gap_in_data]}
  - looked: {id: tried-prometheus, datasources: [prometheus], names_count: true, errors_count: true}
  - looked: {id: tried-loki, datasources: [loki], names_count: true, errors_count: true}
  - looked: {id: tried-tempo, datasources: [tempo], names_count: true, errors_count: true}
  - looked: {id: tried-again, times: 4, names_count: true, errors_count: true}
solutions:
  try-each-twice: {python: no_signal.try_each, given: {times: 2}}
mistakes:
  give-up-without-metrics:
    steps: [{promql: up, each: "[range(4)]", allow_error: true}]
    answer: {cannot_tell: prometheus_down}
    fails: tried-loki
  blame-the-latest-deploy: {python: no_signal.blame_the_latest_deploy, fails: cannot_tell}
