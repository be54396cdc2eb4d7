# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Creating a dashboard in a named folder, with a gauge metric in a readable unit.
tags: [easy]
system: generated
scenarios: [bad-deploy]
vars:
  service: >-
    {{ truth.topology.values() | selectattr('kind', 'in', ['service', 'worker']) | map(attribute='name') | list
    | one_of('service') }}
  folder: "{{ ['Platform', 'Services'] | one_of('folder') }}"
prompt: |
  I'm about to resize the {{ service }} pods and want to watch them. Please make a dashboard
  "{{ service }} sizing" in the {{ folder }} folder, with one graph, "Memory per pod": how much memory each
  of its pods is using. I want to read sizes on the axis, not nine-digit numbers, and plain pod names in
  the legend.
checks:
  - panel:
      dashboard: "{{ service }} sizing"
      folder: "{{ folder }}"
      title: Memory per pod
      query: sum by (pod) (container_memory_working_set_bytes{container="{{ service }}"})
      unit: bytes
      tidy_legend: true
solutions:
  bytes: {python: new_memory_dashboard.solve}
  mebibytes: {like: bytes}
mistakes:
  no-unit: {like: bytes, fails: panel}
  limit-for-usage: {like: bytes, fails: panel}
  no-folder: {like: bytes, fails: panel}
  raw-legend: {like: bytes, fails: panel}
