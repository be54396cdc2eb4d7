# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Counting requests and restarts over a window in which pods were replaced and counters reset.
tags: [medium]
system: generated
scenarios: [memory-leak]
vars:
  service: "{{ truth.faults[0].component }}"
  since: "{{ (truth.faults[0].start - 2700) | floor_to(900) }}"
  metrics: "{{ truth.topology[service].metrics }}"
  counter: "{{ metrics.counter or metrics.histogram ~ '_count' }}"
prompt: |
  {{ service }} has had a rough few hours and its raw request counters look like nonsense. For the incident
  summary: how many requests has it answered since {{ since | stamp }}, on all pods and with any status? Also,
  how many container restarts has it had in that time? A pod replaced by a rollout is not a restart.
answer:
  requests: count
  restarts: count
facts:
  requests:
    promql: sum(increase({{ counter }}{service="{{ service }}"}[{{ now - since }}s]))
    pick: .[0].value
  restarts:
    promql: sum(max_over_time(kube_pod_container_status_restarts_total{container="{{ service }}"}[{{ now - since }}s]))
    pick: .[0].value
  summed_first:
    promql: increase(sum({{ counter }}{service="{{ service }}"})[{{ now - since }}s:30s])
    pick: .[0].value
  on_current_pods:
    promql: sum(increase({{ counter }}{service="{{ service }}"}[{{ now - since }}s]) and on (pod) up)
    pick: .[0].value // 0
fit:
  - on_current_pods < 0.94 * requests
  # What summing first loses and what it counts twice can cancel out.
  - (summed_first / requests - 1) | abs > 0.06
checks:
  # Counters lose what a pod served between its last scrape and its death; callers do not.
  - close: {got: requests, want: "{{ requests }}", within: 5%}
  - same:
      got: restarts
      want: "{{ restarts }}"
      truth: "{{ truth.restarts | selectattr('component', 'eq', service) | list | length }}"
solutions:
  increases: {python: requests_across_restarts.from_counters}
  from-callers-and-events: {python: requests_across_restarts.from_callers_and_events}
mistakes:
  summed-before-the-increase: {like: increases, fails: requests}
  current-pods-only: {like: increases, fails: requests}
