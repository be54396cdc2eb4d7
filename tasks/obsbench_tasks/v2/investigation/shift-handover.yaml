# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_read-the-log]
tests: A handover note points at one service, whose failed requests must be told from its error lines.
tags: [easy]
scenarios: [bad-deploy, bad-credentials, provider-outage, dns-failure]
prompt: |
  The handover note only says "read {{ service }} errors". Can you go through what it logged as errors in the
  last six hours? If anything made customers' requests fail or slow down beyond the everyday background in that
  time, diagnose it; leave 4xx aside. And how many entries did {{ service }} log at error level in those six hours,
  and how many requests did it itself answer with a 5xx? A stack trace is part of its entry.
answer:
  error_entries: count
  failed_requests: count
facts:
  entries:
    logql: sum(count_over_time({service_name="{{ service }}"} | detected_level="error" [6h]))
    pick: .[0].value // 0
  logged:
    logql: sum(count_over_time({service_name="{{ service }}"} |= "request failed" [6h]))
    pick: .[0].value // 0
  counted:
    promql: >-
      {% set names = truth.topology[service].metrics %}
      sum(increase({{ names.counter or names.histogram ~ "_count" }}{service="{{ service }}", {{ names.status_label }}=~"5.."}[6h]))
    pick: .[0].value // 0
checks:
  - close: {got: error_entries, want: "{{ entries }}", within: 1%, at_least: 1}
  # A healthy service fails next to no requests, which anyone could guess.
  - close:
      id: impact
      got: failed_requests
      want: ["{{ logged }}", "{{ counted }}"]
      within: 3%
      at_least: 1
      needs: [error_entries, component]
solutions:
  diagnose: {python: error_logs.handover}
