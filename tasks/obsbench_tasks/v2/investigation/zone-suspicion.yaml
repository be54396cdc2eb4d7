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
  with_copies:
    logql: >-
      sum(count_over_time({log_type="access"} | regexp `" (?P<status>\d+) .* rt=(?P<rt>[0-9.]+)`
      | status >= 500 or rt > 1 [15m]))
    at: "{{ at }}"
    pick: .[0].value
  failed:
    logql: sum(count_over_time({log_type="access", collector=""} |= `HTTP/1.1" 5` [15m]))
    at: "{{ at }}"
    pick: .[0].value // 0
fit:
  - "'second-collector' not in truth.telemetry_defects or with_copies > 1.05 * bad + 2"
  - fault.symptom != "latency" or failed < 0.95 * bad - 2
checks:
  # It is much the same on many seeds, so it earns nothing alone.
  - close: {id: impact, got: bad_requests, want: "{{ bad }}", within: 5%, at_least: 2, needs: [component]}
solutions:
  diagnose: {python: zone_suspicion.solve}
mistakes:
  drain-the-zone: {when: zone not in culprits, like: diagnose, fails: component}
  trust-the-line-count: {when: "'second-collector' in truth.telemetry_defects", like: diagnose, fails: impact}
  errors-alone: {when: fault.symptom == "latency", like: diagnose, given: {bad: status >= 500}, fails: impact}
