# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Reading the innermost frame of a stack trace, which Go, Java and Node put first and Python last.
tags: [medium]
system: generated
scenarios: [bad-deploy]
vars:
  service: "{{ truth.faults[0].component }}"
  since: "{{ truth.faults[0].start | floor_to(600) }}"
  until: "{{ since + 2400 }}"
prompt: |
  I'm filing a bug against {{ service }} and the developers want specifics. Take the exception or panic that it
  logged most often from {{ since | stamp }} to {{ until | stamp }}. In which function and on which source line
  was it thrown, and how many times in that window?
answer:
  function: {type: label, about: without its package or class}
  line: {type: count, about: the line number}
  times: count
facts:
  message: "{{ truth.faults[0].details.message }}"
  times:
    logql: sum(count_over_time({service_name="{{ service }}"} |= `{{ message }}` [40m]))
    at: "{{ until }}"
    pick: .[0].value
  frame:
    logql: '{service_name="{{ service }}"} |= `{{ message }}`'
    from: "{{ since }}"
    to: "{{ until }}"
    limit: 1
    pick: >-
      .[0].line | capture("Server\\)\\.(?<name>\\w+)[^:]*:(?<line>\\d+)")
      // capture("Handler\\.(?<name>\\w+)\\(Handler.java:(?<line>\\d+)")
      // capture("core.py\\W+line (?<line>\\d+), in (?<name>\\w+)")
      // capture("at (?<name>\\w+) \\([^:]*:(?<line>\\d+)")
checks:
  - same:
      got: function
      want: "{{ frame.name }}"
      also: ["{{ frame.name }}()", "Handler.{{ frame.name }}", "(*Server).{{ frame.name }}", "main.(*Server).{{ frame.name }}"]
  - same: {got: line, want: "{{ frame.line }}", weight: 0.5}
  - close: {got: times, want: "{{ times }}", within: 2%, at_least: 1}
solutions:
  group-then-read-one: {python: throwing_frame.solve}
mistakes:
  outermost-frame: {like: group-then-read-one, fails: function}
  every-service-that-failed-with-it: {like: group-then-read-one, fails: times}
