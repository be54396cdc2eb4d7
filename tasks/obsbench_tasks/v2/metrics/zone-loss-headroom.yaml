# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A what-if over three exporters, of which only one knows a pod's zone, when the busiest service exports nothing.
tags: [hard]
system: generated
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
  pods in the other zones. Leave out the databases, Redis and Kafka. Which one ends up
  highest against its CPU limit, and at what percentage of it? Over 100 is possible.
answer:
  service: {type: component, aliases: "{{ truth.aliases }}"}
  cpu_used: {type: percent, about: of the limit}
facts:
  as_it_is:
    promql: >-
      max(100 * sum by (container) (rate(container_cpu_usage_seconds_total[10m]))
      / sum by (container) (kube_pod_container_resource_limits{resource="cpu"}
      and on (pod) container_cpu_cfs_periods_total))
    pick: .[0].value
  pods: "{{ truth.topology.values() | map(attribute='pod_history') | sum(start=[]) }}"
fit:
  # Pods that have just gone linger in instant queries, and new ones have no ten minutes to average.
  - not pods | selectattr('end') | selectattr('end', 'gt', now - 660) | list
  - not pods | selectattr('start') | selectattr('start', 'gt', now - 660) | list
  - ranked[0].value > 1.08 * as_it_is
checks:
  - same: {got: service, want: "{{ top[0].service }}", also: "{{ top | map(attribute='service') | list }}", weight: 0.5}
  - close: {got: cpu_used, want: "{{ top | map(attribute='value') | list }}", within: 3%, needs: [service]}
solutions:
  zones-from-scrape-targets: {python: zone_loss_headroom.solve}
  zones-from-nodes: {like: zones-from-scrape-targets}
mistakes:
  zone-matcher-on-series-without-one: {like: zones-from-scrape-targets, fails: cpu_used}
  pods-from-build-info:
    when: top | map(attribute='service') | list == [silent.name]
    like: zones-from-scrape-targets
    fails: service
  load-lost-with-the-zone: {like: zones-from-scrape-targets, fails: cpu_used}
