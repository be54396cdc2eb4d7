# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A span's own time, as against its duration, in one slow trace.
tags: [medium]
scenarios: [slow-canary, slow-canary, slow-query]
vars:
  trace:
    traceql: >-
      { kind = server && resource.service.name = "{{ truth.entry_service }}"
      && duration > 900ms && span.http.response.status_code = 200 }
    from: "{{ truth.faults[0].peak - 1200 }}"
    to: "{{ truth.faults[0].peak }}"
    limit: 5000
    pick: '[max_by([.name == "POST /api/checkout", -.duration]) | values | {id}]'
  id: "{{ trace[0].id }}"
prompt: |
  Trace {{ id }} is one of the slow ones, and every team on its path says it was only waiting for the next.
  Which span spent the most time on its own, not counting the time covered by its children, and how much was
  that?
answer:
  span: {type: route, about: the span's name}
  service: {type: label, about: the service that recorded that span}
  own_time: duration
facts:
  ranked:
    trace: "{{ id }}"
    pick: >-
      . as $all | map(.id as $id | {name, service, error,
      own: (.duration - ([$all[] | select(.parent == $id) | .duration] | add // 0))}) | sort_by(-.own)
fit:
  - truth.scenario != 'slow-canary' or ranked[0].service == truth.faults[0].component
  - ranked[0].own > 1.2 * ranked[1].own and not ranked | selectattr('error') | list
checks:
  - same: {got: span, want: "{{ ranked[0].name }}", weight: 0.5}
  - same: {got: service, want: "{{ ranked[0].service }}", weight: 0.5}
  - close: {got: own_time, want: "{{ ranked[0].own }}", within: 1%, at_least: 0.006, needs: [service]}
solutions:
  minus-children: {python: self_time.solve}
mistakes:
  longest-below-the-root: {like: minus-children, fails: service}
  longest-leaf: {like: minus-children, when: truth.scenario == 'slow-canary', fails: own_time}
