# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A what-if on one trace's critical path, where calls that ran in turn would overlap.
tags: [medium]
system: generated
scenarios: [healthy]
vars:
  service: "{{ truth.key_service }}"
  peers: "{{ truth.topology[service].dependencies[-3:] }}"
  found:
    traceql: '{ name = "POST {{ truth.key_route }}" && span.http.response.status_code = 200 }'
    from: "{{ now - 3600 }}"
    to: "{{ now - 1800 }}"
    limit: 5000
    pick: map(.id)
  id: "{{ found | one_of }}"
prompt: |
  Design review question. {{ service }} calls {{ peers | join(' and ') }} one after another, and someone proposes starting
  those calls at once and carrying on when all have answered. Take trace {{ id }}: how long did
  the customer's request take, and how long would it have taken that way, with every call as long as it was and
  nothing else changed?
answer:
  actual: duration
  in_parallel: duration
facts:
  seen:
    trace: "{{ id }}"
    pick: >-
      {total: .[0].duration,
      calls: map(select(.service == $service and (.attributes["peer.service"] | IN($peers[]))) | .duration)}
fit:
  - seen.calls | length == peers | length and seen.calls | sum - seen.calls | max > 0.01
  - seen.total - seen.calls | sum > 0.005
checks:
  - close: {got: actual, want: "{{ seen.total }}", within: 0.002, weight: 0.25}
  # The servers' own spans are each under a millisecond shorter than the calls.
  - close: {got: in_parallel, want: "{{ seen.total - seen.calls | sum + seen.calls | max }}", within: 0.004}
solutions:
  longest-of-the-calls:
    steps:
      - trace: $(id)
        keep:
          total: .[0].duration
          calls: map(select(.service == $service and (.attributes["peer.service"] | IN($peers[]))) | .duration)
    answer: {actual: $(total), in_parallel: $($total - ($calls | add) + ($calls | max))}
mistakes:
  all-calls-for-free: {like: longest-of-the-calls, answer: {in_parallel: $($total - ($calls | add))}, fails: in_parallel}
  only-the-longest-call: {like: longest-of-the-calls, answer: {in_parallel: $($calls | max)}, fails: in_parallel}
