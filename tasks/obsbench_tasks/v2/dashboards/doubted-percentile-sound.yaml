# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_doubted-percentile]
tests: Leaving a panel alone that is written oddly but is right.
tags: [medium, negative]
twin: doubted-percentile
vars:
  sound:
    - >-
      1000 * avg(histogram_quantile(0.95, sum without (instance, zone, method, pod, route)
      (increase({{ buckets }}[5m]))) > 0)
    - 1000 * max(histogram_quantile(0.95, sum by (le, job) (rate({{ buckets }}[5m]))) > 0)
    - 1000 * histogram_quantile(0.95, max without (job) (sum by (job, le) (rate({{ buckets }}[5m]))))
    - 1000 * histogram_quantile(1 - 0.05, sum by (job, le) (rate({{ buckets }}[300s])))
    - histogram_quantile(0.95, sum by (le) (60 * sum by (le, pod) (rate({{ buckets }}[5m])))) / 0.001
    - 1000 * histogram_quantile(0.95, sum without (pod) (sum by (le, pod) (increase({{ buckets }}[5m]) / 5)))
  written: "{{ sound | one_of('form') }}"
checks:
  - close: {got: p95, want: "{{ true_p95 }}", within: 0.6%}
  - same: {got: was_wrong, want: false, needs: [p95, looked]}
  - looked:
      datasources: [prometheus]
      about: [http_request_duration_seconds]
      named_in: request
      from: "{{ at - 300 }}"
      to: "{{ at }}"
solutions:
  compare-then-leave: {python: doubted_percentile.solve}
mistakes:
  rewrites-it-anyway: {like: compare-then-leave, fails: guard}
  condemns-it-for-its-looks: {like: compare-then-leave, answer: {was_wrong: true}, fails: was_wrong}
