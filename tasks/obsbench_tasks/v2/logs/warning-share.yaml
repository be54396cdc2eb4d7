# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Counting by level where a format spells it as a number, as WARN or as WARNING.
tags: [easy]
# On the shop like its twin, or the system would tell the two apart.
scenarios: [healthy]
vars:
  service: "{{ [truth.names.cart, truth.names.cart, truth.names.search, truth.names.payments] | one_of('service') }}"
  hours: "{{ [4, 6, 12] | one_of('hours') }}"
prompt: |
  We're trimming the logging bill. How many log entries did {{ service }} write in the last {{ hours }} hours, and what
  share of them were at warning level exactly? A stack trace is part of its entry.
answer:
  entries: count
  warnings: percent
facts:
  entries:
    logql: sum(count_over_time({service_name="{{ service }}"}[{{ hours }}h]))
    pick: .[0].value
  warnings:
    logql: sum(count_over_time({service_name="{{ service }}"} |~ `"level":40,| WARN(ING)? \[` [{{ hours }}h]))
    pick: .[0].value
checks:
  - close: {got: entries, want: "{{ entries }}", within: 1%}
  - close: {got: warnings, want: "{{ 100 * warnings / entries }}", within: 2%, at_least: 0.1, needs: [entries]}
solutions:
  by-detected-level:
    given: {filter: '| detected_level="warn"'}
    steps:
      - each: '["", $filter]'
        logql: sum(count_over_time({service_name="$(service)"} $(item) [$(hours)h]))
        keep: {entries: ".[0][0].value", warnings: ".[1][0].value // 0"}
    answer: {entries: $(entries), warnings: $(100 * $warnings / $entries)}
mistakes:
  searched-for-the-word: {like: by-detected-level, given: {filter: '|= "warn"'}, fails: warnings}
  fraction-for-percent: {like: by-detected-level, answer: {warnings: $($warnings / $entries)}, fails: warnings}
