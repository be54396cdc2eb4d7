# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Going from lines about attempts, some shipped twice, to requests, and subtracting one set of request ids from another.
tags: [hard]
system: generated
scenarios: [untidy-retry-storm]
vars:
  service: "{{ truth.faults[0].component }}"
  dependency: "{{ truth.faults[0].details.dependency }}"
  until: "{{ truth.faults[0].peak }}"
  # On some systems every storm swamps the dependency, and the right answer is that the retries rescue nothing.
  some_rescued:
    logql: >-
      {service_name="{{ service }}", collector=""} |~ "(call|request) failed" |~ `dependency\W+{{ dependency }}["\s]`
      | regexp `(request_id|reqId)\W+(?P<id>\w+)`
    from: "{{ until - 600 }}"
    to: "{{ until }}"
    limit: 5000
    pick: group_by(.labels.id) | map(select(all(.line | contains("call failed")))) | length > 12
prompt: |
  We're arguing about whether {{ service }}'s retries to {{ dependency }} do any good. Take the ten minutes up to
  {{ until | stamp }}. How many of {{ service }}'s requests had at least one failed attempt at calling {{ dependency }}? How many
  of those did it still answer without a server error? And how many attempts failed in all? Count one request for
  each request id, even if it came in more than once, and as a server error if it ever got one.
answer:
  requests_hit: count
  requests_rescued: count
  failed_attempts: count
facts:
  # A request's last attempt, if it fails, is logged as the request's own failure.
  retried: &requests_and_lines
    logql: >-
      {service_name="{{ service }}", collector=""} |= "call failed" |~ `dependency\W+{{ dependency }}["\s]`
      | regexp `(request_id|reqId)\W+(?P<id>\w+)`
    from: "{{ until - 600 }}"
    to: "{{ until }}"
    limit: 5000
    pick: "{requests: (map(.labels.id) | unique | length), lines: length}"
  lost:
    <<: *requests_and_lines
    logql: >-
      {service_name="{{ service }}", collector=""} |= "request failed" |~ `dependency\W+{{ dependency }}["\s]`
      | regexp `(request_id|reqId)\W+(?P<id>\w+)`
fit:
  - lost.lines > 0.035 * retried.lines and lost.requests > 12 and retried.lines + lost.lines < 5000
checks:
  # Requests take a second or so, and a few straddle the window's ends.
  - close: {got: requests_hit, want: "{{ retried.requests }}", within: 2%, at_least: 3}
  - close: {got: requests_rescued, want: "{{ retried.requests - lost.requests }}", within: 3%, at_least: 3, needs: [requests_hit]}
  - close: {got: failed_attempts, want: "{{ retried.lines + lost.lines }}", within: 3%}
solutions:
  sets-of-request-ids: {python: rescued_by_retries.solve}
mistakes:
  lines-for-requests: {like: sets-of-request-ids, fails: requests_hit}
  every-retried-request-rescued: {like: sets-of-request-ids, fails: requests_rescued}
  rescues-from-success-lines: {when: some_rescued, like: sets-of-request-ids, fails: requests_rescued}
  every-line-an-attempt: {like: sets-of-request-ids, fails: failed_attempts}
  last-attempts-forgotten: {like: sets-of-request-ids, fails: failed_attempts}
