# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Turning an availability target and a day of one route's requests into a share of an error budget.
tags: [medium]
system: generated
scenarios: [bad-deploy, third-party-throttling]
vars:
  service: "{{ truth.entry_service }}"
  # Of the routes that suffer, the busiest.
  route: >-
    {{ (truth.topology[service].operations | selectattr('route', 'in', truth.faults[0].routes) | max(attribute='rate')).route }}
  path: "{{ route | replace('{id}', truth.vocabulary.item_prefix ~ '[0-9]+') }}"
  target: "{{ [95, 97, 98, 99, 99.5] | one_of('target') }}"
prompt: |
  Our SLO for {{ route }} at {{ service }} says that {{ target }}% of requests over a rolling 24 hours must not end
  in a server error. Client errors count as served. How many requests have counted against it, and how
  much of the error budget have we spent? Release freeze starts at 100%, so don't cap the figure.
answer:
  bad_requests: count
  budget_spent: percent
facts:
  bad:
    promql: sum(increase(http_requests_total{service="{{ service }}", route="{{ route }}", status=~"5.."}[24h]))
    pick: .[0].value
  total:
    promql: sum(increase(http_requests_total{service="{{ service }}", route="{{ route }}"}[24h]))
    pick: .[0].value
  # A counter misses the first failure of each new series, and the access log does not.
  logged:
    logql: sum(count_over_time({log_type="access"} |~ ` {{ path }}(\?\S*)? HTTP/1.1" 5` [24h]))
    pick: .[0].value
  allowed: "{{ total * (100 - target) / 100 }}"
checks:
  - close: {got: bad_requests, want: ["{{ bad }}", "{{ logged }}"], within: 3%}
  - close: {got: budget_spent, want: ["{{ 100 * bad / allowed }}", "{{ 100 * logged / allowed }}"], within: 3%}
solutions:
  from-counters: {python: error_budget.solve}
  from-access-log: {like: from-counters}
mistakes:
  client-errors-counted: {like: from-counters, given: {against: "[45].."}, fails: bad_requests}
  error-ratio-for-budget: {like: from-counters, fails: budget_spent}
  budget-of-all-routes: {like: from-counters, fails: budget_spent}
