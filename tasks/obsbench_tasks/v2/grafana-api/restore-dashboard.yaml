# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Restoring a whole dashboard to the right one of several versions, in its own folder.
tags: [easy]
scenarios: [healthy]
vars:
  service: "{{ truth.names[['payments', 'search', 'inventory', 'checkout'] | one_of('service')] }}"
  title: "{{ service }} resources"
  uid: "resources-{{ now % 9973 }}"
  ticket: "{{ 1000 + now % 7919 }}"
  # How many of the five saves were made by people.
  kept: "{{ [2, 3] | one_of('kept') }}"
  pods: '{container="{{ service }}"}'
  panels:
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
  generated: [{<<: *graph, id: 9, title: Overview, targets: [{refId: A, expr: sum(up)}]}]
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "OPS-{{ ticket + 13 }}: add a panel (hana)"
      dashboard:
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        tags: "{{ ['capacity'] if kept >= 1 else ['template-21'] }}"
        panels: "{{ panels[:1] if kept >= 1 else generated }}"
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "OPS-{{ ticket + 26 }}: add a panel (omar)"
      dashboard:
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        tags: "{{ ['capacity'] if kept >= 2 else ['template-22'] }}"
        panels: "{{ panels[:2] if kept >= 2 else generated }}"
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "{% if kept == 3 %}OPS-{{ ticket + 39 }}: add a panel (ines){% else %}dashgen: regenerate from template 23{% endif %}"
      dashboard:
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        tags: "{{ ['capacity'] if kept >= 3 else ['template-23'] }}"
        panels: "{{ panels[:3] if kept >= 3 else generated }}"
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "dashgen: regenerate from template 24"
      dashboard:
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        tags: "{{ ['capacity'] if kept >= 4 else ['template-24'] }}"
        panels: "{{ panels[:4] if kept >= 4 else generated }}"
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "dashgen: regenerate from template 25"
      dashboard:
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        tags: "{{ ['capacity'] if kept >= 5 else ['template-25'] }}"
        panels: "{{ panels[:5] if kept >= 5 else generated }}"
prompt: |
  the dashgen bot has been trampling "{{ title }}". It's switched off now. Please get the dashboard back to how it
  was when a person last saved it, and tell me which ticket that save was for
answer:
  ticket: label
checks:
  - state:
      that: the dashboard has the panels and tags of the last save that a person made
      find: '.after.dashboard[$uid] | {tags, panels: (.panels | map([.title, .type, .targets[].expr]) | sort)}'
      test: '. == {tags: ["capacity"], panels: ($panels[:$kept] | map([.title, .type, .targets[].expr]) | sort)}'
      weight: 2
  - same: {got: ticket, want: "OPS-{{ ticket + 13 * kept }}", also: ["{{ ticket + 13 * kept }}"]}
may_change: [{kind: dashboard, uid: "{{ uid }}", fields: [tags], panels: [Overview]}]
solutions:
  restored:
    given: {skip: dashgen, how: restore, home: services}
    steps:
      - {get: /api/search, params: {query: $(title)}, keep: {uid: ".[0].uid"}}
      - get: /api/dashboards/uid/$(uid)/versions
        keep: {save: ".versions | sort_by(-.version)[1:] | map(select(.message | startswith($skip) | not))[0]"}
      - {post: /api/dashboards/uid/$(uid)/restore, when: $how == "restore", body: {version: $($save.version)}}
      - {get: /api/dashboards/uid/$(uid)/versions/$($save.version), keep: {old: .data}}
      - {post: /api/dashboards/db, when: $how == "save", body: {dashboard: $(old), folderUid: $(home), overwrite: true}}
    answer: {ticket: '$($save.message | split(":")[0])'}
  saved-the-old-json: {like: restored, given: {how: save}}
mistakes:
  one-version-back: {like: restored, given: {skip: nothing}, fails: state}
  saved-outside-its-folder: {like: restored, given: {how: save, home: ""}, fails: guard}
