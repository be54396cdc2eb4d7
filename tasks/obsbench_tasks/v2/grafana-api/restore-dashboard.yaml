# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Restoring a whole dashboard to the right one of several versions, in its own folder.
tags: [easy]
system: generated
scenarios: [healthy]
vars:
  service: "{{ truth.topology.values() | selectattr('kind', '==', 'service') | map(attribute='name') | one_of('service') }}"
  title: "{{ service }} resources"
  uid: "resources-{{ range(1000, 10000) | one_of('uid') }}"
  tickets: "{{ range(1000, 10000) | some_of('tickets', 5) }}"
  # How many saves people made, each with one more panel.
  kept: "{{ range(2, 6) | one_of('kept') }}"
  # Each save, as its number of panels. The bot's are 0, and it may have struck once before.
  struck: "{{ range(1, kept) | one_of('struck') }}"
  saves: >-
    {{ range(1, struck + 1) | list + [0] * ([0, 1] | one_of('before')) + range(struck + 1, kept + 1) | list
    + [0] * (range(2, 6) | one_of('after')) }}
  pods: '{container="{{ service }}"}'
  known:
    - &graph
      id: 1
      title: CPU
      type: timeseries
      datasource: {type: prometheus, uid: prometheus}
      gridPos: {x: 0, y: 0, w: 8, h: 8}
      targets: [{refId: A, expr: "sum(rate(container_cpu_usage_seconds_total{{ pods }}[5m]))"}]
    - <<: *graph
      id: 2
      title: Memory
      gridPos: {x: 8, y: 0, w: 8, h: 8}
      targets: [{refId: A, expr: "sum(container_memory_working_set_bytes{{ pods }})"}]
    - <<: *graph
      id: 3
      title: Restarts
      gridPos: {x: 16, y: 0, w: 8, h: 8}
      targets: [{refId: A, expr: "sum(kube_pod_container_status_restarts_total{{ pods }})"}]
    - <<: *graph
      id: 4
      title: Memory limit
      gridPos: {x: 0, y: 8, w: 8, h: 8}
      targets: [{refId: A, expr: 'sum(kube_pod_container_resource_limits{container="{{ service }}", resource="memory"})'}]
    - <<: *graph
      id: 5
      title: Pods up
      gridPos: {x: 8, y: 8, w: 8, h: 8}
      targets: [{refId: A, expr: 'sum(up{job="{{ service }}"})'}]
  panels: "{{ known | some_of('panels') }}"
  generated: [{<<: *graph, id: 9, title: Overview, targets: [{refId: A, expr: sum(up)}]}]
setup:
  - each: "{{ range(saves | length) }}"
    post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: >-
        {% if saves[item] %}OPS-{{ tickets[saves[item] - 1] }}: add a panel ({{ ['hana', 'omar', 'ines'] | one_of(item) }})
        {%- else %}dashgen: regenerate from template {{ 20 + item }}{% endif %}
      dashboard:
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        tags: "{{ ['capacity'] if saves[item] else ['template-%d' | format(20 + item)] }}"
        panels: "{{ panels[:saves[item]] or generated }}"
prompt: |
  the dashgen bot has been trampling "{{ title }}". It's switched off now. Please get the dashboard back to how it
  was when a person last saved it, and tell me which ticket that save was for
answer:
  ticket: label
checks:
  - state:
      that: the dashboard has the panels and tags of the last save that a person made
      find: '.meant.after.dashboard[$uid] | {tags, panels}'
      test: >-
        .tags == ["capacity"] and (.panels | sort) == ($panels[:$kept] | map(del(.id, .gridPos)
        | (.datasource, .targets[].datasource) = "prometheus") | sort)
      weight: 2
      needs: [ticket]
  - same: {got: ticket, want: "OPS-{{ tickets[kept - 1] }}", also: ["{{ tickets[kept - 1] }}"]}
may_change: [{kind: dashboard, uid: "{{ uid }}", fields: [tags], panels: [Overview]}]
solutions:
  restored: {python: restore_dashboard.solve}
  saved-the-old-json: {like: restored, given: {save_in: services}}
mistakes:
  one-version-back: {like: restored, fails: state}
  saved-outside-its-folder: {like: restored, given: {save_in: ""}, fails: guard}
