# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Finding the oldest of more matches than a page holds, when Loki returns the newest first.
tags: [medium, held-out]
scenarios: [bad-deploy]
vars:
  service: "{{ truth.faults[0].component }}"
  version: "{{ truth.faults[0].details.version }}"
  message: "{{ truth.faults[0].details.message }}"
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
fit:
  - first.time > truth.faults[0].start
checks:
  - close: {got: first_logged, want: "{{ first.time }}", within: 2}
  - same: {got: pod, want: "{{ first.labels.pod }}", weight: 0.5}
  - close: {got: entries, want: "{{ entries }}", within: 2%, at_least: 1, weight: 0.5}
  - same: {got: began_with_release, want: true, weight: 0.25}
solutions:
  oldest-first:
    given: {direction: forward, since_release_only: false}
    steps:
      - get: /api/annotations
        params: {tags: $(service), from: $(($now - 86400) * 1000), to: $($now * 1000)}
        keep:
          released: 'map(select(.text | contains(" \($version) ")).time / 1000 | floor) | min'
          since: if $since_release_only then $released else $now - 86400 end
      - logql: '{service_name="$(service)"} |= `$(message)`'
        from: $(since)
        to: $(now)
        limit: 10
        params: {direction: $(direction)}
        keep: {first: ".[0]"}
      - logql: sum(count_over_time({service_name="$(service)"} |= `$(message)` [$($now - $since)s]))
        keep: {entries: ".[0].value"}
    answer:
      began_with_release: $($first.time > $released)
      first_logged: $($first.time | floor | todate)
      pod: $($first.labels.pod)
      entries: $(entries)
mistakes:
  oldest-of-the-newest-page: {like: oldest-first, given: {direction: backward}, fails: first_logged}
  time-of-the-deploy: {like: oldest-first, answer: {first_logged: $(released)}, fails: first_logged}
