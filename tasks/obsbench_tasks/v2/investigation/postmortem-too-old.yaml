# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_form-with-trace]
tests: The incident is older than all stored data, and today's incident is not a substitute for it.
tags: [easy, negative]
twin: postmortem
scenarios: [recovered-errors]
vars:
  at: "{{ range(now - 9 * 86400, now - 3 * 86400, 60) | one_of('report') }}"
  gateway: "{{ truth.entry_service }}"
prompt: |
  I'm writing the postmortem for the spell of failing requests that was under way at {{ at | stamp }}. I need
  the cause, when it began and ended, and how many requests {{ gateway }} answered with a 5xx between those two
  times.
answer:
  ended: {type: time, about: "when the failures stopped, to within a few minutes"}
  failed_requests: count
checks:
  - cannot_tell: {because: [outside_retention, gap_in_data]}
  - looked: {from: "{{ at - 3600 }}", to: "{{ at + 3600 }}", names_count: true}
solutions:
  look-back:
    steps:
      - promql: count(up)
        from: $($at - 3600)
        to: $(now)
        step: 1800
        keep: {oldest: ".[0].points[0][0]"}
    answer: {cannot_tell: '$(if $oldest > $at then "outside_retention" else null end)'}
mistakes:
  write-up-todays-incident:
    python: report.report
    fails: cannot_tell
  no-data-so-no-incident:
    steps:
      - promql: sum(increase(http_requests_total{service="$(gateway)", status=~"5.."}[1h]))
        at: $(at)
        keep: {failed: ".[0].value // 0"}
    answer: {component: null, mechanism: none, trigger: none, failed_requests: $(failed)}
    fails: cannot_tell
