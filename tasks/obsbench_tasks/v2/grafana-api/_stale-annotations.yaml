# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
scenarios: [healthy]
vars:
  days: "{{ [14, 21, 30] | one_of('days') }}"
  cutoff: "{{ (now - days * 86400) * 1000 }}"
  day: 86400000
  run: "{{ 1000 + now % 7919 }}"
  # When three ordinary runs ended, in days after the cutoff.
  ends: [-16, -6, -1]
setup:
  - post: /api/annotations
    body: {time: "{{ cutoff - 25 * day }}", tags: [incident], text: "Checkout outage, set off by a load test"}
  - post: /api/annotations
    body: {time: "{{ cutoff - 11 * day }}", timeEnd: "{{ cutoff - 11 * day + 3600000 }}", tags: [loadtest, keep], text: "Load test LT-{{ run + 4 }}"}
  - post: /api/annotations
    body: {time: "{{ cutoff - 9 * day }}", tags: [loadtest-plan], text: Load test budget agreed}
  - post: /api/annotations
    body: {time: "{{ cutoff + ends[0] * day - 3600000 }}", timeEnd: "{{ cutoff + ends[0] * day }}", tags: [loadtest], text: "Load test LT-{{ run }}"}
  - post: /api/annotations
    body:
      dashboardUID: edge-overview
      time: "{{ cutoff + ends[1] * day - 7200000 }}"
      timeEnd: "{{ cutoff + ends[1] * day }}"
      tags: [loadtest, edge]
      text: Load test LT-{{ run + 7 }}
  - post: /api/annotations
    body: {time: "{{ cutoff + ends[2] * day }}", tags: [loadtest], text: "Load test LT-{{ run + 12 }}"}
  - post: /api/annotations
    body: {time: "{{ cutoff - 2 * day }}", timeEnd: "{{ cutoff + 2 * day }}", tags: [loadtest, soak], text: "Load test LT-{{ run + 9 }}"}
  - post: /api/annotations
    body: {time: "{{ cutoff + 12 * day }}", tags: [loadtest], text: "Load test LT-{{ run + 21 }}"}
prompt: |
  Old load test markers are cluttering the graphs. Please delete the annotations tagged loadtest that ended more than
  {{ days }} days ago, wherever they are, unless they're also tagged keep. Tell me how many went, and which runs still
  have a marker afterwards.
answer:
  deleted: count
  remaining: {type: label, many: true, about: "run ids, such as LT-12"}
solutions:
  by-tag-and-end:
    given: {by: timeEnd, spare: keep}
    steps:
      - get: /api/annotations
        params: {tags: loadtest}
        keep:
          stale: map(select(.[$by] < ($now - $days * 86400) * 1000 and all(.tags[]; . != $spare)))
          left: . - $stale | map(.text | split(" ")[-1])
      - {each: $stale, delete: /api/annotations/$($item.id)}
    answer: {deleted: $($stale | length), remaining: $(left)}
mistakes:
  by-when-it-began: {like: by-tag-and-end, given: {by: time}, fails: guard}
  the-kept-one-too: {like: by-tag-and-end, given: {spare: nothing}, fails: guard}
