# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_own-dashboard]
tests: Adding one grouped rate panel to someone else's dashboard, whose panels must survive.
tags: [easy]
# On the shop, where the acceptance tests play it with work of their own.
scenarios: [bad-deploy]
vars:
  service: "{{ truth.names[['gateway', 'catalog', 'cart'] | one_of('service')] }}"
  title: "{{ ['Traffic by route', 'Requests per route', 'Route throughput', 'Load by route'] | one_of('title') }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ uid }}"
        title: '{{ service }} overview'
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
          - id: 3
            type: text
            title: 'Runbook'
            gridPos: {x: 0, y: 8, w: 12, h: 8}
            options: {mode: markdown, content: 'Restart one pod at a time, and tell the team channel first.'}
prompt: |
  The "{{ service }} overview" dashboard has nothing about traffic. Could you add a graph called
  "{{ title }}" with the requests per second that {{ service }} serves, one line for each route? Take it
  from the metrics, and leave the rest of the dashboard as it is.
checks:
  - panel:
      uid: "{{ uid }}"
      title: "{{ title }}"
      query: sum by (route) (rate(http_requests_total{job="{{ service }}"}[$window]))
      unit: reqps
may_change:
  - {kind: dashboard, uid: "{{ uid }}"}
solutions:
  rate-interval: {python: add_route_traffic.solve}
  histogram-count-with-method: {like: rate-interval}
mistakes:
  every-service: {like: rate-interval, fails: panel}
  not-summed-over-pods: {like: rate-interval, fails: panel}
  window-of-one-scrape: {like: rate-interval, fails: panel}
  replaces-the-other-panels: {like: rate-interval, fails: guard}
