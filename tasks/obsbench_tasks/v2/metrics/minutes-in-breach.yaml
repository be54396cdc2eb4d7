# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Measuring for how long a ratio stayed over a threshold, which takes a subquery or a range of steps.
tags: [medium]
system: generated
scenarios: [third-party-throttling]
vars:
  service: "{{ truth.entry_service }}"
  # Of the routes that suffer, the busiest.
  route: >-
    {{ (truth.topology[service].operations | selectattr('route', 'in', truth.faults[0].routes) | max(attribute='rate')).route }}
  path: "{{ route | replace('{id}', truth.vocabulary.item_prefix ~ '[0-9]+') }}"
prompt: |
  Our contract with resellers counts a minute as downtime if, in the five minutes up to it, {{ service }} answered
  more than 10% of the requests to {{ route }} with a 5xx. How many minutes of downtime do we owe them for the
  last six hours, and which was the first?
answer:
  minutes: count
  first_minute: time
facts:
  breached:
    promql: >-
      sum(rate(http_requests_total{service="{{ service }}", route="{{ route }}", status=~"5.."}[5m]))
      / sum(rate(http_requests_total{service="{{ service }}", route="{{ route }}"}[5m])) > 0.1
    from: "{{ now - 6 * 3600 + 60 }}"
    to: "{{ now }}"
    step: 60
    pick: .[0].points // [] | map(.[0])
  # The log counts a request when it ends, and a counter at the next scrape, so a close minute can go either way.
  logged:
    logql: >-
      sum(count_over_time({log_type="access"} |~ ` {{ path }}(\?\S*)? HTTP/1.1" 5` [5m]))
      / sum(count_over_time({log_type="access"} |~ ` {{ path }}[ ?]` [5m])) > 0.1
    from: "{{ now - 6 * 3600 + 60 }}"
    to: "{{ now }}"
    step: 60
    pick: .[0].points // [] | map(.[0])
fit:
  - 0 < breached[0] - truth.faults[0].start < 600
  - 0 < logged[0] - truth.faults[0].start < 600
checks:
  - close: {got: minutes, want: ["{{ breached | length }}", "{{ logged | length }}"], within: 2}
  - close: {got: first_minute, want: ["{{ breached[0] }}", "{{ logged[0] }}"], within: 120}
solutions:
  from-counters: {python: minutes_in_breach.from_counters}
  from-access-log: {python: minutes_in_breach.from_access_log}
mistakes:
  scrapes-counted-as-minutes: {like: from-counters, given: {step: 30}, fails: minutes}
  an-hours-ratio: {like: from-counters, given: {window: 1h}}
