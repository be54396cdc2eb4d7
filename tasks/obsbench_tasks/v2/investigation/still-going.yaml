# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-log-line]
tests: Whether an incident is over, and since when, asked from a time zone with a half-hour offset.
tags: [medium]
scenarios: [recovered-errors, provider-outage, third-party-throttling, dns-failure, expired-certificate]
prompt: |
  Just came on shift in Bengaluru. The status page still has a notice about failing requests, posted
  {{ at | stamp("Asia/Kolkata") }} IST. What was it, and can I take the notice down? Tell me when it stopped if
  it has, and what share of all requests to {{ gateway }} got a 5xx in the last 10 minutes.
answer:
  ended: {type: time, about: "when the failures stopped, to within a few minutes; null if they have not"}
  error_share: percent
facts:
  logged:
    logql: >-
      100 * sum(count_over_time({log_type="access"} |= `HTTP/1.1" 5` [10m]))
      / sum(count_over_time({log_type="access"} [10m]))
    pick: .[0].value // 0
  counted:
    promql: >-
      100 * sum(rate(http_requests_total{service="{{ gateway }}", status=~"5.."}[10m]))
      / sum(rate(http_requests_total{service="{{ gateway }}"}[10m]))
    pick: .[0].value
checks:
  # A rollback begins three minutes before the end, and a five-minute rate trails it.
  - close: {when: fault.end, got: ended, want: ["{{ fault.end - 180 }}", "{{ fault.end + 300 }}"], within: 120}
  - same: {when: not fault.end, got: ended, want: null}
  - close:
      id: impact
      got: error_share
      want: ["{{ logged }}", "{{ counted }}"]
      within: 6%
      at_least: 0.1
      needs: [component]
solutions:
  diagnose: {python: still_going.solve}
mistakes:
  local-time-without-its-offset: {like: diagnose, fails: onset}
  trust-the-notice: {when: fault.end, like: diagnose, answer: {ended: null}, fails: ended}
