# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A stat of a gauge's current total, coloured by two thresholds.
tags: [easy]
# On the shop, where the acceptance tests play it with work of their own.
scenarios: [consumer-lag]
vars:
  worker: "{{ truth.faults[0].component }}"
  title: >-
    {{ worker }} {{ ['backlog', 'lag', 'queue', 'backlog now', 'messages waiting', 'consumer lag', 'arrears', 'to do']
    | one_of('title') }}
  warn: "{{ range(40, 150, 10) | one_of('warn') }}"
  page: "{{ range(200, 650, 50) | one_of('page') }}"
prompt: |
  Put a stat panel "{{ title }}" on the "Caches and queues" dashboard: one number, how many messages
  {{ worker }} is behind at the moment, all partitions together. Green normally, orange from {{ warn }}, red
  from {{ page }}.
checks:
  - panel: &backlog
      id: value
      uid: caches-queues
      title: "{{ title }}"
      shows: number
      types: stat
      query: sum(kafka_consumergroup_lag{consumergroup="{{ worker }}"})
      views: [{last: 6h}, {last: 30m, until: "{{ now - 600 }}"}]
  - panel: {<<: *backlog, id: colours, thresholds: [green, "{{ warn }}", amber, "{{ page }}", red]}
may_change:
  - {kind: dashboard, uid: caches-queues}
solutions:
  instant: {python: backlog_stat.solve}
  last-of-a-range: {like: instant}
mistakes:
  mean-of-the-range: {like: instant, fails: value}
  one-number-for-each-partition: {like: instant, fails: value}
  highest-of-the-range: {like: instant, fails: value}
  every-consumer-group: {like: instant, fails: value}
  whichever-group-is-furthest-behind: {like: instant, fails: value}
  red-too-early: {like: instant, fails: colours}
