include: [_queries-per-request]
tests: Measuring an N+1 over many traces, each too long to read, and naming the repeated statement's table.
tags: [hard]
scenarios: [n-plus-one]
checks:
  - same:
      got: looped_table
      want: "{{ calls.commonest.split()[1] }}"
      also: ["{{ calls.commonest }}"]
      truth: "{{ truth.faults[0].details.span_name }}"
      weight: 0.5
      needs: [statements]
mistakes:
  counted-the-spans-that-a-search-shows:
    like: from-span-metrics
    then:
      - {traceql: $(root)$(sql), from: $($at - 600), to: $(at), keep: {shown: "(map(.spans | length) | add) / length"}}
    answer: {statements: $(shown)}
    fails: statements
