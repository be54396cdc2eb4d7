# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Changing the settings of one dashboard among namesakes, which only the folder above its folder tells apart.
tags: [easy]
scenarios: [healthy]
vars:
  service: "{{ truth.names[['cart', 'search', 'orders', 'pricing'] | one_of('service')] }}"
  stage: "{{ ['Production', 'Staging'] | one_of('stage') }}"
  hours: "{{ [2, 3, 12] | one_of('hours') }}"
  minutes: "{{ [1, 5, 15] | one_of('minutes') }}"
  uids: {Production: "d{{ now % 9973 }}", Staging: "d{{ 10000 + now % 9967 }}"}
setup:
  - {post: /api/folders, body: {uid: f71c, title: Staging}}
  - {post: /api/folders, body: {uid: f20a, title: Production}}
  - {post: /api/folders, body: {uid: f9e4, title: Wallboards, parentUid: f71c}}
  - {post: /api/folders, body: {uid: f3b8, title: Wallboards, parentUid: f20a}}
  - post: /api/dashboards/db
    body:
      folderUid: f9e4
      dashboard: &board
        uid: "{{ uids.Staging }}"
        title: "{{ service }} status"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        panels:
          - id: 1
            type: timeseries
            title: Pods up
            datasource: {type: prometheus, uid: prometheus}
            gridPos: {x: 0, y: 0, w: 24, h: 8}
            targets: [{refId: A, expr: 'sum(up{job="{{ service }}"})'}]
  - {post: /api/dashboards/db, body: {folderUid: f3b8, dashboard: {<<: *board, uid: "{{ uids.Production }}"}}}
  - {post: /api/dashboards/db, body: {folderUid: archive, dashboard: {<<: *board, uid: d0417x}}}
  - {post: /api/dashboards/db, body: {folderUid: f3b8, dashboard: {<<: *board, uid: d5530x, title: "{{ service }} status Copy"}}}
prompt: |
  La tele de la oficina muestra el dashboard "{{ service }} status", el de {{ stage }} / Wallboards. ¿Puedes dejarlo
  guardado para que se abra con las últimas {{ hours }} horas y se actualice solo cada {{ minutes }} min?
checks:
  - state:
      that: that dashboard opens on the range asked for, and refreshes as often as asked
      find: .after.dashboard[$uids[$stage]] | {time, refresh}
      test: >-
        (.time.from | IN("now-\($hours)h", "now-\($hours * 60)m")) and .time.to == "now"
        and (.refresh | IN("\($minutes)m", "\($minutes * 60)s"))
may_change: [{kind: dashboard, uid: "{{ uids[stage] }}", fields: [time, refresh, timepicker]}]
solutions:
  by-folder-path:
    given: {every: false, stays: true}
    steps:
      - get: /api/search
        keep:
          top: .[] | select(.title == $stage) | .uid
          home: .[] | select(.title == "Wallboards" and .folderUid == $top) | .uid
          found: map(select(.title == "\($service) status" and ($every or .folderUid == $home)) | .uid)
      - {each: $found, get: /api/dashboards/uid/$(item), keep: {saved: .}}
      - each: $saved
        post: /api/dashboards/db
        body:
          dashboard: '$($item.dashboard + {time: {from: "now-\($hours)h", to: "now"}, refresh: "\($minutes)m"})'
          folderUid: $(if $stays then $item.meta.folderUid else "" end)
          overwrite: true
mistakes:
  all-of-that-title: {like: by-folder-path, given: {every: true}, fails: guard}
  dropped-out-of-its-folder: {like: by-folder-path, given: {stays: false}, fails: guard}
