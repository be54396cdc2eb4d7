# yaml-language-server: $schema=../task.schema.json
# This task works as it is. Change one thing at a time, and run `obsbench tasks check` after each.
format: 2
tests: Finding the route with the most requests, and counting them over a stated window.
tags: [easy]
# The seed picks one, and then the names, times and sizes in it.
scenarios: [healthy, healthy-noisy]

# Values that are fixed when the instance is drawn. `truth` is what the world knows.
vars:
  service: "{{ truth.entry_service }}"
  hours: "{{ [2, 3, 4, 6] | one_of }}"

# The agent sees this, the current time and the answer form.
prompt: |
  Which route of {{ service }} got the most requests in the last {{ hours }} hours, and how many?
answer:
  route: route
  requests: count

# The right values, from queries on the data that the agent saw. `pick` is jq.
facts:
  ranked:
    promql: sum by (route) (increase(http_requests_total{service="{{ service }}"}[{{ hours }}h]))
    pick: sort_by(-.value)
# A draw with a near tie would be unfair, so it is drawn again.
fit:
  - ranked[0].value > 1.02 * ranked[1].value

checks:
  # A route can be guessed, so it earns nothing without the count.
  - same: {got: route, want: "{{ ranked[0].labels.route }}", needs: [requests]}
  - close: {got: requests, want: "{{ ranked[0].value }}", within: 2%}

