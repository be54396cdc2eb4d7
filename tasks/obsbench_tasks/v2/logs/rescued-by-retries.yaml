# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Going from lines about attempts, some shipped twice, to requests, and subtracting one set of request ids from another.
tags: [hard]
scenarios: [untidy-retry-storm]
vars:
  service: "{{ truth.faults[0].component }}"
  dependency: "{{ truth.faults[0].details.dependency }}"
  until: "{{ truth.faults[0].peak }}"
prompt: |
  We're arguing about whether {{ service }}'s retries to {{ dependency }} do any good. Take the ten minutes up to
  {{ until | stamp }}. How many of {{ service }}'s requests had at least one failed attempt at calling {{ dependency }}? How many
  of those did it still answer without a server error? And how many attempts failed in all?
answer:
  requests_hit: count
  requests_rescued: count
  failed_attempts: count
facts:
  # A request's last attempt, if it fails, is logged as the request's own failure.
  attempts:
    logql: >-
      sum by (id) (count_over_time({service_name="{{ service }}", collector=""} |= "call failed"
      |~ `dependency"?[=:]"?{{ dependency }}`
      | regexp `(request_id|reqId)"?[=:]"?(?P<id>\w+)` [10m]))
    at: "{{ until }}"
    pick: "{requests: length, retried: (map(.value) | add)}"
  lost:
    logql: >-
      sum(count_over_time({service_name="{{ service }}", collector=""} |= "request failed"
      |~ `dependency"?[=:]"?{{ dependency }}` [10m]))
    at: "{{ until }}"
    pick: .[0].value
fit:
  - lost > 0.04 * attempts.retried and attempts.requests - lost > 12
checks:
  # Requests take a second or so, and a few straddle the window's ends.
  - close: {got: requests_hit, want: "{{ attempts.requests }}", within: 2%, at_least: 3}
  - close: {got: requests_rescued, want: "{{ attempts.requests - lost }}", within: 3%, at_least: 3, needs: [requests_hit]}
  - close: {got: failed_attempts, want: "{{ attempts.retried + lost }}", within: 3%}
solutions:
  sets-of-request-ids:
    given: {collectors: ""}
    steps:
      - each: '["call failed", "request failed"]'
        logql: >-
          sum by (id) (count_over_time({service_name="$(service)", collector=~"$(collectors)"} |= "$(item)"
          |= "$(dependency)"
          | regexp `(request_id|reqId)"?[=:]"?(?P<id>\w+)` [10m]))
        at: $(until)
        keep:
          hit: add | map(.labels.id) | unique
          lost: ".[1] | map(.labels.id)"
          warnings: ".[0] | map(.value) | add"
    answer:
      requests_hit: $($hit | length)
      requests_rescued: $($hit - $lost | length)
      failed_attempts: $($warnings + ($lost | length))
mistakes:
  lines-for-requests: {like: sets-of-request-ids, answer: {requests_hit: $(warnings)}, fails: requests_hit}
  rescues-from-success-lines:
    like: sets-of-request-ids
    then:
      - logql: sum(count_over_time({service_name="$(service)"} |= "request completed" |~ "$($hit | join("|"))" [10m]))
        at: $(until)
        keep: {completed: ".[0].value // 0"}
    answer: {requests_rescued: $(completed)}
    fails: requests_rescued
  every-line-an-attempt: {like: sets-of-request-ids, given: {collectors: .*}, fails: failed_attempts}
  last-attempts-forgotten: {like: sets-of-request-ids, answer: {failed_attempts: $(warnings)}, fails: failed_attempts}
