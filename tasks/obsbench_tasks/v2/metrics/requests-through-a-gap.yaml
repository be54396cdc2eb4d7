# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Noticing that a service's own metrics stop inside the window, and counting from its callers, one of whose pods is not scraped either.
tags: [hard]
system: generated
scenarios: [untidy-dead-exporter]
vars:
  service: "{{ truth.faults[0].component }}"
  since: "{{ (truth.faults[0].start - 60 * ([45, 60, 90] | one_of('since'))) | floor_to(300) }}"
  until: "{{ [now, truth.faults[0].start + 60 * ([45, 60, 90] | one_of('until'))] | min | floor_to(300) }}"
  gateway: "{{ truth.entry_service }}"
  routes: "{{ truth.topology[gateway].operations }}"
  # The gateway calls it once for each request on these paths, but for the few that are turned down first.
  paths: >-
    none{% for op in routes if service in op.calls | map(attribute='component')
    %}|{{ op.route | replace('{id}', truth.vocabulary.item_prefix ~ '[0-9]+') }}{% endfor %}
  # The only call that the gateway retries is the one that signs users in.
  signs_in: "{{ service in routes | map(attribute='calls.0') | selectattr('retries') | map(attribute='component') }}"
  # Each caller's share of the calls that were counted.
  callers:
    promql: >-
      sum by (service) (increase(dependency_request_duration_seconds_count{dependency="{{ service }}"}[{{ until - since }}s]))
    at: "{{ until }}"
    pick: "(map(.value) | add) as $all | map({(.labels.service): (.value / $all)}) | add"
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
      sum(count_over_time({log_type="access"} |~ ` ({{ paths }})[ ?]`
      !~ `HTTP/1.1" ({{ '429' if signs_in else '401|429' }})` [{{ until - since }}s]))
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
  from-callers: {python: requests_through_a_gap.solve}
  sampled-spans-scaled-up: {like: from-callers}
mistakes:
  its-own-counters: {like: from-callers, fails: requests}
  declined-at-the-gap: {like: its-own-counters, answer: {requests: null, cannot_tell: gap_in_data}}
  callers-counters-as-they-are: {like: from-callers, when: 'callers.get(gateway, 0) > 0.15', fails: requests}
  one-caller-of-several:
    when: callers.values() | max < 0.9
    like: from-callers
    fails: requests
