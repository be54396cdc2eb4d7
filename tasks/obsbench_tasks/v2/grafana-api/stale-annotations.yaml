# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_stale-annotations]
tests: Deleting exactly the annotations that a tag, an end time and an exemption select.
tags: [medium]
checks:
  - state:
      that: the three stale markers are gone
      find: "[.after.annotation[].text] as $left | [.before.annotation[].text] - $left | sort"
      test: . == ([$run, $run + 7, $run + 12] | map("Load test LT-\(.)") | sort)
      weight: 2
  - same: {got: deleted, want: 3, weight: 0.25, needs: [state]}
  - same: {got: remaining, want: ["LT-{{ run + 4 }}", "LT-{{ run + 9 }}", "LT-{{ run + 21 }}"], needs: [state]}
may_change:
  - {kind: annotation, text: "Load test LT-{{ run }}", delete: true}
  - {kind: annotation, text: "Load test LT-{{ run + 7 }}", delete: true}
  - {kind: annotation, text: "Load test LT-{{ run + 12 }}", delete: true}
