# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Reading one bucket and the mean of a histogram in milliseconds, which a dashboard shows as seconds.
tags: [medium]
scenarios: [healthy, healthy-noisy]
vars:
  service: "{{ truth.names.search }}"
  hours: "{{ [3, 4, 6] | one_of }}"
prompt: |
  The Purchase funnel dashboard makes it look as if {{ service }} takes minutes to answer, and product is
  alarmed. Can you get me real numbers, over every request that it served in the last {{ hours }} hours? I need the
  mean response time, and the share of requests that took longer than 0.1 s.
answer:
  mean: duration
  slow_share: percent
facts:
  mean:
    promql: >-
      sum(increase(api_request_latency_milliseconds_sum{service="{{ service }}"}[{{ hours }}h]))
      / sum(increase(api_request_latency_milliseconds_count{service="{{ service }}"}[{{ hours }}h])) / 1000
    pick: .[0].value
  slow:
    promql: >-
      100 - 100 * sum(increase(api_request_latency_milliseconds_bucket{service="{{ service }}", le="100.0"}[{{ hours }}h]))
      / sum(increase(api_request_latency_milliseconds_count{service="{{ service }}"}[{{ hours }}h]))
    pick: .[0].value
checks:
  - close: {got: mean, want: "{{ mean }}", within: 5%}
  - close: {got: slow_share, want: "{{ slow }}", within: 1}
solutions:
  from-histogram:
    steps:
      - promql: sum by (le) (increase(api_request_latency_milliseconds_bucket{service="$(service)"}[$(hours)h]))
        keep: {buckets: "map({key: .labels.le, value}) | from_entries", total: '$buckets["+Inf"]'}
      - promql: sum(increase(api_request_latency_milliseconds_sum{service="$(service)"}[$(hours)h]))
        keep: {spent: ".[0].value"}
    answer: {mean: $($spent / $total) ms, slow_share: '$(100 - 100 * $buckets["100.0"] / $total)'}
mistakes:
  milliseconds-as-seconds: {like: from-histogram, answer: {mean: $($spent / $total)}, fails: mean}
  buckets-added-up:
    like: from-histogram
    answer:
      slow_share: '$(100 * ([$buckets["250.0", "500.0", "1000.0", "2500.0", "5000.0", "+Inf"]] | add) / ([$buckets[]] | add))'
    fails: slow_share
  lowest-bucket-taken-for-the-threshold:
    like: from-histogram
    answer: {slow_share: '$(100 - 100 * $buckets["10.0"] / $total)'}
    fails: slow_share
