# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_read-the-log]
tests: Starts from one service's error log, which may hold the cause, an echo of it, or neither.
tags: [easy]
scenarios: [bad-deploy, slow-query, cpu-throttling, third-party-throttling, pool-exhaustion]
prompt: |
  Something was off for customers at {{ at | stamp }}, and {{ service }} seems to be mixed up in it. Start with
  its error log, see what the messages say, and work out the cause. How many entries did it log at error level
  in the hour up to then?
answer:
  error_entries: {type: count, about: an entry with a stack trace counts once}
facts:
  entries:
    logql: sum(count_over_time({service_name="{{ service }}"} | detected_level="error" [1h]))
    at: "{{ at }}"
    pick: .[0].value // 0
checks:
  # A service that the fault only slows logs next to no errors, which anyone could guess.
  - close: {id: impact, got: error_entries, want: "{{ entries }}", within: 2%, at_least: 1, needs: [component]}
solutions:
  diagnose: {python: error_logs.triage}
