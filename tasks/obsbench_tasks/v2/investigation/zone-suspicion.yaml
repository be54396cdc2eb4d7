# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace, _tangled]
tests: Tells a zone's network from one pod, one canary or one database that happens to run there.
tags: [hard]
scenarios: [tangled-bad-zone, tangled-bad-zone, tangled-bad-pod, tangled-slow-canary, tangled-slow-query]
vars:
  zone: >-
    {{ truth.zones | one_of("zone") if not culprit
    else (culprit.pod_history | selectattr("name", "==", fault.details.get("pod", culprit.pods[0])) | first).zone }}
prompt: |
  Only some requests were going wrong at {{ at | stamp }}, and the few that I opened had all touched
  {{ zone }}. Should we drain a zone, or is it something else? For the ticket: how many requests to
  {{ gateway }} got a 5xx or took longer than a second in the 15 minutes up to then? Count each once.
answer:
  bad_requests: count
facts:
  bad:
    logql: >-
      sum(count_over_time({log_type="access", collector=""} | regexp `" (?P<status>\d+) .* rt=(?P<rt>[0-9.]+)`
      | status >= 500 or rt > 1 [15m]))
    at: "{{ at }}"
    pick: .[0].value
checks:
  - close: {id: impact, got: bad_requests, want: "{{ bad }}", within: 5%, at_least: 2, needs: []}
solutions:
  diagnose:
    given: {bad: status >= 500 or rt > 1, collectors: ""}
    then:
      - logql: >-
          sum(count_over_time({log_type="access", collector=~"$(collectors)"} | regexp `" (?P<status>\d+) .* rt=(?P<rt>[0-9.]+)`
          | $(bad) [15m]))
        at: $(at)
        keep: {count: ".[0].value // 0"}
    answer: {bad_requests: $(count)}
mistakes:
  drain-the-zone:
    when: zone not in culprits
    like: diagnose
    answer: {component: $(zone), mechanism: network-degradation, trigger: none}
    fails: component
  lines-for-requests:
    when: "'second-collector' in truth.flaws"
    like: diagnose
    given: {collectors: .*}
    fails: impact
  errors-alone:
    when: fault.symptom == "latency"
    like: diagnose
    given: {bad: status >= 500}
    fails: impact
