# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_queue-wait]
tests: Crossing a queue from the producer's trace to one of two consumers' traces, and timing the gap between them.
tags: [hard]
facts:
  published:
    trace: "{{ id }}"
    pick: .[] | select(.kind == "SPAN_KIND_PRODUCER") | .start + .duration
  taken:
    traceql: '{ span.{{ noun }}.id = "{{ request.transaction }}" && resource.service.name = "{{ worker }}" && kind = consumer }'
    from: "{{ truth.faults[0].start }}"
    to: "{{ now }}"
    limit: 5000
fit:
  - taken | length == 1 and taken[0].start - published > 10
checks:
  - close: {got: queued_for, want: "{{ taken[0].start - published }}", within: 1.5}
  - same: {got: refused_by, want: null, weight: 0}
  - cited: {got: worker_trace, among: ["{{ taken[0].id }}"], fits: that worker's trace for the message, weight: 0.5}
solutions:
  by-link: {like: by-transaction-id}
mistakes:
  the-other-consumer: {like: by-transaction-id, fails: queued_for}
  until-it-was-done: {like: by-transaction-id, fails: queued_for}
