# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Changing the settings of one dashboard among namesakes, which only the folder above its folder tells apart.
tags: [easy]
system: generated
scenarios: [healthy]
vars:
  service: "{{ truth.topology.values() | selectattr('kind', '==', 'service') | map(attribute='name') | one_of('service') }}"
  # So many that a pick at random is worth next to nothing.
  offices: >-
    {{ ['Alicante', 'Barcelona', 'Bilbao', 'Burgos', 'Cartagena', 'Cuenca', 'Girona', 'Granada', 'Huelva', 'Lima',
    'Lugo', 'Madrid', 'Mendoza', 'Monterrey', 'Montevideo', 'Murcia', 'Oviedo', 'Pamplona', 'Puebla', 'Quito', 'Rosario',
    'Salamanca', 'Santander', 'Sevilla', 'Toledo', 'Valencia', 'Vigo', 'Zaragoza'] | some_of('offices', range(22, 27) | one_of('count')) }}
  office: "{{ offices | one_of('office') }}"
  hours: "{{ [2, 3, 12] | one_of('hours') }}"
  minutes: "{{ [1, 5, 15] | one_of('minutes') }}"
  ids: "{{ range(10000, 100000) | some_of('ids', 3 * offices | length) }}"
  uid: "d{{ ids[3 * offices.index(office) + 2] }}"
setup:
  - each: &offices "{{ range(0, ids | length, 3) }}"
    post: /api/folders
    body: {uid: "f{{ ids[item] }}", title: "{{ offices[item // 3] }}"}
  - each: *offices
    post: /api/folders
    body: {uid: "f{{ ids[item + 1] }}", title: Wallboards, parentUid: "f{{ ids[item] }}"}
  - each: *offices
    post: /api/dashboards/db
    body:
      folderUid: "f{{ ids[item + 1] }}"
      dashboard: &board
        uid: "d{{ ids[item + 2] }}"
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
  - {post: /api/dashboards/db, body: {folderUid: archive, dashboard: {<<: *board, uid: d0417x}}}
  - each: "{{ range(0, ids | length, 3) | some_of('copies', 3) }}"
    post: /api/dashboards/db
    body: {folderUid: "f{{ ids[item + 1] }}", dashboard: {<<: *board, uid: "c{{ ids[item] }}", title: "{{ service }} status Copy"}}
prompt: |
  La tele de la oficina muestra el dashboard "{{ service }} status", el de {{ office }} / Wallboards. ¿Puedes dejarlo
  guardado para que se abra con las últimas {{ hours }} horas y se actualice solo cada {{ minutes }} min?
checks:
  - state:
      that: that dashboard opens on the range asked for, and refreshes as often as asked
      find: .after.dashboard[$uid] | {time, refresh}
      test: >-
        (.time.from | IN("now-\($hours)h", "now-\($hours * 60)m", "now-\($hours * 3600)s")) and .time.to == "now"
        and (.refresh | IN("\($minutes)m", "\($minutes * 60)s"))
may_change: [{kind: dashboard, uid: "{{ uid }}", fields: [time, refresh, timepicker]}]
solutions:
  by-folder-path: {python: namesake_dashboard.solve}
mistakes:
  all-of-that-title: {like: by-folder-path, fails: guard}
  dropped-out-of-its-folder: {like: by-folder-path, fails: guard}
