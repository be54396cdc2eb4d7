# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Noticing that a service's own metrics stop inside the window, and counting from its callers, one of whose pods is not scraped either.
tags: [hard]
scenarios: [untidy-dead-exporter]
vars:
  service: "{{ truth.faults[0].component }}"
  since: "{{ (truth.faults[0].start - 60 * ([45, 60, 90] | one_of('since'))) | floor_to(300) }}"
  until: "{{ [now, truth.faults[0].start + 60 * ([45, 60, 90] | one_of('until'))] | min | floor_to(300) }}"
  gateway: "{{ truth.entry_service }}"
  # The gateway calls it once for each request on these paths, but for the few that it turns down first.
  paths: >-
    {{ {"catalog": "products", "search": "search", "cart": "cart", "checkout": "checkout", "orders": "orders",
    "shipping": "shipping"}.get(truth.faults[0].role, "none") }}
prompt: |
  We charge teams for {{ service }} by usage, and I'm spot-checking the bill. How many requests did it serve
  from {{ since | stamp }} to {{ until | stamp }}, from all callers and with any status? Within a few percent is fine.
  The rate depends on speed, so I also need how long one took on average, as its callers saw it, in the 12 hours
  before that period.
answer:
  requests: count
  mean_call: duration
facts:
  from_inside:
    promql: >-
      sum(increase(dependency_request_duration_seconds_count{dependency="{{ service }}",
      service!="{{ gateway }}"}[{{ until - since }}s]))
    at: "{{ until }}"
    pick: .[0].value // 0
  from_the_edge:
    logql: >-
      sum(count_over_time({log_type="access"} |= " /api/{{ paths }}" !~ `HTTP/1.1" (401|429)` [{{ until - since }}s]))
    at: "{{ until }}"
    pick: .[0].value // 0
  counted_mean:
    promql: >-
      sum(increase(dependency_request_duration_seconds_sum{dependency="{{ service }}"}[12h]))
      / sum(increase(dependency_request_duration_seconds_count{dependency="{{ service }}"}[12h]))
    at: "{{ since }}"
    pick: .[0].value
  traced_mean:
    traceql_metrics: '{ span.peer.service = "{{ service }}" } | avg_over_time(duration)'
    from: "{{ since - 43200 }}"
    to: "{{ since }}"
    pick: .[0].value
checks:
  - close: {got: mean_call, want: ["{{ counted_mean }}", "{{ traced_mean }}"], within: 3%}
  - close: {got: requests, want: "{{ from_inside + from_the_edge }}", within: 5%}
solutions:
  from-callers:
    given: {read_logs: true}
    steps:
      - promql: >-
          sum by (service) (increase(dependency_request_duration_seconds_count{dependency="$(service)"}[$($until - $since)s]))
        at: $(until)
        keep: {by_caller: ., callers: map(.value), requests: $callers | add}
      - promql: count by (service) (up == 0)
        at: $(until)
        keep: {partial: "map(.labels.service | select(IN($by_caller[].labels.service)))[0]"}
      - when: $read_logs and $partial
        traceql_metrics: >-
          {resource.service.name = "$(partial)" && span.peer.service = "$(service)"} < {kind = server}
          | count_over_time() by (span.http.route)
        from: $(since)
        to: $(until)
        keep: {paths: 'map(.labels[] | sub("/[{].*"; "")) | join("|")'}
      - when: $read_logs and $partial
        logql: sum(count_over_time({service_name="$(partial)", log_type="access"} |~ " ($(paths))" [$($until - $since)s]))
        at: $(until)
        keep: {requests: ".[0].value + ($by_caller | map(select(.labels.service != $partial).value) | add // 0)"}
    then: &mean_call
      - promql: >-
          sum(increase(dependency_request_duration_seconds_sum{dependency="$(service)"}[12h]))
          / sum(increase(dependency_request_duration_seconds_count{dependency="$(service)"}[12h]))
        at: $(since)
        keep: {mean: ".[0].value"}
    answer: {requests: $($requests | round), mean_call: $(mean)}
  sampled-spans-scaled-up:
    like: from-callers
    steps:
      - traceql_metrics: '{resource.service.name = "$(service)" && kind = server} | count_over_time()'
        from: $(since)
        to: $(until)
        keep: {requests: "8 * .[0].value"}
    then: *mean_call
mistakes:
  its-own-counters:
    like: from-callers
    steps:
      - promql: >-
          sum(increase({service="$(service)",
          __name__=~"http_requests_total|api_requests_total|grpc_server_handled_total|http_server_requests_seconds_count"}[$($until - $since)s]))
        at: $(until)
        keep: {requests: ".[0].value"}
    then: *mean_call
    fails: requests
  declined-at-the-gap: {like: its-own-counters, answer: {requests: null, cannot_tell: gap_in_data}}
  callers-counters-as-they-are:
    when: truth.faults[0].role in ["catalog", "search", "cart", "checkout", "orders", "shipping"]
    like: from-callers
    given: {read_logs: false}
    fails: requests
  one-caller-of-several:
    when: truth.faults[0].role in ["cart", "inventory", "orders", "shipping"]
    like: from-callers
    answer: {requests: $($callers | max | round)}
    fails: requests
