# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Pairing each retried client span with its server span, which goes on working after the timeout, by a clock that is behind.
tags: [hard, held-out]
scenarios: [untidy-retry-storm]
vars:
  caller: "{{ truth.faults[0].component }}"
  callee: "{{ truth.faults[0].details.dependency }}"
  found:
    traceql: '{ resource.service.name = "{{ caller }}" && span.peer.service = "{{ callee }}" && span.retry.attempt = 3 }'
    from: "{{ truth.faults[0].peak - 900 }}"
    to: "{{ truth.faults[0].peak }}"
    limit: 5000
    pick: map(select(.name != "POST /api/checkout") | .id)
  skew: "{{ truth.flaws['clock-skew'].details.seconds }}"
  id: "{{ found | one_of }}"
prompt: |
  {{ caller }}'s team says {{ callee }} is failing, and {{ callee }}'s team sees no errors at all. Settle it with trace
  {{ id }}. How many of its calls to {{ callee }} did {{ caller }} give up on? How many of
  those did {{ callee }} go on to finish without an error? And for how long, added up over those abandoned calls, was
  it still working on a call after {{ caller }} had stopped waiting for that call? To within 10 ms, please.
answer:
  abandoned: count
  finished_anyway: count
  wasted: duration
facts:
  calls:
    trace: "{{ id }}"
    pick: >-
      . as $all | map(select(.error and .service == $caller and .attributes["peer.service"] == $callee) | . as $call
      | first($all[] | select(.parent == $call.id)) // {error: true, start: 0, duration: 0}
      | {error, over: (.start - $skew + .duration - $call.start - $call.duration)})
fit:
  - calls | length >= 3 and calls | map(attribute='over') | min > 0
checks:
  - same: {got: abandoned, want: "{{ calls | length }}", weight: 0.5}
  - same: {got: finished_anyway, want: "{{ calls | rejectattr('error') | list | length }}", weight: 0.5}
  - close: {got: wasted, want: "{{ calls | sum(attribute='over') }}", within: 2%, at_least: 0.01}
solutions:
  # No call can begin before it is sent, so the two clocks disagree. The network takes under a millisecond.
  by-durations:
    steps:
      - trace: $(id)
        keep:
          calls: map(select(.error and .service == $caller and .attributes["peer.service"] == $callee))
          served: map(select(.parent as $parent | $calls | any(.id == $parent)))
    answer:
      abandoned: $($calls | length)
      finished_anyway: $($served | map(select(.error | not)) | length)
      wasted: $(($served | map(.duration) | add) - ($calls | map(.duration) | add))
mistakes:
  by-end-times:
    like: by-durations
    answer:
      wasted: $(($served | map(.start - $now + .duration) | add) - ($calls | map(.start - $now + .duration) | add))
    fails: wasted
  all-the-servers-time: {like: by-durations, answer: {wasted: $($served | map(.duration) | add)}, fails: wasted}
  first-attempt-left-out:
    like: by-durations
    answer: {abandoned: '$($calls | map(.attributes["retry.attempt"] | values) | length)'}
    fails: abandoned
