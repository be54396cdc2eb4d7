# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Subtracting server spans from their client spans over many traces, by a zone that only the callee's span has.
tags: [hard]
system: generated
scenarios: [bad-zone]
vars:
  at: "{{ truth.faults[0].peak | floor_to(60) }}"
prompt: |
  Callers keep measuring longer times than the services they call will admit to. Take the traced calls between our
  own services in the ten minutes up to {{ at | stamp }}, only those where we have a span from both ends. Grouped by
  the zone of the pod that was called, where is the mean difference between the caller's time and the callee's the
  largest, and how large is it?
answer:
  zone: component
  difference: {type: duration, about: mean per call into that zone}
facts:
  zone: "{{ truth.faults[0].details.zone }}"
  asked:
    traceql_metrics: >-
      { kind = server && resource.cloud.availability_zone = "{{ zone }}" } < { kind = client } | avg_over_time(duration)
    from: "{{ at - 600 }}"
    to: "{{ at }}"
    pick: .[0].value // 0
  served:
    traceql_metrics: >-
      { kind = client } > { kind = server && resource.cloud.availability_zone = "{{ zone }}" } | avg_over_time(duration)
    from: "{{ at - 600 }}"
    to: "{{ at }}"
    pick: .[0].value // 0
  sent_from_there:
    traceql_metrics: '{ kind = client && resource.cloud.availability_zone = "{{ zone }}" } | avg_over_time(duration)'
    from: "{{ at - 600 }}"
    to: "{{ at }}"
    pick: .[0].value // 0
fit:
  - asked - served > 0.2 and served > 0.1 * asked
  - (sent_from_there - asked) | abs > 0.07 * (asked - served)
checks:
  - same: {got: zone, want: "{{ zone }}", weight: 0.5}
  - close: {got: difference, want: "{{ asked - served }}", within: 5%, needs: [zone]}
solutions:
  both-ends-for-each-zone: {python: time_lost_in_transit.solve}
mistakes:
  the-callers-whole-time: {like: both-ends-for-each-zone, fails: difference}
  client-spans-by-their-own-zone: {like: both-ends-for-each-zone, fails: difference}
