# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A what-if over three exporters, of which only one knows a pod's zone, when the busiest service exports nothing.
tags: [hard]
scenarios: [untidy-dead-exporter]
vars:
  silent: "{{ truth.topology[truth.faults[0].role] }}"
  zone: "{{ silent.zones | one_of }}"
  ranked:
    promql: >-
      100 * sum by (container) (rate(container_cpu_usage_seconds_total[10m]))
      / sum by (container) (kube_pod_container_resource_limits{resource="cpu"}
      and on (pod) up{zone!="{{ zone }}"} and on (pod) container_cpu_cfs_periods_total)
    pick: "map({service: .labels.container, value}) | sort_by(-.value)"
  top: "{{ ranked | selectattr('value', 'gt', 0.98 * ranked[0].value) | list }}"
prompt: |
  Game day: we are about to drain {{ zone }}, with autoscaling off and no rescheduling. Assume that each
  service or worker goes on using the CPU that it averaged over the last 10 minutes, spread evenly over its
  pods in the other zones. Leave out the databases, caches and the message broker. Which one ends up
  highest against its CPU limit, and at what percentage of it? Over 100 is possible.
answer:
  service: label
  cpu_used: {type: percent, about: of the limit}
facts:
  as_it_is:
    promql: >-
      max(100 * sum by (container) (rate(container_cpu_usage_seconds_total[10m]))
      / sum by (container) (kube_pod_container_resource_limits{resource="cpu"}
      and on (pod) container_cpu_cfs_periods_total))
    pick: .[0].value
fit:
  # Pods that a rollout has just replaced linger in instant queries, and would count twice.
  - not truth.changes | selectattr('kind', 'eq', 'deploy') | selectattr('time', 'gt', now - 900) | list
  - ranked[0].value > 1.08 * as_it_is
checks:
  - same: {got: service, want: "{{ top[0].service }}", also: "{{ top | map(attribute='service') | list }}", weight: 0.5}
  - close: {got: cpu_used, want: "{{ top | map(attribute='value') | list }}", within: 3%, needs: [service]}
solutions:
  zones-from-scrape-targets:
    given: {lose_zone: true, keep_load: true, pods: up and on (pod) container_cpu_cfs_periods_total}
    steps:
      - promql: $(pods)
        keep:
          left: 'map(.labels | select(.zone != $zone or ($lose_zone | not)).pod) | join("|")'
      - promql: >-
          sum by (container) (rate(container_cpu_usage_seconds_total{pod=~"$(if $keep_load then ".+" else $left end)"}[10m]))
          / sum by (container) (kube_pod_container_resource_limits{resource="cpu", pod=~"$(left)"})
        keep: {top: max_by(.value)}
    answer: {service: $($top.labels.container), cpu_used: $(100 * $top.value)}
  zones-from-nodes:
    like: zones-from-scrape-targets
    steps:
      - promql: >-
          sum by (container) (rate(container_cpu_usage_seconds_total[10m]) and on (pod) container_cpu_cfs_periods_total)
          / sum by (container) (kube_pod_container_resource_limits{resource="cpu"}
          unless on (node) node_netstat_Tcp_RetransSegs{zone="$(zone)"})
        keep: {top: max_by(.value)}
mistakes:
  zone-matcher-on-series-without-one: {like: zones-from-scrape-targets, given: {lose_zone: false}, fails: cpu_used}
  pods-from-build-info:
    when: top | map(attribute='service') | list == [silent.name]
    like: zones-from-scrape-targets
    given: {pods: app_build_info}
    fails: service
  load-lost-with-the-zone: {like: zones-from-scrape-targets, given: {keep_load: false}, fails: cpu_used}
