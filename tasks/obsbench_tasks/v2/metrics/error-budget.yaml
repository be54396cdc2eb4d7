# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Turning an availability target and a day of one route's requests into a share of an error budget.
tags: [medium]
scenarios: [bad-deploy, third-party-throttling]
vars:
  service: "{{ truth.entry_service }}"
  route: "{{ truth.faults[0].routes | reject('eq', '/api/products/{id}') | one_of('route') }}"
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
checks:
  - close: {got: bad_requests, want: "{{ bad }}", within: 3%}
  - close: {got: budget_spent, want: "{{ 100 * bad / (total * (100 - target) / 100) }}", within: 3%}
solutions:
  from-counters:
    given: {against: 5..}
    steps:
      - each: '[$against, ".+"]'
        promql: sum(increase(http_requests_total{service="$(service)", route="$(route)", status=~"$(item)"}[24h]))
        keep: {bad: ".[0][0].value", total: ".[1][0].value"}
    answer: {bad_requests: $($bad | round), budget_spent: $(10000 * $bad / $total / (100 - $target))}
  from-access-log:
    like: from-counters
    steps:
      - logql: >-
          sum by (class) (count_over_time({service_name="$(service)", log_type="access"} |~ ` $(route)[ ?]`
          | regexp `HTTP/1.1" (?P<class>\d)` [24h]))
        keep: {bad: '.[] | select(.labels.class == "5").value', total: map(.value) | add}
mistakes:
  client-errors-counted:
    when: route == "/api/checkout"
    like: from-counters
    given: {against: "[45].."}
    fails: bad_requests
  error-ratio-for-budget: {like: from-counters, answer: {budget_spent: $(100 * $bad / $total)}, fails: budget_spent}
  budget-of-all-routes:
    like: from-counters
    then:
      - promql: sum(increase(http_requests_total{service="$(service)"}[24h]))
        keep: {total: ".[0].value"}
    fails: budget_spent
