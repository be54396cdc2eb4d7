# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Measuring the silences between Redis log lines, over more than one page, some of them shipped twice.
tags: [hard]
system: generated
scenarios: [healthy-reworked]
vars:
  caches: "{{ truth.topology.values() | selectattr('kind', '==', 'cache') | list }}"
  doubled: >-
    {{ caches | selectattr("zones", "==", [truth.telemetry_defects["second-collector"].subject]) | list }}
  store: "{{ (doubled or caches) | map(attribute='name') | one_of }}"
  lines:
    logql: sum(count_over_time({service_name="{{ store }}"} |= "Background saving terminated with success" [24h]))
    pick: .[0].value
prompt: |
  The auditors ask how much data we could lose if {{ store }} died, given that it only persists by saving snapshots
  in the background. How many snapshots did it complete in the last 24 hours, and what was the longest time
  between two consecutive ones? Within half a minute is close enough.
answer:
  snapshots: count
  longest_gap: duration
facts:
  saves:
    logql: '{service_name="{{ store }}", collector=""} |= "Background saving terminated with success"'
    from: "{{ now - 86400 }}"
    to: "{{ now }}"
    limit: 1000
    pick: "map(.time) | {count: length, longest: ([range(1; length) as $i | .[$i] - .[$i - 1]] | max)}"
checks:
  - close: {got: snapshots, want: "{{ saves.count }}", within: 1, weight: 0.5}
  - close: {got: longest_gap, want: "{{ saves.longest }}", within: 30, needs: [snapshots]}
solutions:
  page-by-page: {python: longest_without_snapshot.solve}
mistakes:
  mean-gap: {like: page-by-page, fails: longest_gap}
  one-page-for-the-day: {when: lines > 103, like: page-by-page, given: {hours_a_page: 24}, fails: snapshots}
  every-line-a-snapshot: {when: doubled, like: page-by-page, fails: snapshots}
  minutes-for-seconds: {like: page-by-page, fails: longest_gap}
