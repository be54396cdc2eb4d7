# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_stale-annotations]
tests: Deleting exactly the annotations that a tag, an end time and an exemption select.
tags: [medium]
checks:
  - state:
      that: the stale markers are gone
      find: '[.after.annotation[].text] as $left | [.before.annotation[].text] - $left | map(ltrimstr("Load test LT-")) | sort'
      want: "{{ stale | sort | map('string') }}"
      weight: 2
  - same: {got: deleted, want: "{{ stale | length }}", weight: 0.25}
  - same: {got: remaining, want: "{{ remaining }}"}
may_change:
  - {each: "{{ stale }}", kind: annotation, text: "Load test LT-{{ item }}", delete: true, fields: []}
