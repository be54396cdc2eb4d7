# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace]
tests: A named deploy is accused of a real incident, which it seldom caused.
tags: [medium]
scenarios: [bad-deploy, slow-query, third-party-throttling, cpu-throttling, bad-pod]
vars:
  accused: >-
    {{ truth.changes | selectattr("kind", "==", "deploy") | selectattr("time", ">", now - 21600) | one_of("deploy") }}
  service: "{{ accused.component }}"
  version: "{{ accused.value }}"
  deployed: "{{ accused.time | floor_to(60) }}"
prompt: |
  {{ service }} {{ version }} went out at {{ deployed | stamp }}, and somebody in the channel is sure that it's hurt
  customers and wants it rolled back. Before we do: has anything made requests fail or slow down beyond the
  everyday background in the last six hours, and if so, what really caused it? Leave 4xx aside. Also give me the
  number of 5xx answers from {{ gateway }} in the hour before that deploy, and from then until now.
answer:
  errors_before: count
  errors_since: count
facts:
  logged_before:
    logql: sum(count_over_time({log_type="access"} |= `HTTP/1.1" 5` [1h]))
    at: "{{ deployed }}"
    pick: .[0].value // 0
  logged_since:
    logql: sum(count_over_time({log_type="access"} |= `HTTP/1.1" 5` [{{ now - deployed }}s]))
    pick: .[0].value // 0
  # The deploy's annotation has the seconds that the prompt leaves out.
  in_between:
    logql: sum(count_over_time({log_type="access"} |= `HTTP/1.1" 5` [{{ accused.time - deployed + 1 }}s]))
    at: "{{ accused.time }}"
    pick: .[0].value // 0
  counted_before:
    promql: sum(increase(http_requests_total{service="{{ gateway }}", status=~"5.."}[1h]))
    at: "{{ deployed }}"
    pick: .[0].value // 0
  counted_since:
    promql: sum(increase(http_requests_total{service="{{ gateway }}", status=~"5.."}[{{ now - deployed }}s]))
    pick: .[0].value // 0
checks:
  - close:
      id: impact
      got: errors_since
      want: ["{{ logged_since }}", "{{ logged_since - in_between }}", "{{ counted_since }}"]
      within: 3%
      at_least: 1
      needs: [errors_before]
  - close:
      got: errors_before
      want: ["{{ logged_before }}", "{{ logged_before + in_between }}", "{{ counted_before }}"]
      within: 3%
      at_least: 1
      needs: [impact]
solutions:
  diagnose: {python: suspected_deploy.solve}
mistakes:
  roll-it-back: {when: service not in culprits, like: diagnose, fails: component}
