# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Reading one bucket and the mean of a histogram in milliseconds, which a dashboard shows as seconds.
tags: [medium]
system: generated
scenarios: [healthy, healthy-noisy]
vars:
  board: "{{ truth.vocabulary.funnel }} funnel"
  service:
    get: /api/dashboards/uid/{{ board | lower | replace(' ', '-') }}
    pick: .dashboard.panels[].targets[0].expr | capture("milliseconds_bucket.job=.(?<job>[a-z0-9-]+)").job
  hours: "{{ [3, 4, 6] | one_of }}"
  # The bucket that splits its requests most evenly, so that the share is not nearly all or nearly none. A threshold
  # in the wrong unit lands on the lowest, so that one is taken only if no other has 3% on both sides.
  bound:
    promql: sum by (le) (increase(api_request_latency_milliseconds_bucket{service="{{ service }}"}[{{ hours }}h]))
    pick: >-
      (map(.value) | max) as $all | map({le: .labels.le, uneven: (.value / $all - 0.5 | fabs)})
      | min_by([.uneven > 0.47, .le == "10.0", .uneven]).le
  seconds: "{{ bound | float / 1000 }}"
prompt: |
  The {{ board }} dashboard makes it look as if {{ service }} takes minutes to answer, and product is
  alarmed. Can you get me real numbers, over every request that it served in the last {{ hours }} hours? I need the
  mean response time, and the share of requests that took longer than {{ seconds }} s.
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
      100 - 100 * sum(increase(api_request_latency_milliseconds_bucket{service="{{ service }}", le="{{ bound }}"}[{{ hours }}h]))
      / sum(increase(api_request_latency_milliseconds_count{service="{{ service }}"}[{{ hours }}h]))
    pick: .[0].value
checks:
  - close: {got: mean, want: "{{ mean }}", within: 5%}
  - close: {got: slow_share, want: "{{ slow }}", within: 1}
solutions:
  from-histogram: {python: latency_in_milliseconds.solve}
mistakes:
  milliseconds-as-seconds: {like: from-histogram, fails: mean}
  buckets-added-up: {like: from-histogram, fails: slow_share}
  lowest-bucket-taken-for-the-threshold: {like: from-histogram, when: seconds > 0.01, fails: slow_share}
