# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_own-dashboard]
tests: Repairing legends, where one query has summed away the label that its legend needs.
tags: [easy]
system: generated
scenarios: [bad-deploy]
vars:
  service: >-
    {{ truth.topology.values() | selectattr('kind', '==', 'service') | selectattr('dependencies.1', 'defined')
    | rejectattr('autoscaled') | map(attribute='name') | list | one_of('service') }}
  same_name: "{{ ['job', 'namespace', 'service'] | one_of('same name') }}"
  summed_to: "{{ ['container', 'namespace', 'job'] | one_of('summed to') }}"
  pod_legend: "{{ ['pod', 'pod_name', 'instance'] | one_of('pod legend') }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ uid }}"
        title: '{{ service }} internals'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        panels:
          - id: 1
            type: timeseries
            title: 'Calls to each dependency'
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: reqps}}
            targets:
              - refId: A
                expr: >-
                  sum by ({{ same_name }}, dependency) (rate(dependency_request_duration_seconds_count{job="{{ service
                  }}"}[5m]))
                legendFormat: "{{ '{{%s}}' % same_name }}"
          - id: 2
            type: timeseries
            title: 'CPU of each pod'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: >-
                  sum by ({{ summed_to }}) (rate(container_cpu_usage_seconds_total{container="{{ service
                  }}"}[5m]))
                legendFormat: "{{ '{{%s}}' % pod_legend }}"
          - id: 3
            type: timeseries
            title: 'Memory of each pod'
            gridPos: {x: 0, y: 8, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: bytes}}
            targets:
              - refId: A
                expr: 'sum by (pod) (container_memory_working_set_bytes{container="{{ service }}"})'
                legendFormat: '{% raw %}{{pod}}{% endraw %}'
prompt: |
  Two graphs on "{{ service }} internals" are useless. On "Calls to each dependency" every line has the same
  name, and on "CPU of each pod" I can't find my pods at all. Make both do what their titles say, with just
  the dependency's or the pod's name in the legend.
checks:
  - panel:
      id: dependencies
      uid: "{{ uid }}"
      title: Calls to each dependency
      query: sum by (dependency) (rate(dependency_request_duration_seconds_count{job="{{ service }}"}[$window]))
      unit: reqps
      tidy_legend: true
  - panel:
      id: pods
      uid: "{{ uid }}"
      title: CPU of each pod
      query: sum by (pod) (rate(container_cpu_usage_seconds_total{container="{{ service }}"}[$window]))
      tidy_legend: true
may_change:
  - {kind: dashboard, uid: "{{ uid }}", panels: [Calls to each dependency, CPU of each pod]}
solutions:
  legend-formats: {python: identical_legends.solve}
  display-names: {like: legend-formats}
mistakes:
  legend-without-the-grouping: {like: legend-formats, fails: pods}
  automatic-legend: {like: legend-formats, fails: dependencies}
