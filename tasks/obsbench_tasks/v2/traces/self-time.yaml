# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A span's own time, as against its duration, in one slow trace.
tags: [medium]
system: generated
scenarios: [slow-canary, slow-canary, slow-query]
vars:
  found:
    traceql: >-
      { kind = server && resource.service.name = "{{ truth.entry_service }}" && span.http.response.status_code = 200 }
      >> { span.peer.service = "{{ truth.faults[0].component }}" && duration > 400ms }
    from: "{{ truth.faults[0].peak - 1200 }}"
    to: "{{ truth.faults[0].peak }}"
    limit: 5000
    # With one slow call, no two spans vie for first place.
    pick: map(select(.matched == 1 and .spans[0].duration > 0.6 * .duration) | .id)
  id: "{{ found | one_of }}"
prompt: |
  Trace {{ id }} is one of the slow ones, and every team on its path says it was only waiting for the next.
  Which span spent the most time on its own, not counting the time covered by its children, and how much was
  that?
answer:
  span: {type: route, about: the span's name}
  service: {type: component, aliases: "{{ truth.aliases }}", about: the service that recorded that span}
  own_time: duration
facts:
  ranked:
    trace: "{{ id }}"
    pick: >-
      . as $all | map(.id as $id | {name, service, error, duration,
      own: (.duration - ([$all[] | select(.parent == $id) | .duration] | add // 0))}) | sort_by(-.own)
fit:
  # The canary's span has children, so that the longest leaf is another span.
  - >-
    truth.scenario != 'slow-canary'
    or (ranked[0].service == truth.faults[0].component and ranked[0].own < ranked[0].duration)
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
