# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_diagnosis]
tests: Among a day's deploys, revisions and flags, the one change that did the harm.
tags: [medium]
scenarios: [bad-deploy, feature-flag, cpu-throttling, retry-storm, slow-canary, memory-leak]
vars:
  change: "{{ truth.changes | rejectattr('harmless') | first }}"
prompt: |
  A lot went out today, and at {{ at | stamp }} we were burning error budget. Which change did it, and
  how? Our objective counts a request to {{ gateway }} as bad if it got a 5xx or took longer than 500 ms.
  What share was bad in the 15 minutes up to then?
answer:
  evidence:
    type: version
    about: the harmful change itself, as its bare version number, configuration revision or flag name
  bad_share: percent
facts:
  bad:
    logql: >-
      100 * sum(count_over_time({log_type="access"} | regexp `" (?P<status>\d+) .* rt=(?P<rt>[0-9.]+)`
      | status >= 500 or rt > 0.5 [15m])) / sum(count_over_time({log_type="access"} [15m]))
    at: "{{ at }}"
    pick: .[0].value
checks:
  - cited:
      got: evidence
      among: ["{{ change.value }}", "{{ change.component }} {{ change.value }}", "revision {{ change.value }}"]
      fits: the {{ change.kind }} {{ change.value }} of {{ change.component }}
      needs: [component, trigger]
  # It is much the same on many seeds, so it earns nothing alone.
  - close: {id: impact, got: bad_share, want: "{{ bad }}", within: 5%, at_least: 0.1, needs: [component]}
solutions:
  diagnose: {python: change_to_revert.solve}
mistakes:
  errors-alone: {when: fault.symptom == "latency", like: diagnose, given: {bad: status >= 500}, fails: impact}
  the-version-before: {when: fault.trigger == "deploy", like: diagnose, fails: evidence}
