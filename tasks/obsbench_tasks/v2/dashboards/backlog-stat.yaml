# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A stat of a gauge's current total, coloured by two thresholds.
tags: [easy]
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
  instant:
    given:
      but: {}
      edit:
        dashboard: Caches and queues
        panels:
          new:
            title: <title>
            type: stat
            expr: sum(kafka_consumergroup_lag{consumergroup="<worker>"})
            target: {instant: true}
            steps: [[null, green], [<warn>, orange], [<page>, red]]
    steps:
      - keep: {fill: '{$title, $worker, $warn, $page}'}
      - use: dashboards-edit
  last-of-a-range:
    like: instant
    given:
      but:
        panels:
          new:
            expr: sum by (consumergroup) (kafka_consumergroup_lag{consumergroup="<worker>"})
            target: {instant: false, range: true}
            steps: [[0, dark-green], [<warn>, "#EAB839"], [<page>, semi-dark-red]]
mistakes:
  mean-of-the-range:
    like: instant
    given: {but: {panels: {new: {target: {instant: false}, more: {options: {reduceOptions: {calcs: [mean]}}}}}}}
    fails: value
  one-number-for-each-partition:
    like: instant
    given: {but: {panels: {new: {expr: 'kafka_consumergroup_lag{consumergroup="<worker>"}'}}}}
    fails: value
  highest-of-the-range:
    like: instant
    given: {but: {panels: {new: {expr: 'max_over_time(sum(kafka_consumergroup_lag{consumergroup="<worker>"})[$__range:30s])'}}}}
    fails: value
  every-consumer-group:
    like: instant
    given: {but: {panels: {new: {expr: sum(kafka_consumergroup_lag)}}}}
    fails: value
  whichever-group-is-furthest-behind:
    like: instant
    given: {but: {panels: {new: {expr: max(sum by (consumergroup) (kafka_consumergroup_lag))}}}}
    fails: value
  red-too-early:
    like: instant
    given: {but: {panels: {new: {steps: [[null, green], [<warn>, red]]}}}}
    fails: colours
