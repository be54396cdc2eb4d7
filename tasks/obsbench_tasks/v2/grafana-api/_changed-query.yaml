# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# On the shop, for the scripted episodes that play it or its twin there.
scenarios: [healthy]
vars:
  service: "{{ truth.names[['orders', 'catalog', 'cart', 'shipping'] | one_of('service')] }}"
  title: "{{ service }} on call"
  uid: "oncall-{{ range(1000, 10000) | one_of('uid') }}"
  total: 'sum(rate(http_requests_total{job="{{ service }}"}[5m]))'
  failing: 'sum(rate(http_requests_total{job="{{ service }}", status=~"CODES"}[5m])) / {{ total }}'
  codes: "{{ ['500', '5..', '[45]..', '50[0-4]', '5..|429', '502|503|504', '5..|408', '500|503'] | some_of('codes', 3) }}"
  saves: "{{ range(6, 10) | one_of('saves') }}"
  # The saves that added the panel, changed its query twice, renamed it, and edited the rest of the dashboard.
  born: 0
  second_change: "{{ range(2, saves - 1) | one_of('second') }}"
  first_change: "{{ range(1, second_change) | one_of('first') }}"
  renamed: "{{ range(1, saves - 1) | one_of('renamed') }}"
  rescaled: "{{ range(1, saves) | one_of('rescaled') }}"
  extended: "{{ range(second_change, saves) | one_of('extended') }}"
  queries: >-
    {{ [failing | replace('CODES', codes[0])] * first_change
    + [failing | replace('CODES', codes[1])] * (second_change - first_change)
    + [failing | replace('CODES', codes[2])] * (saves - second_change) }}
  hashes: "{{ range(4096, 65536) | some_of('commits', saves) }}"
  authors: "{{ (['hana', 'chen', 'ines', 'omar', 'priya', 'tomas'] * 2) | some_of('authors', saves) }}"
  blamed: "{{ second_change }}"
  graph: {type: timeseries, datasource: {type: prometheus, uid: prometheus}}
setup:
  - each: "{{ range(saves) }}"
    post: /api/dashboards/db
    body:
      folderUid: services
      overwrite: true
      message: "Sync from git: commit c{{ '%x' | format(hashes[item]) }}e by {{ authors[item] }}"
      dashboard:
        uid: "{{ uid }}"
        title: "{{ title }}"
        schemaVersion: 41
        tags: [oncall]
        description: "Reviewed in week {{ 20 + item }}"
        panels: >-
          {{ [dict(graph, id=1, title='Errors' if item < renamed else 'Error share', gridPos=dict(x=0, y=0, w=12, h=8),
          fieldConfig=dict(defaults=dict(unit='percentunit' if item == saves - 1 else 'short')),
          targets=[dict(refId='A', expr=queries[item])])] * (item >= born)
          + [dict(graph, id=2, title='Traffic', gridPos=dict(x=12, y=0, w=12, h=8),
          targets=[dict(refId='A', expr='60 * ' * (item >= rescaled) ~ total)])]
          + [dict(graph, id=3, title='Pods up', gridPos=dict(x=0, y=8, w=12, h=8),
          targets=[dict(refId='A', expr='sum(up{job="%s"})' | format(service))])] * (item >= extended) }}
prompt: |
  "Error share" on the "{{ title }}" dashboard doesn't look the way I remember, and I suspect someone touched
  its query. Which commit, and by whom, gave it the query that it has now? The save messages say. If it had a
  different query just before that, put that one back, but keep every other edit that people have made.
answer:
  commit: label
  author: label
checks:
  - same: {got: commit, want: "c{{ '%x' | format(hashes[blamed]) }}e"}
  - same: {got: author, want: "{{ authors[blamed] }}", weight: 0.25, needs: [commit]}
solutions:
  compared-the-versions: {python: changed_query.solve}
mistakes:
  blamed-the-latest-save: {like: compared-the-versions, fails: commit}
