# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_own-dashboard]
tests: Repairing milliseconds shown as seconds, and drawing a threshold line in the same unit.
tags: [easy]
system: generated
scenarios: [bad-deploy]
vars:
  service: >-
    {{ truth.topology.values() | selectattr('metric_convention', '==', 'legacy') | map(attribute='name') | list
    | one_of('service') }}
  objective: "{{ range(250, 800, 50) | one_of('objective') }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ uid }}"
        title: '{{ service }} at a glance'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        panels:
          - id: 1
            type: timeseries
            title: 'Requests'
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: reqps}}
            targets:
              - refId: A
                expr: 'sum(rate(api_requests_total{job="{{ service }}"}[5m]))'
          - id: 2
            type: timeseries
            title: 'p95 latency'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: s}}
            targets:
              - refId: A
                expr: >-
                  histogram_quantile(0.95, sum by (le) (rate(api_request_latency_milliseconds_bucket{job="{{
                  service }}"}[5m])))
prompt: |
  "p95 latency" on the "{{ service }} at a glance" dashboard claims that requests take minutes, which they
  clearly dont. Can you fix it? While you're in there, give it a threshold that shows as a red line at our
  objective of {{ objective }} ms.
checks:
  - panel: &latency
      id: values
      uid: "{{ uid }}"
      title: p95 latency
      query: >-
        histogram_quantile(0.95, sum by (le)
        (rate(api_request_latency_milliseconds_bucket{job="{{ service }}"}[$window])))
      unit: ms
  - panel: {<<: *latency, id: objective, thresholds: [any, "{{ objective }}", red]}
may_change:
  - {kind: dashboard, uid: "{{ uid }}", panels: [p95 latency]}
solutions:
  change-the-unit: {python: latency_unit_and_objective.solve}
  convert-to-seconds: {like: change-the-unit}
mistakes:
  line-left-in-milliseconds: {like: change-the-unit, fails: objective}
  converted-twice: {like: change-the-unit, fails: values}
  line-not-shown: {like: change-the-unit, fails: objective}
