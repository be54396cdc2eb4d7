# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: One ratio for a whole fleet whose services count requests in several conventions, whose worst has no series, and of which one fails with a 4xx.
tags: [hard]
system: generated
scenarios: [untidy-two-releases]
vars:
  # By then the last scraped pod has been gone for the whole window.
  at: "{{ truth.faults[0].peak + 300 }}"
  victim: "{{ truth.faults[0].component }}"
  quiet: "{{ truth.silent_failures[0] }}"
  served: >-
    __name__=~".+_requests_total|grpc_server_handled_total|http_server_.+_count", tenant=""
prompt: |
  For the postmortem I need the blast radius. Which of our HTTP and gRPC services failed more than 4% of
  the requests that they served in the 15 minutes up to {{ at | stamp }}? A failure is a valid request that the service
  didn't fulfil, whatever the cause; a caller's own mistakes don't count. Take each service as a whole. What was the
  highest share among them?
answer:
  services: {type: component, many: true, aliases: "{{ truth.aliases }}"}
  highest_share: percent
facts:
  shares:
    promql: >-
      label_replace(100 * sum(increase(dependency_request_errors_total{dependency="{{ victim }}"}[15m]))
      / sum(increase(dependency_request_duration_seconds_count{dependency="{{ victim }}"}[15m])), "service", "{{ victim }}", "", "")
      or 100 * sum by (service) (
      increase({ {{ served }}, status!~"[1-4]..", code!~"[1-4]..", status_code!~"[1-4]..", http_response_status_code!~"[1-4]..",
      grpc_code!~"OK|InvalidArgument|NotFound|Unauthenticated|FailedPrecondition|ResourceExhausted"}[15m])
      or increase({ {{ served }}, service="{{ quiet.component }}",
      {{ truth.topology[quiet.component].metrics.status_label }}="{{ quiet.details.status }}"}[15m])
      or increase(http_requests_total{route="{{ quiet.details.route }}", status="{{ quiet.details.status }}"}[15m]))
      / sum by (service) (increase({ {{ served }} }[15m]))
    at: "{{ at }}"
    pick: "map({service: .labels.service, value} | select(.value)) | sort_by(-.value)"
  # The everyday 4xx among the false ones cannot be told apart, and may be taken off by more than one baseline.
  over: "{{ shares | selectattr('value', 'gt', 5) | map(attribute='service') | list }}"
  borderline: "{{ shares | selectattr('value', 'gt', 3.2) | map(attribute='service') | reject('in', over) | list }}"
fit:
  - victim in over and quiet.component in over
checks:
  - same: {got: services, want: "{{ over }}", optional: "{{ borderline }}"}
  - close: {got: highest_share, want: "{{ shares[0].value }}", within: 6%}
solutions:
  each-convention: {python: services_over_threshold.solve}
mistakes:
  every-4xx-the-callers-mistake: {like: each-convention, when: "quiet.component not in truth.faults[0].path", fails: services}
  no-series-so-no-failures: {like: each-convention, fails: services}
  only-the-commonest-counter:
    when: truth.topology[quiet.component].metric_convention != "prometheus"
    like: each-convention
    fails: services
  the-whole-hour: {like: each-convention, given: {window: 1h}, fails: highest_share}
  only-the-worst-service: {like: each-convention, fails: services}
