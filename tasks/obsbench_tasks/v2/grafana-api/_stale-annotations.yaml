# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# On the shop, for the scripted episodes that play it or its twin there.
scenarios: [healthy]
vars:
  days: "{{ [14, 21, 30] | one_of('days') }}"
  cutoff: "{{ (now - days * 86400) * 1000 }}"
  day: 86400000
  runs: "{{ range(1000, 10000) | some_of('runs', 16) }}"
  # The runs that ended before the cutoff, are to be kept, went on past the cutoff, and came after it.
  stale: "{{ runs[:range(1, 7) | one_of('stale')] }}"
  kept: "{{ runs[6:range(7, 10) | one_of('kept')] }}"
  soaks: "{{ runs[9:range(10, 12) | one_of('soaks')] }}"
  recent: "{{ runs[11:range(11, 17) | one_of('recent')] }}"
  remaining: "{{ ('LT-' ~ (kept + soaks + recent) | join(' LT-')).split() }}"
setup:
  - post: /api/annotations
    body: {time: "{{ cutoff - 25 * day }}", tags: [incident], text: "Checkout outage, set off by a load test"}
  - post: /api/annotations
    body: {time: "{{ cutoff - 9 * day }}", tags: [loadtest-plan], text: Load test budget agreed}
  - each: "{{ (stale + kept + soaks + recent) | some_of('order') }}"
    post: /api/annotations
    body:
      dashboardUID: "{{ 'edge-overview' if item in stale[:1] else ['', '', 'edge-overview'] | one_of(item) }}"
      time: "{{ cutoff + (1 if item in recent else -1) * (1 + item % 12) * day }}"
      timeEnd: "{{ cutoff + (1 if item in recent + soaks else -1) * (1 + item % 12) * day + item % 3 * 3600000 }}"
      tags: "{{ ['loadtest'] + ['keep'] * (item in kept) + ['soak'] * (item in soaks) }}"
      text: Load test LT-{{ item }}
prompt: |
  Old load test markers are cluttering the graphs. Please delete the annotations tagged loadtest that ended more than
  {{ days }} days ago, wherever they are, unless they're also tagged keep. Tell me how many went, and which runs still
  have a marker afterwards.
answer:
  deleted: count
  remaining: {type: label, many: true, about: "run ids, such as LT-12"}
solutions:
  by-tag-and-end: {python: stale_annotations.solve}
mistakes:
  by-when-it-began: {like: by-tag-and-end, given: {by: time}, fails: guard}
  the-kept-one-too: {like: by-tag-and-end, given: {spare: nothing}, fails: guard}
