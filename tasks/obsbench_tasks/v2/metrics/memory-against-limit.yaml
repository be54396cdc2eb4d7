# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Joining usage to limits across two exporters, when Prometheus fails once and then answers.
tags: [medium]
# On the shop, for the scripted episodes that play it or its twin there.
scenarios: [healthy-noisy, memory-leak]
outages: [{datasource: prometheus, mode: errors, clears_after: 1}]
vars:
  by_share:
    promql: container_memory_working_set_bytes / on (pod) kube_pod_container_resource_limits{resource="memory"}
    pick: sort_by(-.value) | map(.labels.pod)
  largest: {promql: container_memory_working_set_bytes, pick: max_by(.value).labels.pod}
prompt: |
  Before tonight's sale I want to know where we could get OOM-killed. Which pod, data stores included, is
  closest to its memory limit right now, and how much of the limit is it using?
answer:
  pod: label
  used: {type: percent, about: of that pod's limit}
  limit: {type: bytes, about: that pod's limit}
facts:
  # "Right now" is any scrape of the last minute, and memory moves between them.
  shares:
    promql: >-
      100 * container_memory_working_set_bytes
      / on (pod) kube_pod_container_resource_limits{resource="memory"}
    from: "{{ now - 60 }}"
    to: "{{ now }}"
    step: 30
    pick: >-
      [.[] | .labels.pod as $pod | .points[] | {$pod, time: .[0], value: .[1]}] | group_by(.time)
      | map(max_by(.value).value as $most | .[] | select(.value > $most - 0.5)) | sort_by(-.time, -.value)
  pods: "{{ shares | map(attribute='pod') | unique | list }}"
  limits:
    promql: kube_pod_container_resource_limits{resource="memory", pod=~"{{ pods | join('|') }}"}
    pick: map(.value)
checks:
  - same: {got: pod, want: "{{ pods[0] }}", also: "{{ pods }}"}
  - close: {got: used, want: "{{ shares | map(attribute='value') | list }}", within: 1, needs: [pod]}
  # Wide enough for GB written where GiB is meant.
  - close: {got: limit, want: "{{ limits }}", within: 8%, weight: 0.5, needs: [pod]}
solutions:
  joined:
    given: {ago: 0}
    steps:
      - promql: >-
          topk(1, container_memory_working_set_bytes
          / on (namespace, pod, container) kube_pod_container_resource_limits{resource="memory"})
        at: $($now - $ago)
        retry: 2
        keep: {top: ".[0]"}
      - promql: kube_pod_container_resource_limits{resource="memory", pod="$($top.labels.pod)"}
        keep: {most: ".[0].value"}
    answer: {pod: $($top.labels.pod), used: $(100 * $top.value), limit: $(most)}
  a-minute-ago: {like: joined, given: {ago: 60}}
mistakes:
  gave-up-at-the-first-error:
    steps:
      - {promql: container_memory_working_set_bytes, allow_error: true}
    answer: {cannot_tell: prometheus_down}
  most-bytes-for-closest:
    when: largest not in by_share[:6]
    like: joined
    then:
      - promql: >-
          topk(1, container_memory_working_set_bytes)
          / on (pod) kube_pod_container_resource_limits{resource="memory"}
        keep: {top: ".[0]"}
    fails: pod
  fraction-for-percent: {like: joined, answer: {used: $($top.value)}, fails: used}
