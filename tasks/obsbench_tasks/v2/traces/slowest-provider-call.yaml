# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Finding the longest of more spans than a search returns, and going from its trace back to the logs.
tags: [medium]
system: generated
scenarios: [healthy]
vars:
  # A worker's calls are in traces that the access log does not name.
  services: "{{ truth.topology.values() | selectattr('kind', '==', 'service') | map(attribute='name') | list }}"
  provider: >-
    {{ truth.topology.values() | selectattr('kind', '==', 'third-party') | selectattr('callers.0', 'in', services)
    | map(attribute='name') | list | one_of('provider') }}
  hours: "{{ [4, 6, 8] | one_of('hours') }}"
prompt: |
  I have a call with {{ provider }} tomorrow and want our worst example. Of the calls to them that we traced in the
  last {{ hours }} hours, which single one took longest? I need its duration, the trace, and our request id for it.
answer:
  duration: duration
  trace: trace_id
  request_id: label
facts:
  ranked:
    traceql: '{ span.peer.service = "{{ provider }}" && duration > 55ms }'
    from: "{{ now - hours * 3600 }}"
    to: "{{ now }}"
    limit: 5000
    pick: "map({id, whole: .duration, duration: (.spans | map(.duration) | max)}) | sort_by(-.duration)[:2]"
  request:
    logql: '{service_name="{{ truth.entry_service }}", log_type="access"} |= "{{ ranked[0].id }}"'
    from: "{{ now - hours * 3600 }}"
    to: "{{ now }}"
    pick: .[0].line | capture("request_id=(?<id>\\w+)").id
fit:
  - ranked[0].duration > 1.005 * ranked[1].duration
  - ranked[0].whole - ranked[0].duration > [0.012 * ranked[0].duration, 0.007] | max
checks:
  - close: {got: duration, want: "{{ ranked[0].duration }}", within: 1%, at_least: 0.005}
  - same: {got: request_id, want: "{{ request }}"}
  - cited: {got: trace, among: ["{{ ranked[0].id }}"], fits: the trace of the longest call, weight: 0.5}
solutions:
  maximum-then-search:
    steps:
      - traceql_metrics: '{ span.peer.service = "$(provider)" } | max_over_time(duration)'
        from: $($now - $hours * 3600)
        to: $(now)
        keep: {longest: ".[0].value"}
      - traceql: '{ span.peer.service = "$(provider)" && duration >= $($longest * 1000 | floor)ms }'
        from: $($now - $hours * 3600)
        to: $(now)
        keep: {found: "max_by(.spans[0].duration)"}
      - logql: '{log_type="access"} |= "$($found.id)"'
        from: $($now - $hours * 3600)
        to: $(now)
        keep: {request: '.[0].line | capture("request_id=(?<id>\\w+)").id'}
    answer: {duration: $(longest), trace: $($found.id), request_id: $(request)}
mistakes:
  the-whole-traces-duration: {like: maximum-then-search, answer: {duration: $($found.duration)}, fails: duration}
  span-id-for-request-id: {like: maximum-then-search, answer: {request_id: "$($found.spans[0].id)"}, fails: request_id}
