# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
prompt: |
  I spotted "{{ message }}" in {{ service }}'s logs, and I'm pretty sure that it only began when {{ version }} went
  out. Am I right? Looking at the last 24 hours, when exactly was it first logged, by which pod, and how many
  log entries have it?
answer:
  began_with_release: boolean
  first_logged: {type: time, about: to the second}
  pod: label
  entries: count
facts:
  first:
    logql: '{service_name="{{ service }}"} |= `{{ message }}`'
    from: "{{ now - 86400 }}"
    to: "{{ now }}"
    limit: 1
    params: {direction: forward}
    pick: .[0]
  entries:
    logql: sum(count_over_time({service_name="{{ service }}"} |= `{{ message }}` [24h]))
    pick: .[0].value
solutions:
  oldest-first: {python: first_occurrence.solve}
