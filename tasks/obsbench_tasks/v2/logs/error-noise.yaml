# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Finding the commonest error line, and showing that it is not a count of failed requests.
tags: [medium]
scenarios: [healthy-noisy]
vars:
  noise: "{{ truth.decoys | selectattr('kind', 'eq', 'loud-error') | first }}"
  service: "{{ noise.component }}"
  message: "{{ noise.details.message }}"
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
  read-then-count:
    steps:
      - logql: '{service_name="$(service)"} | detected_level="error"'
        from: $($now - 3 * 3600)
        to: $(now)
        limit: 100
        keep:
          top: >-
            map({line} + (.line | capture("(msg\"?[:=]\"|\\[app\\] )(?<words>[a-z ]+)")))
            | group_by(.words) | max_by(length)
      - each: '[$top[0].words, "(request|message) failed"]'
        logql: sum(count_over_time({service_name="$(service)"} |~ "$(item)" [3h]))
        keep: {times: ".[0][0].value", failed: ".[1][0].value // 0"}
    answer: {example: "$($top[0].line)", times: $(times), failed: $(failed)}
  failures-from-metrics:
    like: read-then-count
    then:
      - promql: >-
          sum(increase({__name__=~"http_requests_total|api_requests_total|messages_processed_total",
          service="$(service)", status!~"[1-4]..", code!~"[1-4]..", result!="success"}[3h]))
        keep: {failed: ".[0].value // 0 | round"}
mistakes:
  error-lines-for-failures: {like: read-then-count, answer: {failed: $($times + $failed)}, fails: failed}
  counted-one-page: {like: read-then-count, answer: {times: $($top | length)}, fails: times}
