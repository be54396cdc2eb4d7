# Each fair way to the answer. It sees only what the prompt shows, as `$(name)`. `keep` is jq.
solutions:
  from-counter:
    given: {function: increase}
    steps:
      - promql: sum by (route) ($(function)(http_requests_total{service="$(service)"}[$(hours)h]))
        keep: {top: max_by(.value), all: map(.value) | add}
    answer: {route: $($top.labels.route), requests: $($top.value | round)}

# Errors that a person might make. `fails` names the check that must catch each.
mistakes:
  rate-for-count: {like: from-counter, given: {function: rate}, fails: requests}
  all-routes: {like: from-counter, answer: {requests: $($all | round)}, fails: requests}
