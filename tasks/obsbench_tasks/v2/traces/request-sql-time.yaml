# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_request-sql-time]
tests: From a request id, which no span carries, through a log line to its trace, and adding up one kind of span.
tags: [medium]
vars:
  statements:
    trace: "{{ line.trace }}"
    pick: map(select(.attributes["db.system"] == "postgresql")) | length
facts:
  total:
    trace: "{{ line.trace }}"
    pick: map(select(.attributes["db.system"] == "postgresql") | .duration) | add
checks:
  - close: {got: sql_time, want: "{{ total }}", within: 1%, at_least: 0.0002}
  - cited: {got: trace, among: ["{{ line.trace }}"], fits: that request's trace, weight: 0.5}
solutions:
  through-the-log:
    steps:
      - logql: '{service_name=~".+"} |= "$(request)"'
        from: $(at)
        to: $($at + 1200)
        keep: {id: '.[].line | capture("trace_id=(?<id>\\w+)").id'}
      - trace: $(id)
        keep: {calls: 'map(select(.attributes["db.system"] == "postgresql") | .duration)'}
    answer: {sql_time: $($calls | add), trace: $(id)}
mistakes:
  milliseconds-for-seconds: {like: through-the-log, answer: {sql_time: $($calls | add * 1000)}, fails: sql_time}
  longest-statement-alone: {when: statements > 1, like: through-the-log, answer: {sql_time: $($calls | max)}, fails: sql_time}
  another-request-of-that-hour:
    like: through-the-log
    then:
      - traceql: '{ name = "POST $(route)" }'
        from: $(at)
        to: $($at + 3600)
        keep: {id: "map(.id) - [$id] | .[0]"}
    fails: trace
