# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
include: [_own-dashboard]
system: generated
scenarios: [slow-query, cpu-throttling]
vars:
  # These two are always busy, and follow the same metric convention.
  cache: "{{ truth.topology.values() | selectattr('kind', '==', 'cache') | first }}"
  service: "{{ [truth.entry_service, cache.callers[0]] | one_of('service') }}"
  at: "{{ (now | floor_to(60)) - 60 * range(10, 340) | one_of('minute') }}"
  buckets: http_request_duration_seconds_bucket{job="{{ service }}"}
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ uid }}"
        title: '{{ service }} objectives'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        panels:
          - id: 1
            type: timeseries
            title: 'p95 latency'
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: ms}}
            targets:
              - refId: A
                expr: '{{ written }}'
          - id: 2
            type: timeseries
            title: 'Requests'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: reqps}}
            targets:
              - refId: A
                expr: 'sum(rate(http_requests_total{job="{{ service }}"}[5m]))'
prompt: |
  Dana doesn't trust "p95 latency" on the "{{ service }} objectives" dashboard. It is meant to be the p95 of
  all the requests that {{ service }} served in the 5 minutes before each point, from its histogram. If it
  shows something else, fix it. If it is right, don't touch it, not even to tidy up: it's in an audit.
  Either way, she needs the true figure for {{ at | stamp }}.
answer:
  was_wrong: {type: boolean, about: whether the panel was wrong when you found it}
  p95: duration
facts:
  true_p95:
    promql: >-
      histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{job="{{ service }}"}[5m])))
    at: "{{ at }}"
    pick: .[0].value
