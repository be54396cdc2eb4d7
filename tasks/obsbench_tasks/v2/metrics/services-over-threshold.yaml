# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: One ratio for a whole fleet whose services count requests in four conventions, whose worst has no series, and of which one fails with a 4xx.
tags: [hard]
scenarios: [untidy-two-releases]
vars:
  # By then the last scraped pod has been gone for the whole window.
  at: "{{ truth.faults[0].peak + 300 }}"
  victim: "{{ truth.faults[0].component }}"
  quiet: "{{ truth.lapses[0] }}"
prompt: |
  For the postmortem I need the blast radius. Which of our HTTP and gRPC services failed more than 4% of
  the requests that they served in the 15 minutes up to {{ at | stamp }}? A failure is a valid request that the service
  didn't fulfil, whatever the cause; a caller's own mistakes don't count. Take each service as a whole. What was the
  highest share among them?
answer:
  services: {type: label, many: true}
  highest_share: percent
facts:
  shares:
    promql: >-
      100 * sum by (service) (increase({status!~"[1-4]..", code!~"[1-4]..", grpc_code!~"OK|Unauthenticated|FailedPrecondition",
      __name__=~"http_requests_total|api_requests_total|grpc_server_handled_total|http_server_requests_seconds_count"}[15m])
      or increase(api_requests_total{service="{{ quiet.component }}", code="{{ quiet.details.status }}"}[15m])
      or increase(http_requests_total{service="{{ quiet.component }}", status="{{ quiet.details.status }}"}[15m])
      or increase(http_requests_total{route="{{ quiet.details.route }}", status="{{ quiet.details.status }}"}[15m]))
      / sum by (service) (increase({
      __name__=~"http_requests_total|api_requests_total|grpc_server_handled_total|http_server_requests_seconds_count"}[15m]))
      or label_replace(100 * sum(increase(dependency_request_errors_total{dependency="{{ victim }}"}[15m]))
      / sum(increase(dependency_request_duration_seconds_count{dependency="{{ victim }}"}[15m])), "service", "{{ victim }}", "", "")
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
  each-convention:
    given:
      window: 15m
      ask_callers: true
      read_rejections: true
      counters: [http_requests_total, api_requests_total, grpc_server_handled_total, http_server_requests_seconds_count]
    steps:
      - each: $counters
        promql: sum by (service, status, code, grpc_code) (increase($(item)[$(window)]))
        at: $(at)
        keep:
          shares: >-
            add | group_by(.labels.service) | map({service: .[0].labels.service, share: (100
            * (map(select(.labels | .status // .code // .grpc_code | test("^5|Internal|Unavailable|Deadline")).value) | add // 0)
            / (map(.value) | add))})
      - when: $ask_callers
        promql: >-
          100 * sum by (dependency) (increase(dependency_request_errors_total[$(window)]))
          / sum by (dependency) (increase(dependency_request_duration_seconds_count[$(window)]))
          and on (dependency) label_replace(max by (service) (up) == 0, "dependency", "$1", "service", "(.+)")
        at: $(at)
        keep: {shares: "$shares + map({service: .labels.dependency, share: .value})"}
      # Callers' own mistakes are a steady share of the requests.
      - when: $read_rejections
        each: "[$at, $at - 43200]"
        promql: >-
          100 * sum by (service) (increase(http_requests_total{status="400"}[$(window)]) or increase(api_requests_total{code="400"}[$(window)]))
          / sum by (service) (increase(http_requests_total[$(window)]) or increase(api_requests_total[$(window)]))
        at: $(item)
        keep:
          shares: >-
            map(map({key: .labels.service, value}) | from_entries) as [$during, $usual] | $shares
            | map(.share += ([($during[.service] // 0) - ($usual[.service] // 0) | select(. > 1.2)] | add // 0))
    answer:
      services: $($shares | map(select(.share > 4).service))
      highest_share: $($shares | map(.share) | max)
mistakes:
  every-4xx-the-callers-mistake:
    when: quiet.component not in truth.faults[0].path
    like: each-convention
    given: {read_rejections: false}
    fails: services
  no-series-so-no-failures: {like: each-convention, given: {ask_callers: false}, fails: services}
  only-the-commonest-counter:
    when: truth.faults[0].role == "inventory"
    like: each-convention
    given: {counters: [http_requests_total]}
    fails: services
  the-whole-hour: {like: each-convention, given: {window: 1h}, fails: highest_share}
  only-the-worst-service:
    when: truth.faults[0].role in ["payments", "inventory"]
    like: each-convention
    answer: {services: "$([$shares | max_by(.share).service])"}
    fails: services
