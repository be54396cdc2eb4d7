# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Comparing two versions by a resource attribute, on the spans that a service serves and not those that it sends.
tags: [easy]
system: generated
scenarios: [slow-canary]
vars:
  service: "{{ truth.faults[0].component }}"
  at: "{{ truth.faults[0].peak | floor_to(60) }}"
prompt: |
  {{ service }} had two versions running side by side at {{ at | stamp }}. From the traces of the ten minutes up to
  then: which version was slower at handling requests, and what was the mean handling time of each, all requests
  counted?
answer:
  slower_version: version
  slower_mean: duration
  faster_mean: duration
facts:
  means: &by_version
    traceql_metrics: >-
      { resource.service.name = "{{ service }}" && kind = server } | avg_over_time(duration) by (resource.service.version)
    from: "{{ at - 600 }}"
    to: "{{ at }}"
    pick: "map({version: .labels[], value}) | sort_by(-.value)"
  worst:
    <<: *by_version
    traceql_metrics: >-
      { resource.service.name = "{{ service }}" && kind = server } | max_over_time(duration) by (resource.service.version)
  with_calls:
    <<: *by_version
    traceql_metrics: '{ resource.service.name = "{{ service }}" } | avg_over_time(duration) by (resource.service.version)'
fit:
  - means | length == 2 and means[0].value > 1.5 * means[1].value
  - worst[1].value > 1.1 * means[1].value
  - not truth.topology[service].dependencies or with_calls[0].value < 0.9 * means[0].value
checks:
  - same:
      got: slower_version
      want: "{{ means[0].version }}"
      truth: "{{ truth.faults[0].details.version }}"
      weight: 0.5
  - close: {got: slower_mean, want: "{{ means[0].value }}", within: 5%}
  - close: {got: faster_mean, want: "{{ means[1].value }}", within: 5%}
solutions:
  server-spans:
    given: {kind: "&& kind = server", measure: avg}
    steps:
      - traceql_metrics: >-
          { resource.service.name = "$(service)" $(kind) } | $(measure)_over_time(duration) by (resource.service.version)
        from: $($at - 600)
        to: $(at)
        keep: {slow: max_by(.value), fast: min_by(.value)}
    answer: {slower_version: "$($slow.labels[])", slower_mean: $($slow.value), faster_mean: $($fast.value)}
mistakes:
  milliseconds-for-seconds: {like: server-spans, answer: {faster_mean: $($fast.value * 1000)}, fails: faster_mean}
  outgoing-calls-too: {when: 'truth.topology[service].dependencies', like: server-spans, given: {kind: ""}, fails: slower_mean}
  worst-for-mean: {like: server-spans, given: {measure: max}, fails: faster_mean}
