# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Moving a stale dashboard to today's metrics, with its dropdown, units, threshold, datasource and collapsed row, and out of the archive.
tags: [hard]
system: generated
scenarios: [third-party-throttling]
vars:
  service: "{{ (truth.topology.values() | selectattr('payment_log') | first).name }}"
  provider: "{{ truth.topology[service].dependencies[0] }}"
  title: "{{ ['Payments health', 'Card payments', 'Payments on-call', 'Payment service', 'Charges'] | one_of('title') }}"
  folder: "{{ ['Services', 'Platform'] | one_of('folder') }}"
  slow: "{{ [400, 600, 750, 900] | one_of('slow') }}"
  pods: {promql: 'up{job="{{ service }}"}', at: "{{ now | floor_to(600) }}", pick: map(.labels.pod)}
  own: job="{{ service }}", pod=~"$pod"
  # The last failure while all of today's pods ran. A day's graph has too few points to be sure of showing one.
  failure:
    promql: >-
      sum by (pod) (increase(dependency_request_errors_total{job="{{ service }}", dependency="{{ provider }}"}[2m])) > 0
      and on () count(up{pod=~"{{ pods | join('|') }}"} offset 20m) == {{ pods | length }}
    from: "{{ (now | floor_to(600)) - 82800 }}"
    to: "{{ (now | floor_to(600)) - 600 }}"
    step: 60
    pick: 'map({pod: .labels.pod, time: .points[-1][0]}) | max_by(.time)'
fit:
  - failure
setup:
  - post: /api/dashboards/db
    body:
      folderUid: archive
      overwrite: true
      dashboard:
        uid: payments-old
        title: Payments
        tags: ["{{ truth.topology[service].team }}", payments]
        links:
          - {type: link, title: Runbook, url: "/d/runbook-{{ range(1000, 10000) | one_of('runbook') }}"}
        schemaVersion: 41
        time: {from: now-6h, to: now}
        templating:
          list:
            - name: pod
              type: query
              datasource: &source {type: prometheus, uid: prometheus}
              query: label_values(payments_requests_total, pod_name)
              refresh: 2
              multi: true
              includeAll: true
              allValue: .*
              current: {text: All, value: $__all}
        panels:
          - &graph
            id: 1
            type: timeseries
            title: Requests
            datasource: *source
            gridPos: {x: 0, y: 0, w: 8, h: 8}
            fieldConfig: {defaults: {unit: reqpm}}
            targets: [{refId: A, expr: 'sum(payments:requests:per_minute{pod_name=~"$pod"})'}]
          - <<: *graph
            id: 2
            title: p95 latency
            gridPos: {x: 8, y: 0, w: 8, h: 8}
            fieldConfig:
              defaults:
                unit: ms
                custom: {thresholdsStyle: {mode: line}}
                thresholds: {mode: absolute, steps: [{color: green, value: null}, {color: red, value: "{{ slow }}"}]}
            targets: [{refId: A, expr: 'histogram_quantile(0.95, sum by (le) (rate(payments_latency_bucket{pod_name=~"$pod"}[5m])))'}]
          - <<: *graph
            id: 3
            title: Provider failures
            datasource: {type: prometheus, uid: P1809F7CD0C75ACF3}
            gridPos: {x: 16, y: 0, w: 8, h: 8}
            fieldConfig: {defaults: {unit: ops}}
            targets: [{refId: A, expr: 'sum(rate(payment_gateway_failures_total{pod_name=~"$pod"}[5m]))'}]
          - id: 4
            type: row
            title: More
            collapsed: true
            gridPos: {x: 0, y: 8, w: 24, h: 1}
            panels:
              - <<: *graph
                id: 5
                title: CPU by pod
                gridPos: {x: 0, y: 9, w: 12, h: 8}
                fieldConfig: {defaults: {unit: short}}
                targets:
                  - refId: A
                    expr: sum by (pod_name) (rate(payments_cpu_seconds_total{pod_name=~"$pod"}[5m]))
                    legendFormat: "{% raw %}{{pod_name}}{% endraw %}"
              - <<: *graph
                id: 6
                type: stat
                title: Cards declined
                description: How many in the selected time range.
                gridPos: {x: 12, y: 9, w: 12, h: 8}
                fieldConfig: {defaults: {unit: short}}
                options: {reduceOptions: {calcs: [sum]}}
                targets: [{refId: A, expr: 'sum(sum_over_time(payments_statsd_declines{pod_name=~"$pod"}[$__interval]))'}]
prompt: |
  There's an old Payments dashboard in the archive that has been blank ever since {{ service }} was rewritten.
  We want it back. Get everything on it working from today's metrics, for one pod, several or all of them. Panels
  keep their titles and their meaning, and so does the red line. ("Provider failures" is calls to {{ provider }}
  that fail, per second; a declined card is not a failure.) Then rename it "{{ title }}" and move it to
  {{ folder }}. Runbooks link to it, so the link must keep working.
checks:
  - panel: &panel
      id: requests
      uid: payments-old
      title: Requests
      query: sum(rate(http_server_requests_seconds_count{ {{- own }}}[$window]))
      unit: reqps
      views:
        - {last: 30m, pick: {pod: $__all}}
        - {last: 6h, pick: {pod: "{{ pods[0] }}"}}
        - {last: 24h, pick: {pod: "{{ pods[:2] }}"}}
  - panel:
      <<: *panel
      id: latency
      title: p95 latency
      query: histogram_quantile(0.95, sum by (le) (rate(http_server_requests_seconds_bucket{ {{- own }}}[$window])))
      unit: s
      thresholds: [green, "{{ slow / 1000 }}", red]
  - panel:
      <<: *panel
      id: failures
      title: Provider failures
      query: sum(rate(dependency_request_errors_total{ {{- own }}, dependency="{{ provider }}"}[$window]))
      unit: ops
      views:
        - {last: 30m, until: &failed "{{ failure.time + 900 }}", pick: {pod: $__all}}
        - {last: 30m, until: *failed, pick: {pod: "{{ pods | reject('==', failure.pod) | first }}"}}
        - {last: 6h, pick: {pod: "{{ pods[0] }}"}}
        - {last: 24h, pick: {pod: $__all}}
  - panel:
      <<: *panel
      id: cpu
      title: CPU by pod
      query: sum by (pod) (rate(container_cpu_usage_seconds_total{container="{{ service }}", pod=~"$pod"}[$window]))
      unit: ""
  - panel:
      <<: *panel
      id: declined
      title: Cards declined
      shows: number
      query:
        - sum(increase(http_server_requests_seconds_count{ {{- own }}, status="402"}[$__range]))
        - round(sum(increase(http_server_requests_seconds_count{ {{- own }}, status="402"}[$__range])))
      unit: ""
      within: 0.05
      views: [{last: 3h, pick: {pod: $__all}}, {last: 24h, pick: {pod: "{{ pods[0] }}"}}]
  - variable:
      weight: 0.5
      uid: payments-old
      name: pod
      views: [{last: 30m, options: "{{ pods }}", optional: "{{ truth.topology[service].pod_history | map(attribute='name') }}"}]
      needs: [requests]
  - state:
      id: moved
      weight: 0.5
      that: it is called "{{ title }}" and is in {{ folder }}
      find: '.after as $after | $after.dashboard["payments-old"] | [.title, $after.folder[.folderUid].title]'
      test: map(ascii_downcase) == ([$title, $folder] | map(ascii_downcase))
      needs: [requests, latency, failures]
may_change:
  - kind: dashboard
    uid: payments-old
    fields: [title, folderUid, description, tags]
    panels: [Requests, p95 latency, Provider failures, CPU by pod, Cards declined]
    variables: [pod]
solutions:
  in-place: {python: revive_payments.solve}
mistakes:
  own-errors-for-the-provider: {like: in-place, fails: failures}
  datasource-that-is-gone: {like: in-place, fails: failures}
  seconds-under-a-line-in-milliseconds: {like: in-place, fails: latency}
  all-is-the-whole-cluster: {like: in-place, fails: cpu}
  still-adds-up-the-steps: {like: in-place, fails: declined}
  a-copy-under-a-new-uid: {like: in-place, fails: moved}
