# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_own-dashboard]
tests: Repairing a multi-value variable, whose panels match with `=` and whose custom All value is too wide for Loki.
tags: [medium]
# On the shop, where the acceptance tests play it with work of their own.
scenarios: [bad-deploy]
vars:
  title: "{{ ['Redis fleet', 'Redis health', 'Redis instances'] | one_of('title') }}"
  caches: "{{ [truth.names.catalog_cache, truth.names.price_cache, truth.names.cart_store] }}"
  opening: "{{ caches | one_of('opening') }}"
  others: "{{ caches | reject('==', opening) | list }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: data
      dashboard:
        uid: "{{ uid }}"
        title: '{{ title }}'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        templating:
          list:
            - name: cache
              type: query
              datasource: {type: prometheus, uid: prometheus}
              query: 'label_values(redis_commands_processed_total, job)'
              refresh: 2
              multi: true
              includeAll: true
              allValue: "{{ ['.+', '..*', '[a-z].*'] | one_of('all') }}"
              current: {text: ["{{ opening }}"], value: ["{{ opening }}"]}
        panels:
          - id: 1
            type: timeseries
            title: 'Commands'
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: ops}}
            targets:
              - refId: A
                expr: >-
                  sum by (job) (rate(redis_commands_processed_total{job="$cache"}[$__rate_interval]))
                legendFormat: '{% raw %}{{job}}{% endraw %}'
          - id: 2
            type: timeseries
            title: 'CPU'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: >-
                  sum by (container)
                  (rate(container_cpu_usage_seconds_total{container="$cache"}[$__rate_interval]))
                legendFormat: '{% raw %}{{container}}{% endraw %}'
          - id: 3
            type: logs
            title: 'Server log'
            gridPos: {x: 0, y: 8, w: 12, h: 8}
            datasource: {type: loki, uid: loki}
            targets:
              - refId: A
                expr: '{service_name="$cache"}'
prompt: |
  The "{{ title }}" dashboard is fine with one cache selected, but tick two, or All, and everything goes blank.
  Please make every panel show the selected caches, and only those, for any selection.
checks:
  - panel: &panel
      id: commands
      uid: "{{ uid }}"
      title: Commands
      query: >-
        sum by (job) (rate(redis_commands_processed_total{job=~"$cache", job=~"{{ caches | join('|') }}"}[$window]))
      unit: ops
      views:
        - {last: 3h, pick: {cache: "{{ others }}"}}
        - {last: 30m, pick: {cache: $__all}}
        - {last: 3h, pick: {cache: "{{ opening }}"}}
  - panel:
      <<: *panel
      id: cpu
      title: CPU
      query: >-
        sum by (container) (rate(container_cpu_usage_seconds_total{container=~"$cache",
        container=~"{{ caches | join('|') }}"}[$window]))
      unit: short
  - panel:
      <<: *panel
      id: log
      title: Server log
      shows: logs
      datasource: loki
      query: '{service_name=~"$cache", service_name=~"{{ caches | join("|") }}"}'
may_change:
  - {kind: dashboard, uid: "{{ uid }}", panels: [Commands, CPU, Server log], variables: [cache]}
solutions:
  all-means-the-options: {python: multi_select_goes_blank.solve}
mistakes:
  all-matches-everything: {like: all-means-the-options, fails: cpu}
  dropdown-made-single: {like: all-means-the-options, fails: commands}
  filter-removed: {like: all-means-the-options, fails: commands}
