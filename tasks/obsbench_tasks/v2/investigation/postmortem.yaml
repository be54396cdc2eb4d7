# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace, _edge-errors]
tests: Reconstructs an incident that is over, with both of its ends and its whole cost.
tags: [medium]
scenarios: [recovered-errors]
vars: {window: "{{ fault.end - fault.start }}", until: "{{ fault.end }}"}
prompt: |
  I'm writing the postmortem for the spell of failing requests that was under way at {{ at | stamp }}. I need
  the cause, when it began and ended, and how many requests {{ gateway }} answered with a 5xx between those two
  times.
answer:
  ended: {type: time, about: "when the failures stopped, to within a few minutes"}
  failed_requests: count
checks:
  # A rollback begins three minutes before the end, and a five-minute rate trails it.
  - close: {got: ended, want: ["{{ fault.end - 180 }}", "{{ fault.end + 300 }}"], within: 120}
  - close: {id: impact, got: failed_requests, want: ["{{ errors_logged }}", "{{ errors_counted }}"], within: 10%, needs: []}
solutions:
  diagnose: {python: postmortem.solve}
mistakes:
  stop-counting-at-the-report: {when: fault.end - at > (fault.end - fault.start) / 4, like: diagnose, fails: impact}
  onset-at-the-report: {like: diagnose, fails: onset}
