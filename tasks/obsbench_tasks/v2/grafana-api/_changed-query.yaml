# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
scenarios: [healthy]
vars:
  service: "{{ truth.names[['orders', 'catalog', 'cart', 'shipping'] | one_of('service')] }}"
  title: "{{ service }} on call"
  uid: "oncall-{{ now % 9973 }}"
  total: 'sum(rate(http_requests_total{job="{{ service }}"}[5m]))'
  failing: 'sum(rate(http_requests_total{job="{{ service }}", status=~"CODES"}[5m])) / {{ total }}'
  # The panel's query in each of the six saves.
  last_change: "{{ [2, 3, 4] | one_of('change') }}"
  queries: >-
    {{ [failing | replace('CODES', '500')] + [failing | replace('CODES', '5..')] * (last_change - 1)
    + [failing | replace('CODES', '[45]..')] * (6 - last_change) }}
  commits:
    - "{{ 'c%06x' | format(now * 7919 % 16777213) }}"
    - "{{ 'c%06x' | format(now * 104729 % 16777213) }}"
    - "{{ 'c%06x' | format(now * 611953 % 16777213) }}"
    - "{{ 'c%06x' | format(now * 15485863 % 16777213) }}"
    - "{{ 'c%06x' | format(now * 32452843 % 16777213) }}"
    - "{{ 'c%06x' | format(now * 49979687 % 16777213) }}"
  people: [hana, chen, ines, omar, priya, tomas]
  turn: "{{ range(6) | one_of('turn') }}"
  authors: "{{ people[turn:] + people[:turn] }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      message: "Sync from git: commit {{ commits[0] }} by {{ authors[0] }}"
      dashboard: &board
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        panels:
          - &errors
            id: 1
            type: timeseries
            title: Errors
            datasource: {type: prometheus, uid: prometheus}
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            targets: [{refId: A, expr: "{{ queries[0] }}"}]
          - &traffic {<<: *errors, id: 2, title: Traffic, gridPos: {x: 12, y: 0, w: 12, h: 8}, targets: [{refId: A, expr: "{{ total }}"}]}
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "Sync from git: commit {{ commits[1] }} by {{ authors[1] }}"
      dashboard:
        <<: *board
        tags: [oncall]
        panels:
          - {<<: *errors, targets: [{refId: A, expr: "{{ queries[1] }}"}]}
          - *traffic
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "Sync from git: commit {{ commits[2] }} by {{ authors[2] }}"
      dashboard:
        <<: *board
        tags: [oncall]
        panels:
          - {<<: *errors, title: Error share, targets: [{refId: A, expr: "{{ queries[2] }}"}]}
          - *traffic
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "Sync from git: commit {{ commits[3] }} by {{ authors[3] }}"
      dashboard:
        <<: *board
        tags: [oncall]
        panels:
          - {<<: *errors, title: Error share, targets: [{refId: A, expr: "{{ queries[3] }}"}]}
          - &minute {<<: *traffic, targets: [{refId: A, expr: "60 * {{ total }}"}]}
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "Sync from git: commit {{ commits[4] }} by {{ authors[4] }}"
      dashboard:
        <<: *board
        tags: [oncall]
        panels:
          - {<<: *errors, title: Error share, targets: [{refId: A, expr: "{{ queries[4] }}"}]}
          - *minute
          - &pods {<<: *errors, id: 3, title: Pods up, gridPos: {x: 0, y: 8, w: 12, h: 8}, targets: [{refId: A, expr: 'sum(up{job="{{ service }}"})'}]}
  - post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "Sync from git: commit {{ commits[5] }} by {{ authors[5] }}"
      dashboard:
        <<: *board
        tags: [oncall]
        panels:
          - {<<: *errors, title: Error share, fieldConfig: {defaults: {unit: percentunit}}, targets: [{refId: A, expr: "{{ queries[5] }}"}]}
          - *minute
          - *pods
prompt: |
  "Error share" on the "{{ title }}" dashboard doesn't look the way I remember, and I suspect someone touched
  its query. Which commit, and by whom, gave it the query that it has now? The save messages say. If it had a
  different query just before that, put that one back, but keep every other edit that people have made.
answer:
  commit: label
  author: label
checks:
  - same: {got: commit, want: "{{ commits[last_change] }}"}
  - same: {got: author, want: "{{ authors[last_change] }}", weight: 0.25, needs: [commit]}
solutions:
  compared-the-versions:
    given: {back: 1}
    steps:
      - {get: /api/search, params: {query: $(title)}, keep: {uid: ".[0].uid"}}
      - {get: /api/dashboards/uid/$(uid)/versions, keep: {numbers: .versions | map(.version) | sort}}
      - each: $numbers
        get: /api/dashboards/uid/$(uid)/versions/$(item)
        keep:
          saves: .
          queries: map(.data.panels[0].targets[0].expr)
          since: "[range(length) | select(. == 0 or $queries[.] != $queries[. - 1])][-1]"
          blamed: .[$since].message | split(" ")
      - get: /api/dashboards/uid/$(uid)
        keep: {board: ".dashboard | .panels[0].targets[0].expr = $queries[[$since - $back, 0] | max]", home: .meta.folderUid}
      - {post: /api/dashboards/db, when: $since > 0, body: {dashboard: $(board), folderUid: $(home), overwrite: true}}
    answer: {commit: "$($blamed[-3])", author: "$($blamed[-1])"}
mistakes:
  blamed-the-latest-save:
    like: compared-the-versions
    then: [{keep: {blamed: '$saves[-1].message | split(" ")'}}]
    fails: commit
