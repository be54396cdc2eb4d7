include: [_queries-per-request]
tests: Clearing a route of a suspected N+1 with measured figures.
tags: [medium, negative]
twin: queries-per-request
scenarios: [healthy]
checks:
  - same: {got: looped_table, want: null, weight: 0.5, needs: [statements, sql_time]}
  - looked: {datasources: [tempo], from: "{{ at - 600 }}", to: "{{ at }}"}
mistakes:
  commonest-statement-called-a-loop:
    like: from-span-metrics
    answer: {looped_table: $($top.labels.name | ltrimstr("SELECT "))}
    fails: looped_table
