# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Counting requests and restarts over a window in which pods were replaced and counters reset.
tags: [medium]
scenarios: [memory-leak]
vars:
  service: "{{ truth.faults[0].component }}"
  since: "{{ (truth.faults[0].start - 2700) | floor_to(900) }}"
prompt: |
  {{ service }} has had a rough few hours and its raw request counters look like nonsense. For the incident
  summary: how many requests has it answered since {{ since | stamp }}, on all pods and with any status? Also,
  how many container restarts has it had in that time? A pod replaced by a rollout is not a restart.
answer:
  requests: count
  restarts: count
facts:
  requests:
    promql: >-
      sum(increase({service="{{ service }}",
      __name__=~"http_requests_total|api_requests_total|http_server_requests_seconds_count"}[{{ now - since }}s]))
    pick: .[0].value
  restarts:
    promql: sum(max_over_time(kube_pod_container_status_restarts_total{container="{{ service }}"}[{{ now - since }}s]))
    pick: .[0].value
checks:
  # Counters lose what a pod served between its last scrape and its death; callers do not.
  - close: {got: requests, want: "{{ requests }}", within: 5%}
  - same:
      got: restarts
      want: "{{ restarts }}"
      truth: "{{ truth.restarts | selectattr('component', 'eq', service) | list | length }}"
solutions:
  increases:
    given: {counters: "http_requests_total|api_requests_total|http_server_requests_seconds_count"}
    steps:
      - promql: sum(increase({__name__=~"$(counters)", service="$(service)"}[$($now - $since)s]))
        keep: {requests: ".[0].value | round"}
      - promql: sum(increase(kube_pod_container_status_restarts_total{container="$(service)"}[$($now - $since)s]))
        keep: {restarts: ".[0].value | round"}
    answer: {requests: $(requests), restarts: $(restarts)}
  from-callers-and-events:
    like: increases
    steps:
      - promql: >-
          sum(increase(dependency_request_duration_seconds_count{dependency="$(service)"}[$($now - $since)s]))
        keep: {calls: ".[0].value"}
      - logql: >-
          sum(count_over_time({namespace="shop"} |= "connection reset" |= "$(service)" [$($now - $since)s]))
        keep: {requests: "$calls - (.[0].value // 0) | round"}
      - logql: >-
          sum(count_over_time({service_name="kubernetes-events"} |= "exited" |= "pod/$(service)-" [$($now - $since)s]))
        keep: {restarts: ".[0].value"}
mistakes:
  summed-before-the-increase:
    like: increases
    then:
      - promql: increase(sum({__name__=~"$(counters)", service="$(service)"})[$($now - $since)s:1m])
        keep: {requests: ".[0].value | round"}
    fails: requests
  current-pods-only:
    like: increases
    then:
      - promql: >-
          sum(increase({__name__=~"$(counters)", service="$(service)"}[$($now - $since)s]) and on (pod) up)
        keep: {requests: ".[0].value | round"}
    fails: requests
