# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
prompt: |
  {{ service }}'s error log looks busier than it did yesterday. Have a read through the last three hours. Which
  error does it log most, and how many times? And how many requests or messages did it actually fail in that
  time, leaving aside callers' own mistakes?
answer:
  example: {type: text, about: one log line with that error}
  times: count
  failed: count
facts:
  times:
    logql: sum(count_over_time({service_name="{{ service }}"} |= "{{ message }}" [3h]))
    pick: .[0].value
  errors:
    logql: sum(count_over_time({service_name="{{ service }}"} | detected_level="error" [3h]))
    pick: .[0].value
  failed:
    logql: sum(count_over_time({service_name="{{ service }}"} |~ "(request|message) failed" [3h]))
    pick: .[0].value // 0
fit:
  - times > 0.6 * errors
checks:
  - close: {got: times, want: "{{ times }}", within: 1%, at_least: 1}
  - close: {got: failed, want: "{{ failed }}", within: 1, needs: [times]}
  - cited: {got: example, among: ["{{ message[:20] }}"], parts: true, fits: a line with the commonest error, weight: 0.5}
solutions:
  read-then-count: {python: error_noise.solve}
  failures-from-metrics: {like: read-then-count}
mistakes:
  error-lines-for-failures: {like: read-then-count, fails: failed}
