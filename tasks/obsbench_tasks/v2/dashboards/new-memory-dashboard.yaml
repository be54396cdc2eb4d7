# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Creating a dashboard in a named folder, with a gauge metric in a readable unit.
tags: [easy]
scenarios: [bad-deploy]
vars:
  service: "{{ truth.names[['catalog', 'search', 'payments', 'orders', 'fulfilment', 'pricing'] | one_of('service')] }}"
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
  bytes:
    given:
      but: {}
      edit:
        dashboard: <service> sizing
        folder: <folder>
        panels:
          new:
            title: Memory per pod
            expr: container_memory_working_set_bytes{container="<service>"}
            legend: "{{pod}}"
            unit: bytes
    steps:
      - keep: {fill: '{$service, $folder}'}
      - use: dashboards-edit
  mebibytes:
    like: bytes
    given:
      but:
        panels:
          new:
            title: memory per Pod
            expr: max by (pod) (container_memory_working_set_bytes{container="<service>"}) / 1024 / 1024
            legend: __auto
            unit: mbytes
mistakes:
  no-unit:
    like: bytes
    given: {but: {panels: {new: {unit: null}}}}
    fails: panel
  limit-for-usage:
    like: bytes
    given: {but: {panels: {new: {expr: 'kube_pod_container_resource_limits{container="<service>", resource="memory"}'}}}}
    fails: panel
  no-folder:
    like: bytes
    given: {but: {folder: null}}
    fails: panel
  raw-legend:
    like: bytes
    given: {but: {panels: {new: {legend: null}}}}
    fails: panel
